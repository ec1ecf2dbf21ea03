// Logical tensors: what a caller knows about an edge of a graph, which may be little more than its id.
import {
  checkArrayLength,
  checkChoice,
  checkInteger,
  checkIntegers,
  checkOptions,
  checkShape,
  type DataType,
  dataTypes,
  InvalidArgumentError,
  MAX_RANK,
} from '@tsdnn/core';

/** In place of a size or a stride. */
export const UNKNOWN = -1;

const tensorLayouts = ['undef', 'any', 'strided'] as const;
export const tensorProperties = ['variable', 'constant', 'host_scalar'] as const;

export interface LogicalTensorOptions {
  /** Ops that name the same id share an edge. */
  readonly id: number;
  /** Default: `f32`. */
  readonly dtype?: DataType;
  /** Left out where even the rank is unknown. */
  readonly shape?: readonly number[];
  /** In elements. They count only if all are known. Default: row-major. */
  readonly strides?: readonly number[];
  /** `any` lets a partition choose the strides of an output. Default: `strided` with strides, and otherwise `undef`. */
  readonly layout?: (typeof tensorLayouts)[number];
  /** A constant's memory never changes, and a host scalar is passed as a number. Default: `variable`. */
  readonly property?: (typeof tensorProperties)[number];
}

export type LogicalTensor = LogicalTensorOptions & Required<Omit<LogicalTensorOptions, 'shape' | 'strides'>>;

function checkSizes(argument: string, given: readonly number[]): number[] {
  const shape = checkIntegers(argument, given, checkArrayLength(argument, given, 0, MAX_RANK).length, UNKNOWN);
  checkShape(argument, shape.map(Math.abs));
  return shape;
}

export function checkTensor(argument: string, given: LogicalTensorOptions): LogicalTensor {
  checkOptions(argument, given, ['id', 'dtype', 'shape', 'strides', 'layout', 'property']);
  const property = checkChoice(`${argument}.property`, given.property ?? 'variable', tensorProperties);
  // Strides tell the rank.
  const unknown = given.strides && checkArrayLength(`${argument}.strides`, given.strides).map(() => UNKNOWN);
  const sizes = given.shape ?? (property === 'host_scalar' ? [] : unknown);
  const shape = sizes && checkSizes(`${argument}.shape`, sizes);
  const strides = given.strides && checkIntegers(`${argument}.strides`, given.strides, shape?.length ?? 0, UNKNOWN);
  const layout = checkChoice(`${argument}.layout`, given.layout ?? (strides ? 'strided' : 'undef'), tensorLayouts);
  if (property === 'host_scalar' && shape?.some((size) => size !== 1)) {
    throw new InvalidArgumentError(argument, `expected a host scalar to have one element, got ${showShape(shape)}`);
  }
  return Object.freeze({
    id: checkInteger(`${argument}.id`, given.id),
    dtype: checkChoice(`${argument}.dtype`, given.dtype ?? 'f32', dataTypes),
    shape: Object.freeze(shape),
    strides: layout === 'strided' && isKnown(strides) ? Object.freeze(strides) : undefined,
    layout,
    property,
  });
}

export function isKnown(sizes: readonly number[] | undefined): sizes is readonly number[] {
  return sizes !== undefined && !sizes.includes(UNKNOWN);
}

export function showShape(shape: readonly number[]): string {
  return `[${shape.map((size) => (size === UNKNOWN ? '?' : size)).join(', ')}]`;
}

/** All that two descriptions of one tensor say together. Where both give a layout, the later one holds. */
export function mergeTensors(argument: string, known: LogicalTensor, later: LogicalTensor): LogicalTensor {
  const refuse = (earlier: string, given: string): never => {
    throw new InvalidArgumentError(argument, `tensor ${known.id} is described as ${earlier}, but here it is ${given}`);
  };
  if (known.dtype !== later.dtype) refuse(known.dtype, later.dtype);
  const [first, second] = [known.shape ?? later.shape, later.shape ?? known.shape];
  const agrees = (size: number, axis: number): boolean => [size, UNKNOWN].includes(second?.[axis] as number);
  if (first && second && (first.length !== second.length || !first.every((size, at) => size < 0 || agrees(size, at)))) {
    refuse(showShape(first), showShape(second));
  }
  const { layout } = later.layout === 'undef' ? known : later;
  return Object.freeze({
    ...later,
    shape: Object.freeze(first?.map((size, axis) => Math.max(size, second?.[axis] as number))),
    strides: layout === 'strided' ? (later.strides ?? known.strides) : undefined,
    layout,
    property: later.property === 'variable' ? known.property : later.property,
  });
}
