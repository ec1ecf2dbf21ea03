// --attr-scales and --attr-zero-points: their grammar, and what they ask of a problem's tensors.
import { type DataType, describeValue, InvalidArgumentError } from '@tsdnn/core';
import type { Definition } from '../drivers/driver.js';
import { parseDataType } from '../drivers/tensor-options.js';
import { parseSizes } from '../input/descriptors.js';
import { type Option, parseInteger, parseReal } from '../input/option.js';
import { parseArgumentName, splitEntries, splitFields } from './entries.js';
import { maskOf, type Policy, parsePolicy } from './masks.js';

const USAGE = 'ARG:MASK[:VALUE[:DT[:GROUPS]]]';

const DYNAMIC_MODES: Readonly<Partial<Record<Policy, Factors['mode']>>> = {
  mx: 'dynamic_mx',
  dynamic_fp: 'dynamic_fp',
};

/** The scales or the zero points of one tensor, as the primitives take them. */
export interface Factors {
  readonly mask: number;
  readonly dtype: DataType;
  readonly groups?: readonly number[];
  /** If the primitive computes them. */
  readonly mode?: 'dynamic_mx' | 'dynamic_fp';
}

export interface Entry extends Pick<Factors, 'dtype' | 'groups'> {
  readonly argument: string;
  readonly policy: Policy;
  /** Of a single factor. */
  readonly value?: number;
}

function factorsOption(usualType: DataType, parseValue: (text: string) => number): Option<Entry[]> {
  function parseEntry(entry: string): Entry {
    const [name, mask, ...rest] = splitFields(entry, USAGE);
    const policy = parsePolicy(mask);
    // Older files mark a value that is given at run time, as all are now, with a star.
    const value = maskOf(policy) === 0 ? parseValue(rest.shift()?.replace(/\*$/, '') ?? '') : undefined;
    const [type = usualType, groups, extra] = rest;
    if (extra !== undefined) {
      throw new InvalidArgumentError('value', `is for a single factor only, but got ${describeValue(entry)}`);
    }
    const sizes = groups === undefined ? undefined : parseSizes('groups', groups);
    return { argument: parseArgumentName(name), policy, value, dtype: parseDataType(type), groups: sizes };
  }
  return { default: '', parse: (text) => splitEntries(text).map(parseEntry) };
}

export const scalesOption = factorsOption('f32', (text) => parseReal('scale', text));

export const zeroPointsOption = factorsOption('s32', (text) => parseInteger('zero point', text, -(2 ** 31), 2 ** 31));

export interface BoundFactors {
  /** By the name of the tensor. */
  readonly factors?: Readonly<Record<string, Factors>>;
  /** The single values, by the name of the argument that holds them. */
  readonly constants: Readonly<Record<string, number | undefined>>;
}

/** `suffix` turns a tensor's name into that of its factors. */
export function bindFactors(entries: readonly Entry[], suffix: string, definition: Definition): BoundFactors {
  const { tensors, channelMasks } = definition;
  const bound = entries.map(({ argument, policy, value, dtype, groups }) => {
    const name = argument === 'src' && 'src0' in tensors ? 'src0' : argument;
    const mask = maskOf(policy, tensors[name]?.shape.length, channelMasks?.[name]);
    // A source's MX scales are inputs like any others.
    const mode = name === 'dst' ? DYNAMIC_MODES[policy] : undefined;
    return { name, value, factors: { mask, dtype, ...(groups && { groups }), ...(mode && { mode }) } };
  });
  return {
    factors: bound.length > 0 ? Object.fromEntries(bound.map(({ name, factors }) => [name, factors])) : undefined,
    constants: Object.fromEntries(bound.map(({ name, value }) => [name + suffix, value])),
  };
}
