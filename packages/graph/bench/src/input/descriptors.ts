// The two forms of problem descriptor: keyed (`mb1ic3ih224…`) and dims (`10x30:30x20`). Either may end in a name.
import { checkChoice, checkShape, describeValue, formatShape, InvalidArgumentError, type Shape } from '@tsdnn/core';
import { parseInteger, parseReal } from './option.js';

/** The largest value of a key. It keeps sums and products of two values exact. */
const MAX_KEYED_VALUE = 2 ** 31;

export interface KeyedDescriptor {
  readonly values: Readonly<Partial<Record<string, number>>>;
  readonly name: string;
}

/** `keys` take integers, and `realKeys` any number. */
export function parseKeyed(text: string, keys: readonly string[], realKeys: readonly string[] = []): KeyedDescriptor {
  const { body, name } = splitName(text);
  const values: Record<string, number> = {};
  for (const [, key, value] of body.matchAll(/(?=[^_])([a-z]*)((?:[^a-z_]|(?<=\d)e(?=[-+\d]))*)/gi)) {
    checkChoice('key', key || value, [...keys, ...realKeys]);
    values[key] = realKeys.includes(key) ? parseReal(key, value) : parseInteger(key, value, 0, MAX_KEYED_VALUE);
  }
  return { values, name };
}

export interface DimsDescriptor {
  readonly shapes: readonly Shape[];
  readonly name: string;
}

/** `usage` shows the form, for the message. There are `least` to `most` shapes. */
export function parseDims(text: string, usage = 'one shape', least = 1, most: number = least): DimsDescriptor {
  const { body, name } = splitName(text);
  const shapes = body.split(':').map((sizes) => checkShape('shape', parseSizes('shape', sizes)));
  if (shapes.length >= least && shapes.length <= most) return { shapes, name };
  throw new InvalidArgumentError('descriptor', `expected ${usage}`);
}

/** The name and the canonical descriptor. */
export function nameDims({ shapes, name }: DimsDescriptor): { name: string; descriptor: string } {
  return { name, descriptor: shapes.map(formatShape).join(':') + (name && `_n${name}`) };
}

/** Of one shape, with the first size that `--mb` gives, unless that is 0. */
export function withFirstSize({ shapes: [shape], name }: DimsDescriptor, size: number): DimsDescriptor {
  return { shapes: [shape.with(0, size || shape[0])], name };
}

export function parseSizes(argument: string, text: string): number[] {
  if (!/^\d+(x\d+)*$/.test(text)) {
    throw new InvalidArgumentError(argument, `expected sizes like 10x30, got ${describeValue(text)}`);
  }
  return text.split('x').map((size) => parseInteger(argument, size));
}

/** No key holds an `n`, so the first one after a number starts the name. */
function splitName(text: string): { body: string; name: string } {
  const marker = /(?<=\d)_?n/.exec(text);
  if (!marker) return { body: text, name: '' };
  return { body: text.slice(0, marker.index), name: text.slice(marker.index + marker[0].length) };
}
