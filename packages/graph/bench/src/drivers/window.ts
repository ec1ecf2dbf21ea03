// The spatial part of a keyed descriptor, with benchdnn's rules for what is left out.
import { isDeepStrictEqual } from 'node:util';
import { InvalidArgumentError } from '@tsdnn/core';
import type { KeyedDescriptor } from '../input/descriptors.js';

const AXIS_LETTERS = ['d', 'h', 'w'];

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

export const WINDOW_KEYS: readonly string[] = [...'iokspd'].flatMap((key) => AXIS_LETTERS.map((axis) => key + axis));

/** Outermost first. Only `w` makes one axis, `h` two and `d` three; absent inner axes copy the outermost. */
export function parseWindow({ values }: KeyedDescriptor): WindowAxis[] {
  const [depth, height, width] = AXIS_LETTERS.map((letter) => parseAxis(values, letter));
  if (depth && !height !== !width) {
    throw new InvalidArgumentError('descriptor', 'has a depth, so expected both a height and a width, or neither');
  }
  if (depth) return [depth, height ?? depth, width ?? depth];
  if (height) return [height, width ?? height];
  if (width) return [width];
  throw new InvalidArgumentError('descriptor', 'expected an input and a kernel size, such as ih28kh3');
}

export function requireKey(values: KeyedDescriptor['values'], key: string, fallback?: number): number {
  const value = values[key] ?? fallback;
  if (value) return value;
  throw new InvalidArgumentError(key, `expected a value of at least 1, got ${value ?? 'none'}`);
}

function parseAxis(values: KeyedDescriptor['values'], letter: string): WindowAxis | undefined {
  const [output, padding, d = 0] = [...'opd'].map((key) => values[key + letter]);
  const s = requireKey(values, `s${letter}`, 1);
  if (s === 1 && [...'iokpd'].every((key) => !values[key + letter])) return undefined;

  const [i, k] = [requireKey(values, `i${letter}`), requireKey(values, `k${letter}`)];
  const span = spanOf({ k, d });
  // Division truncates toward zero, as in C. Adding 0 turns -0 into 0.
  const p = padding ?? (output ? Math.trunc(((output - 1) * s - i + span) / 2) + 0 : 0);
  const o = output || Math.trunc((i - span + 2 * p) / s) + 1;
  if (o < 1) throw new InvalidArgumentError(`o${letter}`, `comes to ${o}: the kernel is larger than the padded input`);
  return { i, o, k, s, p, d };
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

/** The canonical text of some keys: one axis if all are alike, and no key that is `omitted` on every axis. */
export function formatWindowKey(axes: readonly WindowAxis[], key: keyof WindowAxis, omitted?: number): string {
  if (axes.every((axis) => axis[key] === omitted)) return '';
  const letters = AXIS_LETTERS.slice(-axes.length);
  const shown = axes.every((axis) => isDeepStrictEqual(axis, axes[0])) ? axes.slice(0, 1) : axes;
  // A negative padding cannot be typed, and is derived again from the sizes.
  return shown.map((axis, index) => (axis[key] < 0 ? '' : `${key}${letters[index]}${axis[key]}`)).join('');
}
