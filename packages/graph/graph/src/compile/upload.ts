// Brings constants to the engine in batches, through one staging buffer. While the engine packs one batch, the next
// is read from its file, so weights are never held twice.
import type { Binding, Engine, Event, MemoryStorage } from '@tsdnn/core';
import { yieldThread } from '@tsdnn/primitives/lowering';
import type { Constant, ConstantSource } from '../nodes/node.js';
import type { Reorder } from './packer.js';

/** About as much is copied between two turns of the event loop: a few milliseconds' worth. */
const MAX_BATCH_BYTES = 3 * 2 ** 20;

/** A batch is held twice, so fewer weights go in smaller ones. Each takes a turn of the event loop. */
const MIN_BATCH_BYTES = 2 ** 20;
const USUAL_BATCHES = 24;

export interface Upload {
  readonly constant: Constant;
  readonly storage: MemoryStorage;
  /** Absent for a plain copy. */
  readonly reorder: Reorder | undefined;
}

/** A range of a constant. Only one that is larger than a batch has several. */
interface Piece {
  readonly upload: Upload;
  readonly start: number;
  readonly byteLength: number;
  /** Where it lies in the batch. */
  readonly offset: number;
}

interface Batch {
  readonly pieces: Piece[];
  byteLength: number;
}

/**
 * A constant is packed only when all of it has been staged. The largest go first, and so take that memory while
 * the pages of the others are still untouched.
 */
function planBatches(uploads: readonly Upload[], alignment: number): Batch[] {
  const share = uploads.reduce((sum, { constant }) => sum + constant.byteLength, 0) / USUAL_BATCHES;
  const limit = Math.min(Math.ceil(share / MIN_BATCH_BYTES) * MIN_BATCH_BYTES, MAX_BATCH_BYTES);
  const stagingBytesOf = ({ constant, reorder }: Upload): number =>
    reorder ? Math.max(constant.byteLength, limit) : 0;
  const batches: Batch[] = [];
  for (const upload of uploads.toSorted((a, b) => stagingBytesOf(b) - stagingBytesOf(a))) {
    const total = upload.constant.byteLength;
    for (let start = 0; start < total; start += limit) {
      const byteLength = Math.min(limit, total - start);
      const isFull = (batches.at(-1)?.byteLength ?? Infinity) + byteLength > limit;
      if (isFull) batches.push({ pieces: [], byteLength: 0 });
      const batch = batches[batches.length - 1];
      batch.pieces.push({ upload, start, byteLength, offset: batch.byteLength });
      batch.byteLength += total > limit ? limit : Math.ceil(byteLength / alignment) * alignment;
    }
  }
  return batches;
}

/** Once the last command has ended, waiting for the others costs no hand-off between threads. */
async function allOf(commands: readonly PromiseLike<void>[]): Promise<void> {
  await commands.at(-1);
  await Promise.all(commands);
}

class Uploader implements Disposable {
  /** Where pieces are read to from their sources. */
  private host: Uint8Array<ArrayBuffer> | undefined;
  private staging: MemoryStorage | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly batchBytes: number,
  ) {}

  read({ upload: { constant }, start, byteLength, offset }: Piece): Promise<void> | undefined {
    if (constant.bytes) return undefined;
    this.host ??= new Uint8Array(this.batchBytes);
    return (constant.source as ConstantSource).read(this.host.subarray(offset, offset + byteLength), start);
  }

  /** The pieces have been read, and the commands for the batch before have ended. */
  enqueue(pieces: readonly Piece[]): Event[] {
    const [{ upload: first, start: resumesAt }] = pieces;
    if (first.reorder && resumesAt === 0) this.fitStaging(Math.max(first.constant.byteLength, this.batchBytes));
    // All writes come first: behind a kernel, a CPU would have to keep a copy of their bytes.
    const commands = pieces.map((piece) => this.write(piece));
    for (const { upload, start, byteLength, offset } of pieces) {
      const isWhole = start + byteLength === upload.constant.byteLength;
      if (upload.reorder && isWhole) commands.push(upload.reorder(this.stagedAt(offset), upload));
    }
    return commands;
  }

  /** Not after a failure, when other reads may still be writing there. */
  discardHost(): void {
    // An old array would wait for a full collection. The next minor one frees the new array that takes its memory over.
    if (this.host) structuredClone(this.host.buffer, { transfer: [this.host.buffer] });
  }

  [Symbol.dispose](): void {
    this.staging?.dispose();
  }

  private write({ upload: { constant, storage, reorder }, start, byteLength, offset }: Piece): Event {
    const [bytes, from] = constant.bytes ? [constant.bytes, start] : [this.host as Uint8Array, offset];
    const target = reorder ? this.stagedAt(offset + start) : { storage, offset: start };
    return this.engine.stream.write(target, bytes.subarray(from, from + byteLength));
  }

  private stagedAt(offset: number): Binding {
    return { storage: this.staging as MemoryStorage, offset };
  }

  /** Sizes only fall. New pages cost time, so the buffer is kept until it is twice what is needed. */
  private fitStaging(byteLength: number): void {
    if (this.staging && this.staging.byteLength < 2 * byteLength) return;
    this.staging?.dispose();
    this.staging = this.engine.allocate(byteLength);
  }
}

/** Each constant has its bytes or a source. */
export async function uploadConstants(engine: Engine, uploads: readonly Upload[]): Promise<void> {
  const batches = planBatches(uploads, engine.capabilities.alignment);
  using uploader = new Uploader(
    engine,
    batches.reduce((most, { byteLength }) => Math.max(most, byteLength), 0),
  );
  let running: Event[] = [];
  for (const { pieces } of batches) {
    await Promise.all([...pieces.map((piece) => uploader.read(piece)), allOf(running), yieldThread()]);
    running = uploader.enqueue(pieces);
  }
  uploader.discardHost();
  await allOf(running);
}
