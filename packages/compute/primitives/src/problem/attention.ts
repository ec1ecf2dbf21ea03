// The attention family: two contractions around a running softmax, so that the scores never reach memory.
import type { Access } from './access.js';
import { type Expression, nodesOf } from './expression.js';
import type { Extent } from './extent.js';
import type { Axis, FpmathMode, Store } from './problem.js';

/** The last axes of an attention's space, counted from the end. The `kept` and `row` axes come before them. */
export const ATTENTION_AXES = { key: -3, depth: -2, column: -1 } as const;

export type InnerAxis = keyof typeof ATTENTION_AXES;

export type FloatFactor = 'f16' | 'bf16' | 'tf32';

export interface Attention {
  readonly family: 'attention';
  /** Keys and values vary along a `kept` axis, and not along a `row`. */
  readonly axes: readonly Axis[];
  /** f32 elements. The query and key vary along the depth, and the value along the columns. */
  readonly query: Expression;
  readonly key: Expression;
  readonly value: Expression;
  /** What the softmax takes. In it, `RESULT` is the sum of `query * key` over the depth. */
  readonly score: Expression;
  /** Whether a row whose softmax is not a number, as when all its keys are masked, counts as zeros. */
  readonly zeroWhenUndefined: boolean;
  /** What multiplies each element of the softmax, as in dropout. */
  readonly factor?: Expression;
  /** Any other function of each element, which is `RESULT` in it, as in quantisation. It takes two passes over the keys. */
  readonly weight?: Expression;
  /**
   * In their values, `RESULT` is the sum of `softmax(score) * value` over the keys. Those that hold reductions are made
   * once for each row instead: `max` is its largest score, and `sum` that of its exponentials relative to it.
   */
  readonly stores: readonly Store[];
  /** What both contractions allow. */
  readonly fpmath?: FpmathMode;
  /** Set by a schedule that has chosen a matrix unit: what it takes its factors as. */
  readonly factorType?: FloatFactor;
}

export function axisOf({ axes }: Attention, inner: InnerAxis): number {
  return axes.length + ATTENTION_AXES[inner];
}

export function sizeAlong(attention: Attention, inner: InnerAxis): Extent {
  return attention.axes[axisOf(attention, inner)].size;
}

/** The stores of the result, and those that are made once for each row. */
export function splitStatistics({ stores }: Attention): [results: Store[], statistics: Store[]] {
  const isStatistic = ({ value }: Store): boolean => nodesOf([value]).some(({ kind }) => kind === 'reduce');
  return [stores.filter((store) => !isStatistic(store)), stores.filter(isStatistic)];
}

export function accessOf(element: Expression): Access | undefined {
  if (element.kind === 'convert') return accessOf(element.operand);
  return element.kind === 'load' ? element.access : undefined;
}
