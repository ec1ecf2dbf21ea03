// Keeps the event loop turning during long work.

/**
 * Two slices can fall between two turns of the timers, and each ends only with its last piece of work. A browser's
 * timer takes 4 ms, so there a slice is longer.
 */
const SLICE_MILLISECONDS = 'setImmediate' in globalThis ? 3 : 8;

/** Browsers have no `setImmediate`, and in Node a timer would cost a millisecond. */
export function yieldThread(): Promise<void> {
  return new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve));
}

/** All paced work shares one slice in a turn, or else ten compilations at once would hold the thread ten times as long. */
let slice: { readonly end: number; readonly nextTurn: Promise<void> } | undefined;

/** What to wait for, if this turn's slice is used up. */
function pause(): Promise<void> | undefined {
  slice ??= {
    end: performance.now() + SLICE_MILLISECONDS,
    nextTurn: yieldThread().then(() => {
      slice = undefined;
    }),
  };
  return performance.now() < slice.end ? undefined : slice.nextTurn;
}

/** Does `work` for each item in turn, and hands the thread back now and then. */
export async function forEachPaced<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  for (const item of items) {
    if (pause()) {
      // Lets the loops that have had no time yet queue up first.
      await undefined;
      for (let turn = pause(); turn; turn = pause()) await turn;
    }
    work(item);
  }
}
