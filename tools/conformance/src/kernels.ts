// The suite's kernels, written in the IR so that they serve every code format, each beside its result in JavaScript.
import type { Capabilities, KernelCode } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';

/** An odd multiplier, so that no two inputs give the same result, however often it is applied. */
const MULTIPLIER = 1_664_525;

/** The elements that one group of `reverse` handles. */
export const TILE = 256;

/** The threads in a group of `reverse`, where groups have threads. */
const THREADS = 8;

/** What `step` makes of one element. */
export function applySteps(value: number, steps: number, increment: number): number {
  let result = value;
  for (let step = 0; step < steps; step++) result = (Math.imul(result, MULTIPLIER) + increment) | 0;
  return result;
}

/** `(output, input; steps, increment)`: group x takes element x through `applySteps`. */
function step(): KernelBuilder {
  const kernel = new KernelBuilder('step_elements');
  const output = kernel.buffer('s32', 'write');
  const input = kernel.buffer('s32', 'read');
  const steps = kernel.scalar(0);
  const increment = kernel.convert(kernel.scalar(), 's32');
  const position = kernel.group(0);
  const value = kernel.variable(kernel.load(input, position));
  kernel.loop(0, steps, 1, () =>
    kernel.write(value, kernel.add(kernel.mul(kernel.read(value), MULTIPLIER), increment)),
  );
  kernel.store(output, position, kernel.read(value));
  return kernel;
}

/** `(counts; width, height)`: each group adds its row-major position, plus 1, to the element at that position. */
function visit(): KernelBuilder {
  const kernel = new KernelBuilder('visit_groups');
  const counts = kernel.buffer('s32', 'write');
  const width = kernel.scalar(0);
  const height = kernel.scalar(0);
  const row = kernel.add(kernel.mul(kernel.group(2), height), kernel.group(1));
  const position = kernel.add(kernel.mul(row, width), kernel.group(0));
  kernel.store(
    counts,
    position,
    kernel.add(kernel.load(counts, position), kernel.convert(kernel.add(position, 1), 's32')),
  );
  return kernel;
}

/** `(output; a, b, c)`: stores the scalars as 64-bit integers. */
function echo(): KernelBuilder {
  const kernel = new KernelBuilder('echo_scalars');
  const output = kernel.buffer('s64', 'write');
  for (let index = 0; index < 3; index++) kernel.store(output, index, kernel.convert(kernel.scalar(), 's64'));
  return kernel;
}

/** `(output, input)`: group x reverses tile x, by way of local memory. */
function reverse({ schedule }: Capabilities): KernelBuilder {
  const threads = schedule === 'vector' ? 1 : THREADS;
  const kernel = new KernelBuilder('reverse_tiles', [threads, 1, 1]);
  const output = kernel.buffer('s32', 'write');
  const input = kernel.buffer('s32', 'read');
  const tile = kernel.local('s32', TILE);
  const start = kernel.mul(kernel.group(0), TILE);
  const thread = kernel.thread(0);
  kernel.loop(thread, TILE, threads, (at) => kernel.store(tile, at, kernel.load(input, kernel.add(start, at))));
  if (threads > 1) kernel.barrier();
  kernel.loop(thread, TILE, threads, (at) =>
    kernel.store(output, kernel.add(start, at), kernel.load(tile, kernel.sub(TILE - 1, at))),
  );
  return kernel;
}

const BUILDERS = { step, visit, echo, reverse };

export type KernelName = keyof typeof BUILDERS;

export function kernelCode(name: KernelName, capabilities: Capabilities): KernelCode {
  return emit(BUILDERS[name](capabilities).finish(), capabilities);
}
