// A stable merge sort of each row's positions. In a pass, every element finds its own place by bisecting the run that
// it merges with, so all work in parallel. Runs are cut to the length that is wanted, which makes a top-k cheap.
import type { Capabilities } from '@tsdnn/core';
import type { Generated, Value, ValueBuilder } from '@tsdnn/kernel';
import type { LaunchDetails } from '../../families/context.js';
import { RoutineContext } from '../../families/routine-context.js';
import * as extent from '../../problem/extent.js';
import type { Routine } from '../../problem/routine.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { scalarMicroseconds } from './accumulate.js';

/** The first pass makes runs of this length by comparing all their pairs, which saves four launches. */
const FIRST_RUN = 16;

/** Each run of `runs` holds the best positions among `span` keys, and each of `merged` among `nextSpan`. */
type Merge = Routine<'keys' | 'runs', 'merged'> & {
  readonly span: number;
  readonly nextSpan: number;
  readonly kept: number;
  readonly descending: boolean;
};

/** Whether `a` is less than `b`, where NaN is greater than all numbers. */
function isLess(builder: ValueBuilder, a: Value, b: Value): Value {
  const plain = builder.lt(a, b);
  return a.type === 'f32' ? builder.or(plain, builder.and(builder.eq(a, a), builder.ne(b, b))) : plain;
}

function generateMerge(routine: Merge, capabilities: Capabilities): Generated<LaunchDetails> {
  const [{ keys, runs }, { merged }, { span, nextSpan, kept, descending }] = [
    routine.sources,
    routine.targets,
    routine,
  ];
  const context = new RoutineContext(routine, capabilities, 'merge');
  const { builder } = context;
  const [width, nextWidth, fanIn] = [Math.min(span, kept), Math.min(nextSpan, kept), nextSpan / span];
  const length = extent.concrete(runs.shape[runs.shape.length - 1]);
  context.forEachPoint(runs.shape, (point) => {
    const [row, slot] = [point.slice(0, -1), point[point.length - 1]];
    const positionAt = (at: Value): Value =>
      span === 1 ? builder.convert(at, 's32') : context.element(runs, ...row, at);
    const keyAt = (at: Value): Value =>
      context.element(keys, ...row, context.alongRow(positionAt(builder.min(at, length - 1)), keys));
    const [own, run] = [keyAt(slot), builder.div(slot, width)];
    const precedes = (at: Value): Value => {
      const [a, b] = descending ? [own, keyAt(at)] : [keyAt(at), own];
      const winsTie = builder.and(builder.lt(at, slot), builder.not(isLess(builder, b, a)));
      return builder.and(builder.lt(at, length), builder.or(isLess(builder, a, b), winsTie));
    };
    const nextRun = builder.div(run, fanIn);
    let rank = builder.rem(slot, width);
    for (let other = 1; other < fanIn; other++) {
      const start = builder.mul(
        builder.add(builder.mul(nextRun, fanIn), builder.rem(builder.add(run, other), fanIn)),
        width,
      );
      let before = builder.constant('index', 0);
      for (let step = 2 ** Math.floor(Math.log2(width)); step >= 1; step /= 2) {
        const next = builder.min(builder.add(before, step), width);
        before = builder.select(precedes(builder.add(start, builder.sub(next, 1))), next, before);
      }
      rank = builder.add(rank, before);
    }
    const place = builder.add(builder.mul(nextRun, nextWidth), rank);
    const isKept = builder.and(
      builder.lt(rank, nextWidth),
      builder.lt(place, context.extent(merged.shape[row.length])),
    );
    builder.if(isKept, () => context.setElement(merged, [...row, place], positionAt(slot)));
  });
  return context.finish();
}

/** Fills each row of the s32 `order` with the positions of the first keys in sorted order. Equal keys keep theirs. */
export function lowerSort(program: ProgramBuilder, keys: View, order: View, descending: boolean): void {
  const [length, kept] = [keys, order].map(({ shape }) => extent.concrete(shape[shape.length - 1]));
  // The first pass takes only the shape of its runs.
  for (let span = 1, runs = keys; runs !== order; ) {
    const nextSpan = span === 1 ? FIRST_RUN : 2 * span;
    const slots = Math.floor(length / nextSpan) * Math.min(nextSpan, kept) + Math.min(length % nextSpan, kept);
    const merged = nextSpan >= length ? order : program.temporary('s32', keys.shape.with(-1, slots));
    const routine: Merge = {
      family: 'routine',
      sources: { keys, runs },
      targets: { merged },
      ...{ span, nextSpan, kept, descending },
      microseconds: scalarMicroseconds(runs, FIRST_RUN),
      generate: generateMerge,
    };
    program.addRoutine(routine);
    [span, runs] = [nextSpan, merged];
  }
}
