// Brings bytes back to the host, through buffers that can be mapped.
import { MAP_READ, roundUp, USAGE, WORD_BYTES } from './flags.js';

/** The outputs of most models fit in one buffer of this size, so a run needs one map. */
const SMALLEST_BUFFER_BYTES = 2 ** 20;

/** What is kept for reuse. */
const SPARE_BYTES = 2 ** 26;

export class StagingPool {
  #spares: GPUBuffer[] = [];

  constructor(private readonly device: GPUDevice) {}

  take(byteLength: number): GPUBuffer {
    const at = this.#spares.findIndex((spare) => spare.size >= byteLength);
    if (at >= 0) return this.#spares.splice(at, 1)[0];
    const size = Math.max(byteLength, SMALLEST_BUFFER_BYTES);
    return this.device.createBuffer({ size, usage: USAGE.mapRead | USAGE.copyDestination });
  }

  giveBack(buffer: GPUBuffer): void {
    this.#spares.unshift(buffer);
    while (this.#spares.reduce((sum, spare) => sum + spare.size, 0) > SPARE_BYTES) this.#spares.pop()?.destroy();
  }

  clear(): void {
    for (const spare of this.#spares.splice(0)) spare.destroy();
  }
}

interface Stage {
  readonly buffer: GPUBuffer;
  usedBytes: number;
  readonly deliveries: { readonly offset: number; readonly bytes: Uint8Array }[];
}

/** The reads of one submission. */
export class Readback {
  readonly #stages: Stage[] = [];

  constructor(private readonly pool: StagingPool) {}

  read(encoder: GPUCommandEncoder, source: GPUBuffer, offset: number, bytes: Uint8Array): void {
    const lead = offset % WORD_BYTES;
    const size = roundUp(lead + bytes.length, WORD_BYTES);
    const stage = this.#stageFor(size);
    encoder.copyBufferToBuffer(source, offset - lead, stage.buffer, stage.usedBytes, size);
    stage.deliveries.push({ offset: stage.usedBytes + lead, bytes });
    stage.usedBytes += size;
  }

  /** Sees that there is something to map. Unlike `onSubmittedWorkDone`, a map fails if the device is lost. */
  seal(encoder: GPUCommandEncoder): void {
    if (this.#stages.length > 0) return;
    const stage = this.#stageFor(WORD_BYTES);
    stage.usedBytes = WORD_BYTES;
    encoder.clearBuffer(stage.buffer, 0, WORD_BYTES);
  }

  /** Call it once the commands are submitted. It resolves when they have ended and the bytes have arrived. */
  deliver(): Promise<unknown> {
    return Promise.all(
      this.#stages.map(async ({ buffer, usedBytes, deliveries }) => {
        await buffer.mapAsync(MAP_READ, 0, usedBytes);
        const mapped = buffer.getMappedRange(0, usedBytes);
        for (const { offset, bytes } of deliveries) bytes.set(new Uint8Array(mapped, offset, bytes.length));
        buffer.unmap();
        this.pool.giveBack(buffer);
      }),
    );
  }

  #stageFor(byteLength: number): Stage {
    let stage = this.#stages.find(({ buffer, usedBytes }) => buffer.size - usedBytes >= byteLength);
    if (!stage) {
      stage = { buffer: this.pool.take(byteLength), usedBytes: 0, deliveries: [] };
      this.#stages.push(stage);
    }
    return stage;
  }
}
