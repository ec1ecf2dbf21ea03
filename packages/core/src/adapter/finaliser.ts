// Frees what was forgotten, a little in each turn of the event loop. A registry by itself calls back for all that a
// garbage collection has found at once, right after that collection's own pause, and a driver can be slow to free.

const SLICE_MILLISECONDS = 1;

/** A slice takes at least this part of what waits, so that it keeps up with a program whose turns are long. */
const LEAST_PART = 1 / 32;

let isInSlice = false;

/** Whether what is being freed was forgotten, rather than disposed. */
export function isFinalising(): boolean {
  return isInSlice;
}

export function createPacedFinaliser<Held>(free: (held: Held) => void): FinalizationRegistry<Held> {
  const waiting: Held[] = [];
  const freeSlice = (): void => {
    const [end, mostLeft] = [performance.now() + SLICE_MILLISECONDS, waiting.length * (1 - LEAST_PART)];
    isInSlice = true;
    try {
      while (waiting.length > mostLeft || (waiting.length > 0 && performance.now() < end)) free(waiting.pop() as Held);
    } finally {
      isInSlice = false;
      if (waiting.length > 0) schedule();
    }
  };
  // Only Node's timers have `unref`.
  const schedule = (): void => void setTimeout(freeSlice).unref?.();
  return new FinalizationRegistry((held) => {
    if (waiting.push(held) === 1) schedule();
  });
}
