// The options that many drivers take: types, layouts and directions.
import {
  type DataType,
  type DescriptorOptions,
  dataTypes,
  describeValue,
  InvalidArgumentError,
  MAX_RANK,
  type Shape,
} from '@tsdnn/core';
import { parseSizes } from '../input/descriptors.js';
import { booleanOption, choiceOption, integerOption, type Option, parseChoice, unlisted } from '../input/option.js';

export function parseDataType(text: string): DataType {
  return parseChoice('data type', text, dataTypes);
}

/** Whether the tag suits its tensor is known only with the shape. */
export function parseFormatTag(text: string): string {
  if (/^[a-zA-Z]+(\d+[a-z])*$/.test(text)) return text === 'undef' ? 'any' : text;
  throw new InvalidArgumentError('tag', `expected one like any, abx, nhwc or aBx16b, got ${describeValue(text)}`);
}

/** Values joined by `:`, one for each of the tensors that `usage` names, or one for all. No usage allows any number. */
export function listOption<Item>(fallback: string, parseItem: (text: string) => Item, usage?: string): Option<Item[]> {
  return {
    default: fallback,
    parse(text): Item[] {
      const parts = text.split(':');
      if (usage === undefined || [1, usage.split(':').length].includes(parts.length)) return parts.map(parseItem);
      throw new InvalidArgumentError('value', `expected one value or ${usage}, got ${describeValue(text)}`);
    },
  };
}

/** The value of a list option for the tensor at `index`. */
export function itemOf<Item>(list: readonly Item[], index: number): Item {
  return list[Math.min(index, list.length - 1)];
}

export const typeOption: Option<DataType> = { default: 'f32', parse: parseDataType };

export const typesOption = (usage?: string): Option<DataType[]> => listOption('f32', parseDataType, usage);

export const tagOption = (fallback: string): Option<string> => ({ default: fallback, parse: parseFormatTag });

export const tagsOption = (fallback: string, usage?: string): Option<string[]> =>
  listOption(fallback, parseFormatTag, usage);

/** Any part may be blank. */
export function stridesOption(usage: string): Option<(number[] | undefined)[]> {
  return listOption(usage.replace(/[^:]/g, ''), (part) => (part ? parseSizes('strides', part) : undefined), usage);
}

export const axisOption = integerOption(1, 0, MAX_RANK - 1);
export const batchOption = unlisted(integerOption(0));
export const inPlaceOption = booleanOption(false);

const DIRECTIONS = ['FWD_D', 'FWD_B', 'FWD_I', 'BWD_D', 'BWD_W', 'BWD_WB', 'BWD_DW'] as const;

export type Direction = (typeof DIRECTIONS)[number];

export const directionOption = (fallback: Direction = 'FWD_D'): Option<Direction> => ({
  ...choiceOption(DIRECTIONS),
  default: fallback,
});

export function isBackward(direction: Direction): boolean {
  return direction.startsWith('BWD');
}

/** Strides take the place of the tag. */
export function tensor(shape: Shape, dtype: DataType, tag: string, strides?: readonly number[]): DescriptorOptions {
  return strides ? { shape, dtype, strides } : { shape, dtype, tag };
}
