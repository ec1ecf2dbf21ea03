// The matrix product with one sparse factor.
import {
  checkChoice,
  checkInteger,
  checkIntegers,
  checkObject,
  checkOptions,
  type DataType,
  type DescriptorLike,
  type Engine,
  InvalidArgumentError,
  MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { checkBroadcast, checkDestination, checkRank, checkSource, optional } from '../api/tensors.js';
import { lowerSparseMatmul, type SparseMatrix } from '../lower/sparse/matmul.js';
import { apply, RESULT } from '../problem/expression.js';

export const sparseEncodings = ['csr', 'coo'] as const;
export type SparseEncoding = (typeof sparseEncodings)[number];

const FACTOR_TYPES: readonly DataType[] = ['f32', 'f16', 'bf16'];

/** Indices and pointers are s32. */
const MAX_INDEX = 2 ** 31 - 2;

/**
 * A matrix whose entries are sorted by row. Its own argument holds their values, and `…Indices` their columns. With
 * `csr`, `…Pointers` has the position of each row's first entry, and then `nonZeros`. With `coo`, `…Rows` has each
 * entry's row.
 */
export interface SparseOptions {
  readonly shape: Shape;
  readonly encoding: SparseEncoding;
  /** The number of entries. */
  readonly nonZeros: number;
  /** Of the values. Default: `f32`. */
  readonly dtype?: DataType;
}

export interface SparseMatmulOptions extends CommonOptions {
  /** [M, K] and [K, N]. Exactly one of the two is sparse. */
  readonly src: SparseOptions | DescriptorLike;
  readonly weights: SparseOptions | DescriptorLike;
  /** Broadcasts to `dst`. */
  readonly bias?: DescriptorLike;
}

type FactorName = 'src' | 'weights';
type IndexName = `${FactorName}${'Indices' | 'Pointers' | 'Rows'}`;

function isSparse(name: FactorName, given: SparseOptions | DescriptorLike): boolean {
  return (checkObject(name, given) as Partial<SparseOptions>).encoding !== undefined;
}

/** The shape of the matrix, and the vectors that hold it. */
function checkSparse(name: FactorName, given: SparseOptions): [Shape, Record<string, MemoryDescriptor>] {
  checkOptions(name, given, ['shape', 'encoding', 'nonZeros', 'dtype']);
  const encoding = checkChoice(`${name}.encoding`, given.encoding, sparseEncodings);
  const [rows, columns] = checkIntegers(`${name}.shape`, given.shape, 2, 0, MAX_INDEX);
  const entries = checkInteger(`${name}.nonZeros`, given.nonZeros, 0, Math.min(rows * columns, MAX_INDEX));
  const vector = (length: number, dtype: DataType = 's32'): MemoryDescriptor =>
    MemoryDescriptor.from({ shape: [length], dtype });
  const vectors = {
    [name]: vector(entries, checkChoice(`${name}.dtype`, given.dtype ?? 'f32', FACTOR_TYPES)),
    [`${name}Indices`]: vector(entries),
    ...(encoding === 'csr' ? { [`${name}Pointers`]: vector(rows + 1) } : { [`${name}Rows`]: vector(entries) }),
  };
  return [[rows, columns], vectors];
}

/** An index or pointer that is out of range or out of order fails the run's event, and touches no other memory. */
export function describeSparseMatmul(
  engine: Engine,
  options: SparseMatmulOptions,
): PrimitiveDescriptor<FactorName, 'bias' | IndexName> {
  checkOptions('options', options, ['src', 'weights', 'bias', ...COMMON_OPTIONS]);
  const hasSparseSource = isSparse('src', options.src);
  if (hasSparseSource === isSparse('weights', options.weights)) {
    throw new InvalidArgumentError('options', 'expected an encoding for either src or weights');
  }
  const [name, denseName]: FactorName[] = hasSparseSource ? ['src', 'weights'] : ['weights', 'src'];
  const [shape, vectors] = checkSparse(name, options[name] as SparseOptions);
  const dense = checkSource(denseName, options[denseName], hasSparseSource ? 'ab' : 'ba');
  checkRank(denseName, dense, 2, 2);
  checkChoice(`${denseName}.dtype`, dense.dtype, FACTOR_TYPES);
  const [[rows, depth], [weightRows, columns]] = hasSparseSource ? [shape, dense.shape] : [dense.shape, shape];
  if (weightRows !== depth) {
    throw new InvalidArgumentError('weights', `expected ${depth} rows, as src has columns, got ${weightRows}`);
  }
  const dst = checkDestination(options.dst, [rows, columns], 'x');
  const bias = optional(options.bias, (given) => checkBroadcast('bias', checkSource('bias', given), dst.shape));

  return new PrimitiveDescriptor<FactorName, 'bias' | IndexName>(engine, {
    // The sparse factor's values take the place of one of the first two.
    sources: { src: dense, weights: dense, ...vectors, bias },
    outputs: { dst },
    attributes: options,
    lower({ program, views, plain, read, output }): void {
      program.label = name;
      const sparse: SparseMatrix = {
        shape,
        values: views[name],
        indices: views[`${name}Indices`] as SparseMatrix['indices'],
        pointers: views[`${name}Pointers`],
        rows: views[`${name}Rows`],
      };
      const factors = hasSparseSource
        ? ([sparse, plain(views.weights)] as const)
        : ([plain(views.src), sparse] as const);
      const biased = views.bias ? apply('add', [RESULT, read(views.bias)]) : RESULT;
      output((target, finish) => lowerSparseMatmul(program, factors, target, finish(biased)));
    },
  });
}
