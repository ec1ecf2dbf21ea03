// Problems on which native oneDNN departs from its own definitions, so that a difference is no fault of tsdnn's.
import type { Problem } from '@tsdnn/bench';
import { bitsOf } from '@tsdnn/core';

type Applies = (problem: Problem, implementation: string) => boolean | undefined;

const FAULTS: Readonly<Record<string, Applies>> = {
  'its RMS gradient goes through a mean that the forward pass does not subtract': ({ operation, tensors }) =>
    operation === 'layerNormBackward' && !tensors.mean,
  'it leaves out the bias of a matmul with K = 0': ({ operation, tensors }) =>
    operation === 'matmul' && tensors.src.shape.at(-1) === 0,
  'its direct copy writes no 4-bit type': ({ tensors }, implementation) =>
    implementation.includes('direct_copy') && bitsOf(tensors.dst.dtype ?? 'f32') === 4,
  'its reorder applies one zero point to all channels': ({ operation, attributes }) =>
    operation === 'reorder' && Boolean(attributes.zeroPoints?.src?.mask),
  'it sums the two directions of an RNN as u8, shift and all, which saturates': ({ tensors, parameters = {} }) =>
    tensors.srcLayer?.dtype === 'u8' && Reflect.get(parameters, 'direction') === 'bidirectional_sum',
  'it takes an RNN of s8 without AMX, where its manual says that it has none': ({ tensors }, implementation) =>
    tensors.srcLayer?.dtype === 's8' && !implementation.includes('amx'),
};

export function knownFault(problem: Problem, implementation: string): string | undefined {
  return Object.keys(FAULTS).find((fault) => FAULTS[fault](problem, implementation));
}
