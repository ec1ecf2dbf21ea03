// The syntax that attributes share: entries joined by `+`, each of fields joined by `:`.
import { describeValue, InvalidArgumentError } from '@tsdnn/core';

export function splitEntries(text: string): string[] {
  // The plus in `1e+3` belongs to the number, unlike that after the tag `abcdE8e`.
  return text === '' ? [] : text.split(/(?<!\de)\+|\+(?!\d)/i);
}

/** `usage` is like `NAME:FIRST[:SECOND]`, and so tells how many fields there may be. */
export function splitFields(entry: string, usage: string): string[] {
  const fields = entry.split(':');
  const [least, most] = [usage.split('[')[0], usage].map((part) => part.split(':').length);
  if (fields.length >= least && fields.length <= most && !fields.includes('')) return fields;
  throw new InvalidArgumentError('value', `expected ${usage}, got ${describeValue(entry)}`);
}

/** benchdnn's names for arguments, as the primitives spell them. */
const ARGUMENT_NAMES: ReadonlyMap<string, string> = new Map([
  ['src', 'src'],
  ['src0', 'src'],
  ['src1', 'src1'],
  ['wei', 'weights'],
  ['dst', 'dst'],
  ['diff_src', 'diffSrc'],
  ['diff_weights', 'diffWeights'],
  ['attr_post_op_dw_wei', 'depthwiseWeights'],
  ['attr_post_op_dw_dst', 'depthwiseDst'],
]);

export function parseArgumentName(text: string): string {
  const name = ARGUMENT_NAMES.get(text.toLowerCase()) ?? /^m(src\d{1,4})$/i.exec(text)?.[1].toLowerCase();
  if (name) return name;
  const known = [...ARGUMENT_NAMES.keys(), 'msrc0', 'msrc1'].join(', ');
  throw new InvalidArgumentError('argument', `expected one of ${known} and so on, got ${describeValue(text)}`);
}
