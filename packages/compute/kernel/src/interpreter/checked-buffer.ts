// A buffer of a running kernel, which checks every access to it.
import { bufferName, type GlobalBuffer, type KernelBuffer, type Value } from '../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../ir/operations.js';
import { AccessHistory, hasOthers } from './access-history.js';
import type { Actor } from './cooperation/ordered-buffer.js';
import { narrowToHalf, widenHalf } from './floats.js';
import type { Cells, Check, Group } from './group.js';

/** A kernel's buffer argument. It reaches from `offset`, in bytes, to the end of the storage. */
export interface BufferArgument {
  readonly storage: ArrayBuffer;
  readonly offset: number;
}

/** Reads as NaN in every float type, and as -1 in signed integers. */
export const POISON = 0xff;

/** An `f32` moves as its bits. */
const ARRAY_TYPES = {
  f64: Float64Array,
  f32: Int32Array,
  s32: Int32Array,
  s64: BigInt64Array,
  s8: Int8Array,
  u8: Uint8Array,
  u16: Uint16Array,
  f16: Uint16Array,
} as const;

export class CheckedBuffer {
  private readonly elements: Cells;
  private readonly bytes: Uint8Array;
  private readonly length: number;
  private readonly isReadOnly: boolean;
  /** For local memory: which elements this group has written. */
  private readonly written: Uint8Array | undefined;
  /** Where the buffer lies in the history. */
  private readonly firstCell: number;
  private readonly cellsPerElement: number;

  constructor(
    private readonly group: Group,
    private readonly buffer: KernelBuffer,
    private readonly argument: BufferArgument,
    /** Missing where no race is possible. Buffers in one storage share it. */
    private readonly history: AccessHistory | undefined,
  ) {
    const { storage, offset } = argument;
    const elementBytes = ELEMENT_BYTES[buffer.element];
    // A start between elements is reported by the first access, since a kernel may never make one.
    const start = offset - (offset % elementBytes);
    this.length = Math.floor((storage.byteLength - offset) / elementBytes);
    this.elements = new ARRAY_TYPES[buffer.element](storage, start, this.length);
    this.bytes = new Uint8Array(storage, start);
    this.isReadOnly = buffer.space === 'global' && !buffer.writable;
    this.written = buffer.space === 'local' ? new Uint8Array(this.length) : undefined;
    this.firstCell = start / (history?.cellBytes ?? elementBytes);
    this.cellsPerElement = history ? elementBytes / history.cellBytes : 0;
  }

  /** Checks that both the buffer's start and `position` are multiples of `lanes` elements. */
  checkAlignment(access: Value, thread: number, position: number, lanes: number): void {
    const { offset } = this.argument;
    const bytes = lanes * ELEMENT_BYTES[this.buffer.element];
    if (offset % bytes !== 0) {
      const problem = `is in a buffer that starts at byte ${offset}; expected a multiple of ${bytes}`;
      this.fail('misaligned', access, thread, position, problem);
    }
    if (position % lanes !== 0) {
      this.fail('misaligned', access, thread, position, `is misaligned; expected a multiple of ${lanes}`);
    }
  }

  read(access: Value, thread: number, position: number): number | bigint {
    this.checkRead(access, thread, position);
    return this.buffer.element === 'f16' ? widenHalf(Number(this.elements[position])) : this.elements[position];
  }

  /** The narrow elements from `position` on that fill a word. */
  readWord(access: Value, thread: number, position: number): number {
    const bits = 8 * ELEMENT_BYTES[this.buffer.element];
    let word = 0;
    for (let at = 0; at * bits < 32; at++) {
      word |= (Number(this.read(access, thread, position + at)) & (2 ** bits - 1)) << (at * bits);
    }
    return word;
  }

  write(access: Value, thread: number, position: number, value: number | bigint): void {
    this.checkBounds(access, thread, position);
    const before = this.elements[position];
    this.elements[position] = this.buffer.element === 'f16' ? narrowToHalf(Number(value)) : value;
    if (this.written) this.written[position] = 1;
    this.watchWrite(access, thread, position, before !== this.elements[position]);
  }

  /** `byte` counts from the buffer's start. The result is a view. */
  readBytes(access: Value, actor: Actor, byte: number, length: number, alignment: number = length): Uint8Array {
    const [first, end] = this.positionsOf(access, actor, byte, length, alignment);
    for (let position = first; position < end; position++) this.checkRead(access, actor.thread, position, actor);
    return this.bytes.subarray(byte, byte + length);
  }

  writeBytes(access: Value, actor: Actor, byte: number, bytes: Uint8Array, alignment: number = bytes.length): void {
    const [first, end] = this.positionsOf(access, actor, byte, bytes.length, alignment);
    for (let position = first; position < end; position++) {
      this.checkBounds(access, actor.thread, position);
      if (this.written) this.written[position] = 1;
      this.watchWrite(access, actor.thread, position, true, actor);
    }
    this.bytes.set(bytes, byte);
  }

  /** For local memory. */
  passBarrier(): void {
    this.history?.clear();
  }

  /** For local memory. */
  startGroup(): void {
    this.written?.fill(0);
    this.bytes.fill(POISON);
    this.history?.clear();
  }

  private positionsOf(
    access: Value,
    { thread }: Actor,
    byte: number,
    length: number,
    alignment: number,
  ): [number, number] {
    const elementBytes = ELEMENT_BYTES[this.buffer.element];
    const first = Math.floor(byte / elementBytes);
    this.checkAlignment(access, thread, first, Math.max(1, alignment / elementBytes));
    return [first, (byte + length) / elementBytes];
  }

  private checkRead(access: Value, thread: number, position: number, actor?: Actor): void {
    this.checkBounds(access, thread, position);
    if (this.written?.[position] === 0 && !actor?.takesAnything) {
      this.fail('uninitialized', access, thread, position, 'is read, but this group never wrote it');
    }
    this.watchRead(access, thread, position, actor);
  }

  private checkBounds(access: Value, thread: number, position: number): void {
    if (position >= 0 && position < this.length) return;
    this.fail('out-of-bounds', access, thread, position, `is out of bounds: the buffer has ${this.length} elements`);
  }

  protected watchRead(access: Value, thread: number, position: number, _actor?: Actor): void {
    const { history } = this;
    if (!history) return;
    const identity = this.group.identify(thread);
    const first = this.firstCell + position * this.cellsPerElement;
    for (let cell = first; cell < first + this.cellsPerElement; cell++) {
      const writers = history.read(cell, identity);
      if (hasOthers(writers, identity)) this.failRace(access, thread, position, 'write', writers);
      if (writers !== 0 && this.isReadOnly) {
        this.fail('aliasing', access, thread, position, 'is read after it was written through another buffer');
      }
    }
  }

  protected watchWrite(access: Value, thread: number, position: number, changes: boolean, _actor?: Actor): void {
    const { history } = this;
    if (!history) return;
    const identity = this.group.identify(thread);
    const first = this.firstCell + position * this.cellsPerElement;
    for (let cell = first; cell < first + this.cellsPerElement; cell++) {
      const readers = history.readersOf(cell);
      if (hasOthers(readers, identity)) this.failRace(access, thread, position, 'read', readers);
      // Threads may all store the same bits, as they do in a status word.
      const writers = history.write(cell, identity);
      if (changes && hasOthers(writers, identity)) this.failRace(access, thread, position, 'write', writers);
    }
  }

  private failRace(access: Value, thread: number, position: number, rival: 'read' | 'write', entry: number): never {
    const first = Math.abs(entry);
    const other = first === this.group.identify(thread) ? 'another thread' : this.group.describe(first);
    this.fail('race', access, thread, position, `is in a race with a ${rival} by ${other}`);
  }

  protected fail(check: Check, access: Value, thread: number, position: number, problem: string): never {
    this.group.fail(check, access, thread, `${bufferName(this.buffer)}[${position}] ${problem}`);
  }
}

export function bindGlobalBuffers(group: Group, bound: readonly BufferArgument[]): CheckedBuffer[] {
  const { buffers } = group.kernel;
  const histories = new Map<ArrayBuffer, AccessHistory>();
  const storageOf = (buffer: GlobalBuffer): ArrayBuffer => bound[buffer.position].storage;
  for (const storage of new Set(buffers.filter((buffer) => buffer.writable).map(storageOf))) {
    const sizes = buffers
      .filter((buffer) => storageOf(buffer) === storage)
      .map(({ element }) => ELEMENT_BYTES[element]);
    histories.set(storage, new AccessHistory(storage.byteLength, Math.min(...sizes)));
  }
  return buffers.map(
    (buffer) => new CheckedBuffer(group, buffer, bound[buffer.position], histories.get(storageOf(buffer))),
  );
}

export function createLocalBuffers(group: Group): CheckedBuffer[] {
  return group.kernel.locals.map((buffer) => {
    const elementBytes = ELEMENT_BYTES[buffer.element];
    const storage = new ArrayBuffer(buffer.length * elementBytes);
    const history = group.size > 1 ? new AccessHistory(storage.byteLength, elementBytes) : undefined;
    return new CheckedBuffer(group, buffer, { storage, offset: 0 }, history);
  });
}
