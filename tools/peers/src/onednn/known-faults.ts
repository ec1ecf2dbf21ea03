// Problems on which a difference is no fault of tsdnn's. On nearly all, native oneDNN departs from its own definitions.
import type { Problem } from '@tsdnn/bench';
import { bitsOf } from '@tsdnn/core';
import type { PoolingOptions } from '@tsdnn/primitives';

type Applies = (problem: Problem, implementation: string) => boolean | undefined;

/** The channels that its LRN kernel takes at a time. */
const LRN_BLOCK = 16;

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
  'its AUGRU gradient is not that of its own forward pass': ({ tensors }) => 'diffAttention' in tensors,
  'its bf16 projection leaves half of the channels at 0': ({ tensors }) => tensors.weightsProjection?.dtype === 'bf16',
  'its bf16 LRN gradient is wrong unless the channels fill whole vectors': ({ operation, tensors: { src } }) =>
    operation === 'lrnBackward' && src.dtype === 'bf16' && src.shape[1] % LRN_BLOCK !== 0,
  'its maximum over nothing but padding is the lowest finite value, where tsdnn gives -inf': ({
    operation,
    parameters,
  }) => {
    if (operation !== 'pooling') return false;
    const { algorithm, kernel, padding = [], paddingEnd = [] } = parameters as PoolingOptions;
    return algorithm === 'max' && kernel.some((size, axis) => size <= Math.max(padding[axis], paddingEnd[axis]));
  },
};

export function knownFault(problem: Problem, implementation: string): string | undefined {
  return Object.keys(FAULTS).find((fault) => FAULTS[fault](problem, implementation));
}
