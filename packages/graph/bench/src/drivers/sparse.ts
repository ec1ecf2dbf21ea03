// --encoding, which makes one factor of a matmul sparse.
import { type DescriptorOptions, describeValue, elementCount, InvalidArgumentError } from '@tsdnn/core';
import type { SparseOptions } from '@tsdnn/primitives';
import { matmul, randomSparse, type SparseTensors } from '@tsdnn/reference';
import { type Option, parseChoice, parseReal } from '../input/option.js';
import type { Definition } from './driver.js';
import { listOption } from './tensor-options.js';

const DEFAULT_SPARSITY = '0.9';
const SEED = 1;

interface Encoding {
  readonly encoding: 'csr' | 'coo' | 'packed';
  /** The share of zeros. */
  readonly sparsity: number;
}

function parseEncoding(text: string): Encoding | undefined {
  if (text === '' || text === 'undef') return undefined;
  const [name, share = DEFAULT_SPARSITY, extra] = text.split('+');
  const sparsity = parseReal('sparsity', share);
  if (extra !== undefined || sparsity < 0 || sparsity > 1) {
    throw new InvalidArgumentError('value', `expected ENCODING[+SPARSITY] with 0 to 1, got ${describeValue(text)}`);
  }
  return { encoding: parseChoice('encoding', name, ['csr', 'coo', 'packed']), sparsity };
}

export const encodingOption: Option<(Encoding | undefined)[]> = {
  ...listOption('::', parseEncoding, 'SRC:WEI:DST'),
  supports: (encodings) => encodings.every((given) => given?.encoding !== 'packed') && !encodings[2],
};

/** The dense problem, if no factor has an encoding. */
export function withEncodings(dense: Definition, encodings: readonly (Encoding | undefined)[]): Definition {
  const [name, given] = encodings[0] ? ['src', encodings[0]] : ['weights', encodings[1]];
  if (!given) return dense;
  const { shape, dtype = 'f32' } = dense.tensors[name];
  const nonZeros = Math.round((1 - given.sparsity) * elementCount(shape));
  const sparse: DescriptorOptions = { shape, dtype, encoding: given.encoding, nonZeros } as SparseOptions;
  let made: SparseTensors | undefined;
  const matrix = (): SparseTensors => {
    made ??= randomSparse(shape, dtype, nonZeros, SEED);
    return made;
  };
  const parts = { '': 'values', Indices: 'indices', Rows: 'rows', Pointers: 'pointers' } as const;
  return {
    ...dense,
    operation: 'sparseMatmul',
    tensors: { ...dense.tensors, [name]: sparse },
    fill(argument) {
      const [, part] = Object.entries(parts).find(([suffix]) => name + suffix === argument) ?? [];
      return part && matrix()[part];
    },
    reference: ({ src, weights, bias }) => matmul({ src, weights, bias, [name]: matrix().dense() }),
  };
}
