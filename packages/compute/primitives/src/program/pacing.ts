// Keeps the event loop turning during long work.

/** Timers and requests are held up for about this long at most. */
const SLICE_MILLISECONDS = 8;

/** Browsers have no `setImmediate`, and in Node a timer would cost a millisecond. */
export function yieldThread(): Promise<void> {
  return new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve));
}

/** All paced work shares one slice, or else a row of short loops would never hand the thread back. */
let sliceStart = -Infinity;
let lastWork = -Infinity;

/** Does `work` for each item in turn, and hands the thread back now and then. */
export async function forEachPaced<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  if (performance.now() - lastWork > SLICE_MILLISECONDS) sliceStart = performance.now();
  for (const item of items) {
    work(item);
    lastWork = performance.now();
    if (lastWork - sliceStart < SLICE_MILLISECONDS) continue;
    await yieldThread();
    sliceStart = performance.now();
  }
}
