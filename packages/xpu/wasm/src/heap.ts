// Shares out a range of addresses. It only keeps the books, and touches no memory.

/** A cache line. */
export const ALIGNMENT = 64;

export interface Block {
  readonly address: number;
  /** A multiple of the alignment, and never 0. */
  readonly byteLength: number;
}

export class Heap {
  /** The free blocks in the order of their addresses. No two touch. */
  private readonly gaps: Block[];

  constructor(start: number, end: number) {
    this.gaps = [{ address: start, byteLength: end - start }];
  }

  get largestGap(): number {
    return this.gaps.reduce((largest, gap) => Math.max(largest, gap.byteLength), 0);
  }

  /** Takes the lowest gap that fits, since a WebAssembly memory never gives back the pages that it has used. */
  allocate(wanted: number): Block | undefined {
    const byteLength = Math.max(1, Math.ceil(wanted / ALIGNMENT)) * ALIGNMENT;
    const position = this.gaps.findIndex((gap) => gap.byteLength >= byteLength);
    if (position < 0) return undefined;
    const { address, byteLength: available } = this.gaps[position];
    if (available === byteLength) this.gaps.splice(position, 1);
    else this.gaps[position] = { address: address + byteLength, byteLength: available - byteLength };
    return { address, byteLength };
  }

  free(block: Block): void {
    const { gaps } = this;
    const next = gaps.findIndex((gap) => gap.address > block.address);
    let from = next < 0 ? gaps.length : next;
    let to = from;
    let [start, end] = [block.address, endOf(block)];
    if (from > 0 && endOf(gaps[from - 1]) === start) start = gaps[--from].address;
    if (to < gaps.length && gaps[to].address === end) end = endOf(gaps[to++]);
    gaps.splice(from, to - from, { address: start, byteLength: end - start });
  }
}

export function endOf({ address, byteLength }: Block): number {
  return address + byteLength;
}
