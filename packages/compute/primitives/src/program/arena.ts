// Memory planning: places temporaries in arenas, reusing the space of those that are dead.

export interface Lifetime {
  /** The first and last launch that use the buffer. */
  readonly first: number;
  readonly last: number;
}

export interface ArenaLayout {
  readonly offsets: readonly number[];
  readonly byteLength: number;
}

interface Placed {
  readonly start: number;
  readonly end: number;
  readonly last: number;
}

/** `lifetimes` are in order of first use. Each buffer takes the lowest gap that fits, which is likeliest in cache. */
export function planArena(
  lifetimes: readonly Lifetime[],
  byteLengths: readonly number[],
  alignment: number,
): ArenaLayout {
  let live: Placed[] = [];
  let byteLength = 0;
  const offsets = lifetimes.map(({ first, last }, at) => {
    const size = Math.ceil(byteLengths[at] / alignment) * alignment;
    live = live.filter((placed) => placed.last >= first);
    let start = 0;
    let next = 0;
    while (next < live.length && live[next].start - start < size) start = live[next++].end;
    live.splice(next, 0, { start, end: start + size, last });
    byteLength = Math.max(byteLength, start + size);
    return start;
  });
  return { offsets, byteLength };
}

/**
 * Gives each buffer the number of an arena that it has to itself while it lives. `lifetimes` are in order of first
 * use. Each takes the smallest free arena that fits, or else the largest, which then grows.
 */
export function separateArenas(lifetimes: readonly Lifetime[], byteLengths: readonly number[]): number[] {
  const arenas: { byteLength: number; last: number }[] = [];
  return lifetimes.map(({ first, last }, at) => {
    const free = arenas.filter((arena) => arena.last < first).sort((a, b) => a.byteLength - b.byteLength);
    const chosen = free.find((arena) => arena.byteLength >= byteLengths[at]) ?? free.at(-1);
    if (!chosen) return arenas.push({ byteLength: byteLengths[at], last }) - 1;
    chosen.byteLength = Math.max(chosen.byteLength, byteLengths[at]);
    chosen.last = last;
    return arenas.indexOf(chosen);
  });
}

/** Slots may take this much more memory than the tightest plan. */
const MOST_SLOTS_RATIO = 1.25;
const SPARE_BYTES = 2 ** 20;

/**
 * Puts each buffer in the middle of its slot, which is a number from `separateArenas`. Threads take the first and
 * second half of a tensor alike, so a line that is used again is written by the core that holds it.
 */
export function centerInSlots(
  slots: readonly number[],
  byteLengths: readonly number[],
  alignment: number,
): ArenaLayout {
  const units = byteLengths.map((size) => Math.ceil(size / alignment));
  const widths: number[] = [];
  for (const [at, slot] of slots.entries()) widths[slot] = Math.max(widths[slot] ?? 0, units[at]);
  const starts = [0];
  for (const [slot, width] of widths.entries()) starts.push(starts[slot] + width);
  const offsets = slots.map((slot, at) => (starts[slot] + Math.floor((widths[slot] - units[at]) / 2)) * alignment);
  return { offsets, byteLength: starts[widths.length] * alignment };
}

/** The slots for `centerInSlots`, unless they waste memory. */
export function planSlots(
  lifetimes: readonly Lifetime[],
  byteLengths: readonly number[],
  alignment: number,
): number[] | undefined {
  const slots = separateArenas(lifetimes, byteLengths);
  const tight = planArena(lifetimes, byteLengths, alignment).byteLength;
  const { byteLength } = centerInSlots(slots, byteLengths, alignment);
  return byteLength <= tight * MOST_SLOTS_RATIO + SPARE_BYTES ? slots : undefined;
}
