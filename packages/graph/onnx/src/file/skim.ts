// Reads an ONNX file without the raw data of its large tensors. Their place in the result stays zero, and so takes no
// memory. What does not parse is read as it is, for the decoder to refuse.
import type { ConstantSource } from '@tsdnn/graph/lowering';
import { DELIMITED, FIXED_32, FIXED_64, MAX_VARINT_BYTES, VARINT } from './wire.js';

/** Reading past less would be quicker than another read. A tensor of this size is large in every type. */
export const MIN_SKIPPED_BYTES = 2 ** 17;

/** A read after a gap is likely to end in the next one. Each further read is twice as long. */
const FIRST_READ_BYTES = 2 ** 12;
const LONGEST_READ_BYTES = 2 ** 22;

/** By field number, the messages on the way to raw data. */
type Route = { readonly [field: number]: Route | 'raw data' | undefined };

const TENSOR: Route = { 9: 'raw data' };
const ATTRIBUTE: Route = { 5: TENSOR };
const NODE: Route = { 5: ATTRIBUTE };
const GRAPH: Route = { 1: NODE, 5: TENSOR };
const MODEL: Route = { 7: GRAPH };

export async function skimModel(file: ConstantSource, byteLength: number): Promise<Uint8Array> {
  const skimmer = new Skimmer(file, new Uint8Array(byteLength));
  await skimmer.skim(MODEL, byteLength);
  await skimmer.readUpTo(byteLength);
  return skimmer.bytes;
}

class Skimmer {
  private position = 0;
  /** All bytes before this have been read or skipped. */
  private reached = 0;
  private readBytes = FIRST_READ_BYTES;

  constructor(
    private readonly file: ConstantSource,
    readonly bytes: Uint8Array,
  ) {}

  /** Goes through the fields of one message, to its `end`. */
  async skim(route: Route, end: number): Promise<void> {
    while (this.position < end) {
      const headerEnd = this.position + 2 * MAX_VARINT_BYTES;
      if (headerEnd > this.reached) await this.readUpTo(headerEnd);
      const tag = this.varint();
      const length = this.lengthOf(tag % 8);
      const fieldEnd = this.position + length;
      if (fieldEnd > end) break;
      const inner = length >= MIN_SKIPPED_BYTES ? route[Math.floor(tag / 8)] : undefined;
      if (inner === 'raw data') this.skipTo(fieldEnd);
      else if (inner) await this.skim(inner, fieldEnd);
      this.position = fieldEnd;
    }
  }

  async readUpTo(wanted: number): Promise<void> {
    const { bytes, reached } = this;
    const part = bytes.subarray(reached, Math.max(wanted, reached + this.readBytes));
    if (part.length === 0) return;
    await this.file.read(part, reached);
    this.reached += part.length;
    this.readBytes = Math.min(2 * this.readBytes, LONGEST_READ_BYTES);
  }

  private skipTo(end: number): void {
    if (end <= this.reached) return;
    this.reached = end;
    this.readBytes = FIRST_READ_BYTES;
  }

  /** Of what is left of the field once its header is passed. */
  private lengthOf(wireType: number): number {
    if (wireType === DELIMITED) return this.varint();
    if (wireType === VARINT) return this.varint() < Infinity ? 0 : Infinity;
    return wireType === FIXED_32 ? 4 : wireType === FIXED_64 ? 8 : Infinity;
  }

  /** Infinite if it has no end. */
  private varint(): number {
    for (let count = 0, value = 0; count < MAX_VARINT_BYTES && this.position < this.reached; count++) {
      const byte = this.bytes[this.position++];
      value += (byte & 0x7f) * 0x80 ** count;
      if (byte < 0x80) return value;
    }
    return Infinity;
  }
}
