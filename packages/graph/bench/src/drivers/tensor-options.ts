// The options that give tensors their types and layouts.
import {
  type DataType,
  type DescriptorOptions,
  dataTypes,
  describeValue,
  InvalidArgumentError,
  type Shape,
} from '@tsdnn/core';
import { parseSizes } from '../input/descriptors.js';
import { choiceOption, type Option, parseChoice, type Values } from '../input/option.js';

/** The one type that the checker can fill and compare. */
export const SUPPORTED_TYPE: DataType = 'f32';

export function parseDataType(text: string): DataType {
  return parseChoice('data type', text, dataTypes);
}

/** Whether the tag suits its tensor is known only with the shape. */
export function parseFormatTag(text: string): string {
  if (/^[a-zA-Z]+(\d+[a-z])*$/.test(text)) return text === 'undef' ? 'any' : text;
  throw new InvalidArgumentError('tag', `expected one like any, abx, nhwc or aBx16b, got ${describeValue(text)}`);
}

/** `shape` with ones on the axes whose bit in `mask` is clear. */
export function maskShape(shape: Shape, mask: number): Shape {
  return shape.map((size, axis) => ((mask >> axis) & 1 ? size : 1));
}

function splitThree(text: string, expected: string): string[] {
  const parts = text.split(':');
  if (parts.length === 3) return parts;
  throw new InvalidArgumentError('value', `expected ${expected}, got ${describeValue(text)}`);
}

const types: Option<DataType[]> = {
  default: 'f32',
  parse: (text) => {
    const parts = text.includes(':') ? splitThree(text, 'one type or SRC:WEI:DST') : [text, text, text];
    return parts.map(parseDataType);
  },
  supports: (value) => value.every((type) => type === SUPPORTED_TYPE),
};

const tag: Option<string> = { default: 'any', parse: parseFormatTag };

const strides: Option<(number[] | undefined)[]> = {
  default: '::',
  parse: (text) =>
    splitThree(text, 'SRC:WEI:DST, of which any may be blank').map((part) =>
      part === '' ? undefined : parseSizes('strides', part),
    ),
};

/** Of the drivers that take a source, weights and a bias. */
export const WEIGHTED_OPTIONS = {
  dt: types,
  'bia-dt': choiceOption<DataType | 'undef'>(
    ['undef', SUPPORTED_TYPE],
    dataTypes.filter((type) => type !== SUPPORTED_TYPE),
  ),
  stag: tag,
  wtag: tag,
  dtag: tag,
  strides,
};

export type WeightedTensors = Readonly<Record<'src' | 'weights' | 'dst', DescriptorOptions>> & {
  readonly bias?: DescriptorOptions;
};

export function weightedTensors(
  shapes: Readonly<Record<'src' | 'weights' | 'dst', Shape>> & { readonly bias?: Shape },
  values: Values<typeof WEIGHTED_OPTIONS>,
): WeightedTensors {
  const [src, weights, dst] = [shapes.src, shapes.weights, shapes.dst].map((shape, index): DescriptorOptions => {
    const given = { tag: [values.stag, values.wtag, values.dtag][index], strides: values.strides[index] };
    // Strides replace the default tag. Beside any other tag they are an error, which the descriptor reports.
    const layout = given.strides && given.tag === 'any' ? { strides: given.strides } : given;
    return { shape, dtype: values.dt[index], ...layout };
  });
  if (!shapes.bias) return { src, weights, dst };
  const dtype = values['bia-dt'] === 'undef' ? SUPPORTED_TYPE : values['bia-dt'];
  return { src, weights, dst, bias: { shape: shapes.bias, dtype, tag: 'any' } };
}
