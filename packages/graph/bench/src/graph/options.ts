// The options of --graph. Most are lists of `ID:TEXT`, joined by `+`, that edit a tensor or an op of the file.
import { type DataType, dataTypes, describeValue, InvalidArgumentError } from '@tsdnn/core';
import { type LogicalOpKind, logicalOpKinds, tensorProperties } from '@tsdnn/graph';
import type { FpmathMode } from '@tsdnn/primitives';
import { fpmathOption } from '../attributes/attributes.js';
import { integerOption, type Option, parseChoice, parseInteger, type Values } from '../input/option.js';

function byId<Value>(parse: (text: string) => Value): Option<ReadonlyMap<number, Value>> {
  const parseEntry = (entry: string): [number, Value] => {
    const [, id, rest] = /^([^:]*):(.+)$/s.exec(entry) ?? [];
    if (rest === undefined) throw new InvalidArgumentError('value', `expected ID:VALUE, got ${describeValue(entry)}`);
    return [parseInteger('id', id), parse(rest)];
  };
  // The sign of an exponent is not followed by an id.
  const split = (text: string): string[] => text.split(/\+(?![\d.]+(?:$|[x*+]))/);
  return {
    default: '',
    parse: (text) => new Map(text === '' || text === 'default' ? [] : split(text).map(parseEntry)),
  };
}

export interface ShapeEdit {
  readonly shape?: readonly number[];
  readonly strides?: readonly number[];
  readonly tag?: string;
}

function parseShapeEdit(text: string): ShapeEdit {
  const sizesOf = (name: string, list: string): number[] => list.split('x').map((size) => parseInteger(name, size));
  const [sizes, layout, extra] = text.split('*');
  if (extra !== undefined)
    throw new InvalidArgumentError('value', `expected one * at most, got ${describeValue(text)}`);
  const shape = sizes === '-' ? [] : sizes ? sizesOf('size', sizes) : undefined;
  return /^\d/.test(layout ?? '') ? { shape, strides: sizesOf('stride', layout) } : { shape, tag: layout };
}

function parseAttributes(text: string): [name: string, value: string][] {
  return text.split('*').map((entry) => {
    const [name, value, extra] = entry.split(':');
    if (value !== undefined && extra === undefined) return [name, value];
    throw new InvalidArgumentError('attribute', `expected NAME:VALUE, got ${describeValue(entry)}`);
  });
}

const typesById = byId((text) => parseChoice('type', text, dataTypes));

/** One type is for all the floats of the graph. */
const types: Option<ReadonlyMap<number, DataType> | 'undef' | 'f32' | 'bf16' | 'f16'> = {
  default: 'undef',
  parse: (text) =>
    text.includes(':') ? typesById.parse(text) : parseChoice('type', text, ['undef', 'f32', 'bf16', 'f16'] as const),
};

/** By default, the file's own. */
const fpmath: Option<FpmathMode | undefined> = {
  default: '',
  parse: (text) => (text ? fpmathOption.parse(text) : undefined),
};

export const GRAPH_DRIVER = {
  name: 'graph',
  csvFields: '%dt%',
  options: {
    'in-shapes': byId(parseShapeEdit),
    'op-attrs': byId(parseAttributes),
    'op-kind': byId((text) => parseChoice<LogicalOpKind | 'undef'>('kind', text, [...logicalOpKinds, 'undef'])),
    'tensor-property': byId((text) => parseChoice('property', text, [...tensorProperties, 'undef'] as const)),
    dt: types,
    mb: integerOption(0),
    'attr-fpmath': fpmath,
    'expected-n-partitions': integerOption(1),
    /** tsdnn's own: the elements that the largest tensor should have at most. */
    shrink: integerOption(0),
  },
};

export type GraphValues = Values<typeof GRAPH_DRIVER.options>;
