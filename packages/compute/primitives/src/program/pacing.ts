// Keeps the event loop turning during long work.

const HAS_IMMEDIATES = 'setImmediate' in globalThis;

/** A slice ends only with its last piece of work. A browser's timer takes 4 ms, so there a slice is longer. */
const SLICE_MILLISECONDS = HAS_IMMEDIATES ? 3 : 8;

/** Browsers have no `setImmediate`, and in Node a timer would cost a millisecond. */
export function yieldThread(): Promise<void> {
  return new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve));
}

/** After a read of a file, the next immediate comes before the timers do. */
function passTimers(): Promise<void> {
  return HAS_IMMEDIATES ? yieldThread().then(yieldThread) : yieldThread();
}

/** All paced work shares one slice in a turn, or else ten compilations at once would hold the thread ten times as long. */
let slice: { readonly end: number; readonly nextTurn: Promise<void> } | undefined;

/** What to wait for, if this turn's slice is used up. */
export function pause(): Promise<void> | undefined {
  slice ??= {
    end: performance.now() + SLICE_MILLISECONDS,
    nextTurn: passTimers().then(() => {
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

/** Does one piece of work as soon as a slice has time left. */
export async function paced<Result>(work: () => Result): Promise<Result> {
  const results: Result[] = [];
  await forEachPaced([work], (piece) => results.push(piece()));
  return results[0];
}
