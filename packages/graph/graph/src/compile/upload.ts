// Brings constants to the engine in batches, through one staging buffer. While the engine packs one batch, the next
// is read from its file, so weights are never held twice.
import type { Binding, Engine, MemoryStorage } from '@tsdnn/core';
import { yieldThread } from '@tsdnn/primitives/lowering';
import type { Constant, ConstantSource } from '../nodes/node.js';
import type { Reorder } from './packer.js';

/** About as much is copied between two turns of the event loop: a few milliseconds' worth. */
const BATCH_BYTES = 6 * 2 ** 20;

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
  using staging = engine.allocate(largest);
  let host: Uint8Array | undefined;

  const read = ({ upload: { constant }, start, byteLength, offset }: Piece): Promise<void> | undefined => {
    if (constant.bytes) return undefined;
    host ??= new Uint8Array(largest);
    return (constant.source as ConstantSource).read(host.subarray(offset, offset + byteLength), start);
  };

  /** Returns what enqueues the rest of the piece's way, if there is any. */
  const write = ({ upload, start, byteLength, offset }: Piece): (() => PromiseLike<void>) => {
    const { constant, storage, reorder } = upload;
    const bytes =
      constant.bytes?.subarray(start, start + byteLength) ?? (host as Uint8Array).subarray(offset, offset + byteLength);
    const [staged, target]: Binding[] = [
      { storage: staging, offset },
      { storage, offset: start },
    ];
    // The first touch of new pages is slow, so a whole batch of them is left to the engine's own threads.
    const isDirect = !reorder && byteLength < BATCH_BYTES;
    const written = stream.write(isDirect ? target : staged, bytes);
    if (isDirect) return () => written;
    return reorder ? () => reorder(staged, target) : () => stream.copy(target, staged, byteLength);
  };

  let running: PromiseLike<void>[] = [];
  for (const { pieces } of batches) {
    await Promise.all([...pieces.map(read), allOf(running), yieldThread()]);
    // All writes come first: behind a kernel, a CPU would have to keep a copy of their bytes.
    running = pieces.map(write).map((finish) => finish());
  }
  await allOf(running);
}
