// What the emitter and the adapter of the `wgsl` code format agree on.
import type { KernelSignature } from './contracts/kernel.js';
import { UnimplementedError } from './errors.js';

export interface WgslBindings {
  /** The positions of the buffers that have a binding each, from binding 1 on. */
  readonly own: readonly number[];
  /** Those of the read-only buffers that are copied into one more binding, where a device has too few. */
  readonly gathered: readonly number[];
}

export function wgslBindingsOf({ name, buffers }: KernelSignature, maxBindings: number): WgslBindings {
  const positions = [...buffers.keys()];
  if (buffers.length <= maxBindings) return { own: positions, gathered: [] };
  const gathered = positions.filter((position) => buffers[position] === 'read').slice(maxBindings - buffers.length - 1);
  const own = positions.filter((position) => !gathered.includes(position));
  if (own.length < maxBindings) return { own, gathered };
  throw new UnimplementedError(
    `${name} writes ${own.length} buffers; the device's maxStorageBuffersPerShaderStage is ${maxBindings}`,
  );
}
