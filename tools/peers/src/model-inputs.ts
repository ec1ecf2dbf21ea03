// A model as named on the command line, and seeded inputs for it. Both sides make the same ones from these rules.
import { checkShape, elementCount, type HostTensor, type Shape, type TypedArray } from '@tsdnn/core';
import { createRandom } from '@tsdnn/reference';

/** Token ids stay below any real vocabulary's size. */
const TOKEN_LIMIT = 100;

/** The share of a mask's last axis that is ones. The rest stands for padding. */
const UNMASKED_SHARE = 0.875;

const ARRAYS: Readonly<Record<string, (values: Float64Array) => TypedArray>> = {
  f32: (values) => Float32Array.from(values),
  s32: (values) => Int32Array.from(values),
  s64: (values) => BigInt64Array.from(values, BigInt),
  u8: (values) => Uint8Array.from(values),
  boolean: (values) => Uint8Array.from(values),
};

export interface InputChoice {
  readonly name: string;
  readonly shape?: Shape;
  /** Fills the whole input. */
  readonly value?: number;
}

export interface ModelChoice {
  readonly path: string;
  readonly inputs: readonly InputChoice[];
}

export interface InputInfo {
  readonly name: string;
  /** One of tsdnn's names. */
  readonly dtype: string;
  /** A size that the model leaves open is a name. */
  readonly shape: readonly (number | string)[];
}

/** `FILE.onnx[:NAME=[SHAPE][@VALUE],…]`. An input's name may hold colons. */
export function parseModelChoice(text: string): ModelChoice {
  const [, path = text, list] = /^(.*?\.onnx):(.*)$/is.exec(text) ?? [];
  const inputs = (list?.split(',') ?? []).map((item): InputChoice => {
    const [, name, shape, value] = /^(.+)=(\d+(?:x\d+)*)?(?:@(-?\d+(?:\.\d+)?))?$/.exec(item) ?? [];
    if (!shape && !value) throw new Error(`${text}: expected NAME=1x3x48x320 or NAME=@VALUE, got "${item}"`);
    return {
      name,
      shape: shape ? checkShape(name, shape.split('x').map(Number)) : undefined,
      value: value ? Number(value) : undefined,
    };
  });
  return { path, inputs };
}

export function makeInputs(infos: readonly InputInfo[], choices: readonly InputChoice[]): Record<string, HostTensor> {
  const names = infos.map(({ name }) => name).sort();
  const symbols = new Map<string, number>();
  for (const { name, shape } of choices) {
    const info = infos.find((candidate) => candidate.name === name);
    if (!info) throw new Error(`the model has no input "${name}"; its inputs are ${names.join(', ')}`);
    for (const [axis, size] of info.shape.entries()) {
      if (shape && typeof size === 'string' && size !== '') symbols.set(size, shape[axis]);
    }
  }

  const entries = infos.map((info): [string, HostTensor] => {
    const choice = choices.find(({ name }) => name === info.name);
    const shape = choice?.shape ?? resolveShape(info, symbols);
    if (!Object.hasOwn(ARRAYS, info.dtype)) throw new Error(`input "${info.name}": cannot make ${info.dtype} data`);
    const generate = generatorFor(info, shape, createRandom(names.indexOf(info.name)));
    const values = new Float64Array(elementCount(shape)).map((_, index) => choice?.value ?? generate(index));
    return [info.name, { shape, data: ARRAYS[info.dtype](values) }];
  });
  return Object.fromEntries(entries);
}

/** An open size comes from another input that shares its name. Failing that, a batch is 1. */
function resolveShape({ name, shape }: InputInfo, symbols: ReadonlyMap<string, number>): Shape {
  return shape.map((size, axis) => {
    const known = typeof size === 'number' ? size : (symbols.get(size) ?? (axis === 0 ? 1 : -1));
    if (known >= 0) return known;
    throw new Error(`input "${name}" is [${shape.join(', ')}]; give its shape, as in MODEL.onnx:${name}=SHAPE`);
  });
}

function generatorFor({ name, dtype }: InputInfo, shape: Shape, random: () => number): (index: number) => number {
  const length = shape.at(-1) ?? 1;
  if (/mask/i.test(name)) return (index) => Number(index % length < length * UNMASKED_SHARE);
  if (dtype === 'f32') return () => 2 * random() - 1;
  const limit = dtype === 'boolean' || /type|segment/i.test(name) ? 2 : TOKEN_LIMIT;
  return () => Math.floor(random() * limit);
}
