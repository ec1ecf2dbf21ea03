// Turns --input, --shape and --fill into a tensor for each of a model's inputs.
import { readFile } from 'node:fs/promises';
import {
  byteLengthOf,
  checkShape,
  describeValue,
  elementCount,
  formatShape,
  type HostTensor,
  InvalidArgumentError,
  type Shape,
  sameShape,
} from '@tsdnn/core';
import type { TensorInfo } from '@tsdnn/graph';
import { blaming } from './files.js';
import { decodeNpy } from './npy.js';
import { convertValues, filledValues, seededValues } from './values.js';

/** As much as Node reads from one file. A slip in --shape then gets a message, and does not fill the memory. */
const MAX_SEEDED_BYTES = 2 ** 31;

export interface Input {
  readonly name: string;
  readonly tensor: Required<HostTensor>;
  /** Where the values came from, for the report. */
  readonly origin: string;
}

/** Each option's texts, as they were typed. */
export interface InputOptions {
  readonly input?: readonly string[];
  readonly shape?: readonly string[];
  readonly fill?: readonly string[];
}

export function tensorsOf(inputs: readonly Input[]): Record<string, HostTensor> {
  return Object.fromEntries(inputs.map(({ name, tensor }) => [name, tensor]));
}

export async function gatherInputs(
  declared: readonly TensorInfo[],
  { input: files = [], shape: shapes = [], fill = [] }: InputOptions,
): Promise<Input[]> {
  const known = new Map<TensorInfo, Shape>();
  for (const [input, text] of assign('--shape', shapes, declared)) known.set(input, parseShape(input, text));

  const fills = assign('--fill', fill, declared);
  const loaded = new Map<TensorInfo, Input>();
  for (const [input, path] of assign('--input', files, declared)) {
    if (fills.has(input)) throw new InvalidArgumentError('--fill', `cannot go with --input for ${input.name}`);
    const { shape, values, typeName } = decodeNpy(path, await blaming(path, 'read it', readFile(path)));
    checkFits(path, input, shape);
    const asked = known.get(input) ?? shape;
    if (!sameShape(asked, shape)) {
      throw new InvalidArgumentError('--shape', `is ${formatShape(asked)}, but ${path} holds ${formatShape(shape)}`);
    }
    const tensor = { shape, dtype: input.dtype, data: convertValues(path, values, input.dtype) };
    known.set(input, shape);
    loaded.set(input, { name: input.name, tensor, origin: `${path} (${typeName})` });
  }
  return declared.map(
    (input, seed) =>
      loaded.get(input) ?? makeInput(input, known.get(input) ?? inferShape(input, known), seed, fills.get(input)),
  );
}

/**
 * Finds the input that each `NAME=VALUE` means. Either side may hold `=`, so the model's names decide where it splits.
 * With only one input, the name may be left out.
 */
function assign(option: string, texts: readonly string[], inputs: readonly TensorInfo[]): Map<TensorInfo, string> {
  const longestFirst = inputs.toSorted((first, second) => second.name.length - first.name.length);
  const values = new Map<TensorInfo, string>();
  for (const text of texts) {
    const named = longestFirst.find(({ name }) => text.startsWith(`${name}=`));
    const input = named ?? (inputs.length === 1 && !text.includes('=') ? inputs[0] : undefined);
    if (!input) {
      const names = inputs.map(({ name }) => name).join(', ') || 'it has none';
      const problem = `expected NAME=… with an input of the model (${names}), got ${describeValue(text)}`;
      throw new InvalidArgumentError(option, problem);
    }
    if (values.has(input)) throw new InvalidArgumentError(option, `is given twice for ${input.name}`);
    values.set(input, named ? text.slice(named.name.length + 1) : text);
  }
  return values;
}

function parseShape(input: TensorInfo, text: string): Shape {
  if (!/^\d+(x\d+)*$/.test(text)) {
    throw new InvalidArgumentError('--shape', `expected sizes like 1x3x48x320, got ${describeValue(text)}`);
  }
  return checkFits('--shape', input, checkShape('--shape', text.split('x').map(Number)));
}

function checkFits(argument: string, input: TensorInfo, shape: Shape): Shape {
  const fits = (size: number | string, axis: number): boolean => typeof size === 'string' || size === shape[axis];
  if (shape.length === input.shape.length && input.shape.every(fits)) return shape;
  const problem = `expected the shape [${input.shape.join(', ')}] for ${input.name}, got ${formatShape(shape)}`;
  throw new InvalidArgumentError(argument, problem);
}

/** An open size is that of the same name in another input. Failing that, a leading one is a batch of 1. */
function inferShape({ name, shape }: TensorInfo, known: ReadonlyMap<TensorInfo, Shape>): Shape {
  const sizes = shape.map((size, axis) => {
    if (typeof size === 'number') return size;
    const sharer = [...known].find(([other]) => other.shape.includes(size));
    if (sharer) return sharer[1][sharer[0].shape.indexOf(size)];
    return axis === 0 ? 1 : undefined;
  });
  if (sizes.every((size) => size !== undefined)) return sizes;
  const pattern = formatShape(sizes.map((size) => size ?? 'N'));
  const problem = `has the open shape [${shape.join(', ')}]; give --shape ${name}=${pattern} or --input ${name}=FILE.npy`;
  throw new InvalidArgumentError(name, problem);
}

/** With `fill`, all elements are that number. */
function makeInput({ name, dtype }: TensorInfo, shape: Shape, seed: number, fill?: string): Input {
  const length = elementCount(shape);
  if (byteLengthOf(dtype, length) > MAX_SEEDED_BYTES) {
    throw new InvalidArgumentError(name, `${formatShape(shape)} is over the limit of 2 GiB for a seeded input`);
  }
  const data = fill === undefined ? seededValues(seed, length, dtype) : filledValues(fill, length, dtype);
  return { name, tensor: { shape, dtype, data }, origin: fill === undefined ? 'seeded' : `all ${fill.trim()}` };
}
