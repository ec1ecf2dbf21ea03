// WGSL lets a device round to f16 either way, flush subnormals and overflow to anything. Kernels get its conversions
// only if a trial shows that they are IEEE's; otherwise they convert with integer arithmetic.
import type { Engine, KernelCode } from '@tsdnn/core';

/** The bits of an f16, its value, and another f32 that must round to it. */
const TRIALS = [
  [0x3c00, 1, 1 + 2 ** -11],
  [0x3c02, 1 + 2 ** -9, 1 + 3 * 2 ** -11],
  [0x0001, 2 ** -24, 1.25 * 2 ** -25],
  [0x8000, -0, -(2 ** -25)],
  [0xfbff, -65_504, -65_519],
  [0x7c00, Infinity, 65_520],
];

/** It swaps the contents of its two buffers. */
const CODE: KernelCode = {
  format: 'wgsl',
  kernels: [{ name: 'swap', buffers: ['write', 'write'], scalars: 0, groupSize: [1, 1, 1], localMemoryBytes: 0 }],
  source: `enable f16;
@group(0) @binding(1) var<storage, read_write> halves: array<f16>;
@group(0) @binding(2) var<storage, read_write> floats: array<f32>;
@compute @workgroup_size(1)
fn swap(@builtin(workgroup_id) group: vec3u) {
  let widened = f32(halves[group.x]);
  halves[group.x] = f16(floats[group.x]);
  floats[group.x] = widened;
}`,
};

/** The device has `shader-f16`. What this makes goes with the engine. */
export async function convertsHalvesExactly(engine: Engine): Promise<boolean> {
  const halves = Uint16Array.from(TRIALS, ([bits]) => bits);
  const floats = Float32Array.from(TRIALS, ([, , near]) => near);
  const [kernel] = await engine.load(CODE);
  const buffers = [halves, floats].map((contents) => ({ storage: engine.allocate(contents.byteLength, { contents }) }));
  engine.stream.run(engine.record({ launches: [{ kernel, buffers, groups: [TRIALS.length] }] }), { buffers: [] });
  const results = await Promise.all(buffers.map((buffer) => engine.stream.read(buffer, buffer.storage.byteLength)));
  const [rounded, widened] = [new Uint16Array(results[0]), new Float32Array(results[1])];
  return TRIALS.every(([bits, value], at) => rounded[at] === bits && Object.is(widened[at], value));
}
