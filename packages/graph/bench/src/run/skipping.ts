// Why a problem is SKIPPED and no fault of tsdnn's: oneDNN does not define it, or the device cannot hold it.
import { totalmem } from 'node:os';
import type { Engine } from '@tsdnn/core';
import type { PrimitiveDescriptor } from '@tsdnn/primitives';
import { formatOf } from '@tsdnn/reference';
import type { Problem } from '../problem.js';

/** A checked element is on the host as an input or a result, laid out and with its position: each an f64. */
const CHECKING_BYTES_PER_ELEMENT = 32;

/** Asked only about a problem that tsdnn has refused. */
export function whyUndefined({ undefinedBecause, operation, tensors, attributes }: Problem): string | undefined {
  const isInteger = (name: string): boolean => formatOf(tensors[name]?.dtype ?? 'f32').isInteger;
  const isBackward = operation.includes('Backward');
  const reasons = [
    undefinedBecause,
    isBackward && Object.keys(tensors).some(isInteger) && 'integers have no gradients',
    isBackward && attributes.postOps && 'a backward pass has no post-ops',
  ];
  const reason = reasons.find(Boolean);
  return reason ? `Not defined by oneDNN: ${reason}` : undefined;
}

export function whyBeyondDevice({ capabilities }: Engine, { tensors }: Problem): string | undefined {
  const needsDoubles = Object.values(tensors).some((tensor) => tensor?.dtype === 'f64');
  return needsDoubles && !capabilities.features.includes('f64') ? 'The device has no f64' : undefined;
}

export function whyNotInPlace({ inPlace }: Problem, { descriptors, outputs }: PrimitiveDescriptor): string | undefined {
  if (!inPlace || descriptors[inPlace].equals(descriptors[outputs[0]])) return undefined;
  return 'Not defined by oneDNN: in place needs the same shape, type and layout on both sides';
}

export function fitsInMemory(
  { device, capabilities }: Engine,
  { descriptors }: PrimitiveDescriptor,
  isChecked: boolean,
): boolean {
  const all = Object.values(descriptors);
  const bytes = all.reduce((sum, { byteLength }) => sum + byteLength, 0);
  const elements = all.reduce((sum, { elementCount }) => sum + elementCount, 0);
  // The device's memory may be the host's, beside the copy that is uploaded.
  const hostBytes = 2 * bytes + (isChecked ? elements * CHECKING_BYTES_PER_ELEMENT : 0);
  return (
    bytes <= device.memoryBytes &&
    hostBytes <= Math.min(totalmem(), process.constrainedMemory() || Infinity) &&
    all.every(({ byteLength }) => byteLength <= capabilities.maxAllocationBytes)
  );
}
