// The ranges of sizes that one plan serves. They follow from a run's own sizes alone, never from earlier runs, so the
// same shapes always meet the same kernels and give the same bits.
import type { SizeSymbol } from '@tsdnn/primitives/lowering';

/** Lone items, a few, batches and sentences, documents and pictures. Each later class is this much wider again. */
const CLASSES = [
  { minimum: 0, typical: 0, maximum: 0 },
  { minimum: 1, typical: 1, maximum: 1 },
  { minimum: 2, typical: 4, maximum: 7 },
  { minimum: 8, typical: 64, maximum: 256 },
  { minimum: 257, typical: 512, maximum: 8192 },
] as const;
const CLASS_RATIO = 32;

export function exactSize(size: number, id: number): SizeSymbol {
  return { id, minimum: size, typical: size, maximum: size };
}

export function sizeClass(size: number, id: number): SizeSymbol {
  let range: Omit<SizeSymbol, 'id'> = CLASSES.find(({ maximum }) => size <= maximum) ?? CLASSES[CLASSES.length - 1];
  while (size > range.maximum) {
    range = { minimum: range.maximum + 1, typical: range.typical * CLASS_RATIO, maximum: range.maximum * CLASS_RATIO };
  }
  return { id, ...range };
}

/**
 * Matrix units want large tiles, and those for a batch of 64 would leave most of the device idle at 8. So that class
 * is cut at each power of two, which are the batches that callers choose most.
 */
export function batchClass(size: number, id: number): SizeSymbol {
  const { minimum, maximum } = CLASSES[3];
  if (size < minimum || size > maximum) return sizeClass(size, id);
  const typical = Math.min(2 ** Math.floor(Math.log2(size)), maximum / 2);
  return { id, minimum: typical, typical, maximum: 2 * typical === maximum ? maximum : 2 * typical - 1 };
}

/** The half of the symbol's range that holds `size`. */
export function narrow(symbol: SizeSymbol, size: number): SizeSymbol {
  const middle = Math.floor((symbol.minimum + symbol.maximum) / 2);
  const [minimum, maximum] = size <= middle ? [symbol.minimum, middle] : [middle + 1, symbol.maximum];
  return { id: symbol.id, minimum, maximum, typical: Math.min(Math.max(symbol.typical, minimum), maximum) };
}

/** Below this, a plan of its own saves less in a hundred runs than it takes to make. */
const SHORTEST_PADDED_LENGTH = 128;

/** Callers pad to powers of two, which so recur, and are few enough for a plan each. */
export function looksPadded(sizes: readonly number[]): boolean {
  return (
    sizes.every((size) => Number.isInteger(Math.log2(size))) && sizes.some((size) => size >= SHORTEST_PADDED_LENGTH)
  );
}

/** A size that a plan takes to be another one, or one more. */
export interface Tie {
  readonly base: number;
  readonly excess: number;
}

/**
 * By symbol. A decoder's mask is one longer than its cache, or as long as its prompt, and its plan must know so. Sizes
 * below 2 have classes of their own, and need no tie.
 */
export function tiesOf(sizes: readonly number[]): (Tie | undefined)[] {
  const ties = new Array<Tie | undefined>(sizes.length);
  let base: number | undefined;
  for (const id of [...sizes.keys()].filter((own) => sizes[own] > 1).sort((a, b) => sizes[a] - sizes[b])) {
    if (base !== undefined && sizes[id] <= sizes[base] + 1) ties[id] = { base, excess: sizes[id] - sizes[base] };
    else base = id;
  }
  return ties;
}
