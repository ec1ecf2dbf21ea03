// What the entry points of all GPU formats have in common.
import { type Capabilities, InvalidArgumentError, type KernelSignature } from '@tsdnn/core';
import type { KernelFunction } from '../../ir/kernel-function.js';

/** Keeps a kernel named `select` or `dot` clear of the built-in functions, and of its parameters. */
const NAME_PREFIX = 'tsdnn_';

/** Of local buffers, for the widest access: sixteen lanes of four bytes. */
export const VECTOR_ALIGNMENT = 64;

/** The kernel's signature under the name that its code has. It refuses a device that has no groups of threads. */
export function signatureOf({ signature }: KernelFunction, { schedule }: Capabilities): KernelSignature {
  if (schedule !== 'work-group') {
    throw new InvalidArgumentError('capabilities', `expected the work-group schedule, got ${schedule}`);
  }
  return { ...signature, name: NAME_PREFIX + signature.name };
}

export function scalarName(position: number): string {
  return `scalar${position}`;
}
