// Remembers which threads have read and written each cell of some memory, to find races.

/**
 * An entry is 0 for no thread, or a thread's identity. It is negated once a second thread has joined the first, and
 * from then on conflicts with every thread.
 */
export class AccessHistory {
  private readonly readers: Int32Array;
  private readonly writers: Int32Array;

  constructor(
    byteLength: number,
    /** The smallest element that is accessed in this memory. */
    readonly cellBytes: number,
  ) {
    this.readers = new Int32Array(Math.ceil(byteLength / cellBytes));
    this.writers = new Int32Array(this.readers.length);
  }

  /** Records a read, and returns the entry of the cell's writers. */
  read(cell: number, identity: number): number {
    this.readers[cell] = join(this.readers[cell], identity);
    return this.writers[cell];
  }

  /** Records a write, and returns the entry of the writers before it. */
  write(cell: number, identity: number): number {
    const earlier = this.writers[cell];
    this.writers[cell] = join(earlier, identity);
    return earlier;
  }

  readersOf(cell: number): number {
    return this.readers[cell];
  }

  /** What came before a barrier cannot race with what follows it. */
  clear(): void {
    this.readers.fill(0);
    this.writers.fill(0);
  }
}

/** Whether `entry` holds any thread but `identity`. */
export function hasOthers(entry: number, identity: number): boolean {
  return entry !== 0 && entry !== identity;
}

function join(entry: number, identity: number): number {
  return hasOthers(entry, identity) ? -Math.abs(entry) : identity;
}
