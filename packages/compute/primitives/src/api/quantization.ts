// The options `scales` and `zeroPoints`, and the arguments that they add.
import {
  checkChoice,
  checkInteger,
  checkObject,
  checkOptions,
  type DataType,
  describeValue,
  formatShape,
  InvalidArgumentError,
  MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import type { Extent } from '../problem/extent.js';
import { denseLayout, type View, viewOf } from '../problem/view.js';
import { refuseTypes } from './tensors.js';

const SCALE_TYPES = ['f32', 'f16', 'bf16', 'e8m0', 'f8_e5m2', 'f8_e4m3'] as const;
const ZERO_POINT_TYPES = ['s32', 's8', 'u8', 's4', 'u4'] as const;
const SCALE_MODES = ['static', 'dynamic_mx', 'dynamic_fp'] as const;

interface Granularity {
  /** Bit `i` is set if the values vary along axis `i` of their tensor. Default: 0, a single value. */
  readonly mask?: number;
  /** How many neighbours share a value, along the tensor's last axes. Default: 1 each. */
  readonly groups?: readonly number[];
}

export interface ScaleOptions extends Granularity {
  /** Default: `f32`, or `e8m0` for `dynamic_mx`. */
  readonly dtype?: (typeof SCALE_TYPES)[number];
  /** Default: `static`. The others are for the main output: the primitive computes the scales, and writes them. */
  readonly mode?: (typeof SCALE_MODES)[number];
}

export interface ZeroPointOptions extends Granularity {
  /** Default: `s32`. */
  readonly dtype?: (typeof ZERO_POINT_TYPES)[number];
}

/** The scales or the zero points of one tensor. */
export interface Parameter {
  /** Where it stands in the options. */
  readonly option: string;
  /** The name of its own argument, and that of its tensor's. */
  readonly name: string;
  readonly tensor: string;
  readonly kind: 'scales' | 'zeroPoints';
  readonly isDynamic: boolean;
  readonly descriptor: MemoryDescriptor;
  /** The axes of the tensor that the descriptor has. */
  readonly axes: readonly number[];
}

export interface QuantizationOptions {
  /** By the name of an argument. They add the arguments `${name}Scales` and `${name}ZeroPoints`. */
  readonly scales?: Readonly<Record<string, ScaleOptions | undefined>>;
  readonly zeroPoints?: Readonly<Record<string, ZeroPointOptions | undefined>>;
}

/** `tensors` are those that may have any, of which `main` is the output. */
export function checkParameters(
  options: QuantizationOptions,
  tensors: Readonly<Record<string, MemoryDescriptor>>,
  main: string,
): Parameter[] {
  return (['scales', 'zeroPoints'] as const).flatMap((kind) => {
    const given = options[kind];
    if (given === undefined) return [];
    checkOptions(kind, checkObject(kind, given), Object.keys(tensors));
    return Object.entries(given).flatMap(([tensor, settings]) =>
      settings === undefined ? [] : checkParameter(kind, tensor, settings, tensors[tensor], tensor === main),
    );
  });
}

function checkParameter(
  kind: Parameter['kind'],
  tensor: string,
  settings: ScaleOptions | ZeroPointOptions,
  owner: MemoryDescriptor,
  isOutput: boolean,
): Parameter {
  const { shape } = owner;
  const option = `${kind}.${tensor}`;
  const isScale = kind === 'scales';
  checkOptions(option, checkObject(option, settings), ['mask', 'groups', 'dtype', ...(isScale ? ['mode'] : [])]);
  const mode = checkChoice(
    `${option}.mode`,
    (settings as ScaleOptions).mode ?? 'static',
    isOutput ? SCALE_MODES : ['static'],
  );
  if (mode !== 'static') refuseTypes(`${option}.mode`, owner, ['f64', 'boolean', 'e8m0']);
  const scaleTypes = SCALE_TYPES.filter((type) => mode === 'static' || (type === 'e8m0') === (mode === 'dynamic_mx'));
  const types: readonly DataType[] = isScale ? scaleTypes : ZERO_POINT_TYPES;
  const dtype = checkChoice(`${option}.dtype`, settings.dtype ?? types[0], types);
  const mask = checkInteger(`${option}.mask`, settings.mask ?? 0, 0, 2 ** shape.length - 1);
  const axes = [...shape.keys()].filter((axis) => (mask >> axis) & 1);
  const groups = checkGroups(`${option}.groups`, settings.groups ?? [], shape, axes);
  const counts = axes.map((axis) => shape[axis] / groups[axis]);
  const descriptor = MemoryDescriptor.from({ shape: axes.length > 0 ? counts : [1], dtype });
  const name = `${tensor}${isScale ? 'Scales' : 'ZeroPoints'}`;
  return { option, name, tensor, kind, isDynamic: mode !== 'static', descriptor, axes };
}

/** Gives a size for every axis. */
function checkGroups(option: string, given: readonly number[], shape: Shape, axes: readonly number[]): number[] {
  if (!Array.isArray(given) || given.length > shape.length) {
    throw new InvalidArgumentError(option, `expected at most ${shape.length} sizes, got ${describeValue(given)}`);
  }
  return shape.map((size, axis) => {
    const at = axis - shape.length + given.length;
    if (at < 0) return 1;
    const group = checkInteger(`${option}[${at}]`, given[at], 1);
    if (group > 1 && !axes.includes(axis)) {
      throw new InvalidArgumentError(`${option}[${at}]`, `expected 1, since the mask lacks axis ${axis}, got ${group}`);
    }
    if (size % group === 0) return group;
    const problem = `expected a divisor of ${size}, the size of axis ${axis} in ${formatShape(shape)}, got ${group}`;
    throw new InvalidArgumentError(`${option}[${at}]`, problem);
  });
}

/** The parameter's argument, `own`, with as many axes as its tensor has. */
export function alignedView({ axes }: Parameter, own: View, tensor: View): View {
  const counts = tensor.shape.map((_, axis): Extent => own.shape[axes.indexOf(axis)] ?? 1);
  return viewOf(own.buffer, denseLayout(own.dtype, counts));
}
