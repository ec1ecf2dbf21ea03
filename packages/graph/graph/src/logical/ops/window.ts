// The attributes of a sliding window, as convolution and pooling share them.
import { type Window, windowCounts } from '@tsdnn/primitives/lowering';
import type { Node } from '../../nodes/node.js';
import { checkRank } from '../../ops/definition.js';
import { type WindowAttributes, windowOf } from '../../ops/windows.js';
import { attributes, checkShapeOf, DATA_FORMAT, type ValuesOf } from './record.js';

const AUTO_PADS = { None: 'none', VALID: 'none', SAME_UPPER: 'same_upper', SAME_LOWER: 'same_lower' } as const;

export const WINDOW = {
  ...DATA_FORMAT,
  strides: attributes.integers(1),
  pads_begin: attributes.integers(0),
  pads_end: attributes.integers(),
  auto_pad: attributes.choice(['None', 'SAME_UPPER', 'SAME_LOWER', 'VALID'], 'None'),
};

export type WindowValues = ValuesOf<typeof WINDOW> & { readonly dilations?: readonly number[] };

/** oneDNN writes default dilations for the largest rank, whatever that of `src` is. */
export function windowAttributes(values: WindowValues, src: Node): WindowAttributes {
  const { strides, dilations = [], auto_pad } = values;
  checkRank('src', src, 3);
  const [padding, paddingEnd] = auto_pad === 'None' ? [values.pads_begin, values.pads_end] : [[], []];
  const isDense = dilations.every((dilation) => dilation === 1);
  return { strides, dilations: isDense ? [] : dilations, padding, paddingEnd, autoPad: AUTO_PADS[auto_pad] };
}

/** For a gradient: the window over `image`, which must give the shape of `windows`. Both are [N, C, ...]. */
export function forwardWindow(image: Node, kernel: readonly number[], values: WindowValues, windows: Node): Window {
  const sizes = image.shape.slice(2);
  const window = windowOf(sizes, kernel, windowAttributes(values, image));
  checkShapeOf('diff_dst, as NCX', windows, [image.shape[0], windows.shape[1], ...windowCounts(sizes, window)]);
  return window;
}
