// Writes, copies and fills of any range of bytes. WebGPU's own commands take only whole words, so a small kernel
// does the rest.
import { roundUp, USAGE, WORD_BYTES } from './flags.js';
import type { Submitter } from './submitter.js';

export interface BufferPosition {
  readonly buffer: GPUBuffer;
  readonly offset: number;
}

const GROUP_SIZE = 64;

/** Enough to fill a device. Threads take further words in turn. */
const MOST_GROUPS = 4096;

/** Each thread rewrites whole words of the destination. With a `step` of 0, every byte is the source's first. */
const MOVE_BYTES = `
struct Span { destination: u32, source: u32, length: u32, step: u32 }
@group(0) @binding(0) var<uniform> span: Span;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<storage, read> source: array<u32>;
@compute @workgroup_size(${GROUP_SIZE})
fn move_bytes(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let end = span.destination + span.length;
  for (var at = span.destination / 4 + thread.x; at * 4 < end; at += groups.x * ${GROUP_SIZE}) {
    var word = destination[at];
    for (var byte = max(at * 4, span.destination); byte < min(at * 4 + 4, end); byte++) {
      let origin = span.source + (byte - span.destination) * span.step;
      word = insertBits(word, source[origin / 4] >> (origin % 4 * 8), byte % 4 * 8, 8);
    }
    destination[at] = word;
  }
}`;

function areWords(...byteCounts: number[]): boolean {
  return byteCounts.every((count) => count % WORD_BYTES === 0);
}

/** No range is empty. */
export class Transfers {
  #mover: GPUComputePipeline | undefined;

  constructor(private readonly submitter: Submitter) {}

  write(destination: BufferPosition, bytes: Uint8Array): void {
    const { buffer, offset } = destination;
    const whole = areWords(offset) ? bytes.length - (bytes.length % WORD_BYTES) : 0;
    if (whole > 0) this.submitter.write(buffer, offset, bytes.subarray(0, whole));
    if (whole < bytes.length) this.#writeAnywhere({ buffer, offset: offset + whole }, bytes.subarray(whole));
  }

  copy(destination: BufferPosition, source: BufferPosition, byteLength: number): void {
    // No command may both read and write one buffer.
    const { buffer, offset } = source.buffer === destination.buffer ? this.#snapshot(source, byteLength) : source;
    if (areWords(destination.offset, offset, byteLength)) {
      this.submitter.encoder.copyBufferToBuffer(buffer, offset, destination.buffer, destination.offset, byteLength);
    } else this.#move(destination, { buffer, offset }, byteLength, 1);
  }

  fill(destination: BufferPosition, byte: number, byteLength: number): void {
    if (byte === 0 && areWords(destination.offset, byteLength)) {
      this.submitter.encoder.clearBuffer(destination.buffer, destination.offset, byteLength);
    } else {
      const buffer = this.submitter.temporary(WORD_BYTES, Uint32Array.of(byte));
      this.#move(destination, { buffer, offset: 0 }, byteLength, 0);
    }
  }

  /** A temporary copy of a range. */
  #snapshot({ buffer, offset }: BufferPosition, byteLength: number): BufferPosition {
    const lead = offset % WORD_BYTES;
    const copy = this.submitter.temporary(roundUp(lead + byteLength, WORD_BYTES));
    this.submitter.encoder.copyBufferToBuffer(buffer, offset - lead, copy, 0, copy.size);
    return { buffer: copy, offset: lead };
  }

  #writeAnywhere(destination: BufferPosition, bytes: Uint8Array): void {
    const padded = new Uint8Array(roundUp(bytes.length, WORD_BYTES));
    padded.set(bytes);
    this.#move(destination, { buffer: this.submitter.temporary(padded.length, padded), offset: 0 }, bytes.length, 1);
  }

  #move(destination: BufferPosition, source: BufferPosition, byteLength: number, step: number): void {
    const { submitter } = this;
    const { device } = submitter;
    this.#mover ??= device.createComputePipeline({
      layout: 'auto',
      compute: { module: device.createShaderModule({ code: MOVE_BYTES }) },
    });
    const span = Uint32Array.of(destination.offset, source.offset, byteLength, step);
    const uniform = submitter.temporary(span.byteLength, span, USAGE.uniform | USAGE.copyDestination);
    const entries = [uniform, destination.buffer, source.buffer].map((buffer, binding) => ({
      binding,
      resource: { buffer },
    }));
    const pass = submitter.encoder.beginComputePass();
    pass.setPipeline(this.#mover);
    pass.setBindGroup(0, device.createBindGroup({ layout: this.#mover.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(Math.min(Math.ceil(byteLength / (WORD_BYTES * GROUP_SIZE)), MOST_GROUPS));
    pass.end();
  }
}
