// Times the parts of one command with the device's timestamps.
import { USAGE } from './flags.js';
import type { Submitter } from './submitter.js';

/** A query set holds at most 4096 timestamps, and a span takes two. */
const SPANS_PER_SET = 2048;

export class Stopwatch {
  readonly #sets: GPUQuerySet[] = [];
  /** In nanoseconds. Those of a span that no pass timed are zero. */
  readonly #stamps: BigInt64Array;

  constructor(
    private readonly submitter: Submitter,
    spans: number,
  ) {
    this.#stamps = new BigInt64Array(2 * spans);
    for (let first = 0; first < spans; first += SPANS_PER_SET) {
      const count = 2 * Math.min(SPANS_PER_SET, spans - first);
      this.#sets.push(submitter.device.createQuerySet({ type: 'timestamp', count }));
    }
  }

  /** For the pass that makes up `span`. */
  passDescriptor(span: number): GPUComputePassDescriptor {
    const [querySet, start] = [this.#sets[Math.floor(span / SPANS_PER_SET)], 2 * (span % SPANS_PER_SET)];
    return { timestampWrites: { querySet, beginningOfPassWriteIndex: start, endOfPassWriteIndex: start + 1 } };
  }

  /** Times what `encode` adds as the only span. Transfers take no timestamps, so empty passes around them do. */
  around(encode: () => void): void {
    const [querySet] = this.#sets;
    this.submitter.encoder.beginComputePass({ timestampWrites: { querySet, beginningOfPassWriteIndex: 0 } }).end();
    encode();
    this.submitter.encoder.beginComputePass({ timestampWrites: { querySet, endOfPassWriteIndex: 1 } }).end();
  }

  /** Sends for the timestamps, which arrive as the submission ends. */
  stop(): void {
    const { submitter } = this;
    for (const [at, set] of this.#sets.entries()) {
      const { buffer, byteOffset, byteLength } = this.#stamps.subarray(2 * SPANS_PER_SET * at).subarray(0, set.count);
      const resolved = submitter.temporary(byteLength, undefined, USAGE.queryResolve | USAGE.copySource);
      submitter.encoder.resolveQuerySet(set, 0, set.count, resolved, 0);
      submitter.read(resolved, 0, new Uint8Array(buffer, byteOffset, byteLength));
      submitter.destroy(set);
    }
  }

  /** Of each span. A device may reset its clock in one, which then counts as zero. */
  microseconds(): number[] {
    const stamps = this.#stamps;
    return Array.from({ length: stamps.length / 2 }, (_, at) =>
      Math.max(0, Number(stamps[2 * at + 1] - stamps[2 * at]) / 1000),
    );
  }
}
