// The two forms of problem descriptor: keyed (`mb1ic3ih224…`) and dims (`10x30:30x20`). Either may end in a name.
import { checkChoice, checkShape, describeValue, InvalidArgumentError, type Shape } from '@tsdnn/core';
import { parseInteger } from './option.js';

/** The largest value of a key. It keeps sums and products of two values exact. */
const MAX_KEYED_VALUE = 2 ** 31;

export interface KeyedDescriptor {
  readonly values: Readonly<Partial<Record<string, number>>>;
  readonly name: string;
}

export function parseKeyed(text: string, keys: readonly string[]): KeyedDescriptor {
  const { body, name } = splitName(text);
  const values: Record<string, number> = {};
  for (const [, key, value] of body.matchAll(/(?=[^_])([a-z]*)([^a-z_]*)/gi)) {
    values[checkChoice('key', key || value, keys)] = parseInteger(key, value, 0, MAX_KEYED_VALUE);
  }
  return { values, name };
}

export interface DimsDescriptor {
  readonly shapes: readonly Shape[];
  readonly name: string;
}

export function parseDims(text: string): DimsDescriptor {
  const { body, name } = splitName(text);
  return { shapes: body.split(':').map((sizes) => checkShape('shape', parseSizes('shape', sizes))), name };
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
