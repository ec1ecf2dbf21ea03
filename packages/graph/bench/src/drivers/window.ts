// The spatial part of a keyed descriptor, with benchdnn's rules for what is left out.
import { isDeepStrictEqual } from 'node:util';
import { checkInteger, InvalidArgumentError } from '@tsdnn/core';
import type { KeyedDescriptor } from '../input/descriptors.js';
import { formatAxes, parseAxes, requireKey, spatialKeys } from './spatial.js';

/** The primitives' limit. Counting a problem's operations takes a step for each kernel position. */
const MAX_KERNEL = 2 ** 24;

/** Under its key's first letter. The dilation counts gaps, so that 0 is dense. */
export interface WindowAxis {
  readonly i: number;
  readonly o: number;
  readonly k: number;
  readonly s: number;
  readonly p: number;
  readonly d: number;
}

/** As the primitives take them. */
export interface WindowParameters {
  readonly strides: readonly number[];
  readonly dilations: readonly number[];
  readonly padding: readonly number[];
  readonly paddingEnd: readonly number[];
}

export const WINDOW_KEYS: readonly string[] = spatialKeys('iokspd');

/** A deconvolution `isTransposed`: its input is the side on which the window stops, not the one over which it slides. */
export function parseWindow({ values }: KeyedDescriptor, isTransposed = false): WindowAxis[] {
  const axes = parseAxes((letter) => parseAxis(values, letter, isTransposed));
  if (axes.length > 0) return axes;
  throw new InvalidArgumentError('descriptor', 'expected an input and a kernel size, such as ih28kh3');
}

function parseAxis(values: KeyedDescriptor['values'], letter: string, isTransposed: boolean): WindowAxis | undefined {
  const [output, padding, d = 0] = [...'opd'].map((key) => values[key + letter]);
  const s = requireKey(values, `s${letter}`, 1);
  if (s === 1 && [...'iokpd'].every((key) => !values[key + letter])) return undefined;

  const [i, k] = [
    requireKey(values, `i${letter}`),
    checkInteger(`k${letter}`, requireKey(values, `k${letter}`), 1, MAX_KERNEL),
  ];
  const span = spanOf({ k, d });
  const excess = (o: number): number => (isTransposed ? (i - 1) * s - o : (o - 1) * s - i) + span;
  // Division truncates toward zero, as in C. Adding 0 turns -0 into 0.
  const p = padding ?? (output ? Math.trunc(excess(output) / 2) + 0 : 0);
  const o = output || (isTransposed ? (i - 1) * s + span - 2 * p : Math.trunc((i - span + 2 * p) / s) + 1);
  if (o < 1) throw new InvalidArgumentError(`o${letter}`, `comes to ${o}: the kernel is larger than the padded input`);
  return { i, o, k, s, p, d };
}

/** The axis of the convolution whose gradient a deconvolution is. */
export function transposed(axis: WindowAxis): WindowAxis {
  return { ...axis, i: axis.o, o: axis.i };
}

function spanOf({ k, d }: Pick<WindowAxis, 'k' | 'd'>): number {
  return (k - 1) * (d + 1) + 1;
}

export function windowParameters(axes: readonly WindowAxis[]): WindowParameters {
  return {
    strides: axes.map(({ s }) => s),
    dilations: axes.map(({ d }) => d + 1),
    padding: axes.map(({ p }) => p),
    paddingEnd: axes.map((axis) => (axis.o - 1) * axis.s - axis.i + spanOf(axis) - axis.p),
  };
}

/** The pairs of an output position and a kernel position that lie over the input. */
export function countTaps({ i, o, k, s, p, d }: WindowAxis): number {
  let taps = 0;
  for (let step = 0; step < k; step++) {
    const shift = step * (d + 1) - p;
    const first = Math.max(0, Math.ceil(-shift / s));
    const last = Math.min(o - 1, Math.floor((i - 1 - shift) / s));
    taps += Math.max(0, last - first + 1);
  }
  return taps;
}

/** The canonical text of the axes, with `between` after the input sizes. Usual strides and dilations are left out. */
export function formatWindow(axes: readonly WindowAxis[], between = ''): string {
  const alike = axes.every((axis) => isDeepStrictEqual(axis, axes[0]));
  const text = (key: keyof WindowAxis, usual?: number): string => {
    const sizes = axes.map((axis) => axis[key]);
    return sizes.every((size) => size === usual) ? '' : formatAxes(key, sizes, alike);
  };
  return [text('i'), between, text('o'), text('k'), text('s', 1), text('p'), text('d', 0)].join('');
}
