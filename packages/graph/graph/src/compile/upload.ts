// Brings constants to the engine in batches, through one staging buffer. While the engine packs one batch, the next
// is read from its file, so weights are never held twice.
import type { Engine, Event, MemoryStorage } from '@tsdnn/core';
import { yieldThread } from '@tsdnn/primitives/lowering';
import type { Constant, ConstantSource } from '../nodes/node.js';
import type { Reorder } from './packer.js';

/** About as much is copied between two turns of the event loop: a few milliseconds' worth. */
const BATCH_BYTES = 3 * 2 ** 20;

export interface Upload {
  readonly constant: Constant;
  readonly storage: MemoryStorage;
  /** Absent for a plain copy. */
  readonly reorder: Reorder | undefined;
}

/** A constant that is packed, or a range of one that is copied. */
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

function planBatches(uploads: readonly Upload[], alignment: number): Batch[] {
  const batches: Batch[] = [];
  for (const upload of uploads) {
    const total = upload.constant.byteLength;
    const step = upload.reorder ? total : BATCH_BYTES;
    for (let start = 0; start < total; start += step) {
      const byteLength = Math.min(step, total - start);
      if ((batches.at(-1)?.byteLength ?? Infinity) + byteLength > BATCH_BYTES)
        batches.push({ pieces: [], byteLength: 0 });
      const batch = batches[batches.length - 1];
      batch.pieces.push({ upload, start, byteLength, offset: batch.byteLength });
      batch.byteLength += Math.ceil(byteLength / alignment) * alignment;
    }
  }
  return batches;
}

/** Once the last command has ended, waiting for the others costs no hand-off between threads. */
async function allOf(commands: readonly PromiseLike<void>[]): Promise<void> {
  await commands.at(-1);
  await Promise.all(commands);
}

/** Each constant has its bytes or a source. */
export async function uploadConstants(engine: Engine, uploads: readonly Upload[]): Promise<void> {
  const { stream, capabilities } = engine;
  const batches = planBatches(uploads, capabilities.alignment);
  if (batches.length === 0) return;
  const largest = batches.reduce((most, { byteLength }) => Math.max(most, byteLength), 0);
  const isStaged = uploads.some(({ reorder }) => reorder);
  using staging = engine.allocate(isStaged ? largest : 0);
  let host: Uint8Array | undefined;

  const read = ({ upload: { constant }, start, byteLength, offset }: Piece): Promise<void> | undefined => {
    if (constant.bytes) return undefined;
    host ??= new Uint8Array(largest);
    return (constant.source as ConstantSource).read(host.subarray(offset, offset + byteLength), start);
  };

  const write = ({ upload: { constant, storage, reorder }, start, byteLength, offset }: Piece): Event => {
    const [bytes, from] = constant.bytes ? [constant.bytes, start] : [host as Uint8Array, offset];
    const target = reorder ? { storage: staging, offset } : { storage, offset: start };
    return stream.write(target, bytes.subarray(from, from + byteLength));
  };

  let running: PromiseLike<void>[] = [];
  for (const { pieces } of batches) {
    await Promise.all([...pieces.map(read), allOf(running), yieldThread()]);
    // All writes come first: behind a kernel, a CPU would have to keep a copy of their bytes.
    running = pieces.map(write);
    for (const { upload, offset } of pieces) {
      if (upload.reorder) running.push(upload.reorder({ storage: staging, offset }, upload));
    }
  }
  // An old array would wait for a full collection. The next minor one frees the new array that takes its memory over.
  if (host) structuredClone(host.buffer, { transfer: [host.buffer as ArrayBuffer] });
  await allOf(running);
}
