// Greedy non-maximum suppression. One thread takes a class of an image.
import type { Capabilities } from '@tsdnn/core';
import type { Generated, Value, ValueBuilder } from '@tsdnn/kernel';
import type { LaunchDetails } from '../../families/context.js';
import { RoutineContext } from '../../families/routine-context.js';
import * as extent from '../../problem/extent.js';
import type { Routine } from '../../problem/routine.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { scalarMicroseconds } from './accumulate.js';

export interface Candidates {
  /** [images, 4, boxes]: the lower ends along both axes, and then the upper ones. */
  readonly corners: View;
  /** s32 [images, classes, boxes]: the boxes from the best on, with a negative number for one that is left out. */
  readonly order: View;
  /** A scalar: a box goes if its intersection with a chosen one is more than this part of their union. */
  readonly overlap: View;
}

type Suppression = Routine<keyof Candidates, 'chosen'>;

/** The scalar steps of comparing a candidate with a few chosen boxes. */
const STEPS_PER_CANDIDATE = 32;

function intersectionOverUnion(builder: ValueBuilder, a: readonly Value[], b: readonly Value[]): Value {
  const areaOf = ([top, left, bottom, right]: readonly Value[]): Value =>
    builder.mul(builder.max(builder.sub(bottom, top), 0), builder.max(builder.sub(right, left), 0));
  const shared = areaOf(a.map((end, at) => (at < 2 ? builder.max(end, b[at]) : builder.min(end, b[at]))));
  return builder.div(shared, builder.sub(builder.add(areaOf(a), areaOf(b)), shared));
}

function generateSuppression(routine: Suppression, capabilities: Capabilities): Generated<LaunchDetails> {
  const [{ corners, order, overlap }, { chosen }] = [routine.sources, routine.targets];
  const context = new RoutineContext(routine, capabilities, 'suppress');
  const { builder } = context;
  const room = extent.concrete(chosen.shape[2]);
  context.forEachPoint(order.shape.slice(0, 2), (row) => {
    const cornersOf = (box: Value): Value[] =>
      [0, 1, 2, 3].map((at) =>
        context.element(corners, row[0], builder.constant('index', at), context.alongRow(box, corners)),
      );
    const count = builder.variable(builder.constant('s32', 0));
    builder.loop(0, context.extent(order.shape[2]), 1, (rank) => {
      const [box, taken] = [context.element(order, ...row, rank), builder.read(count)];
      builder.if(builder.and(builder.le(0, box), builder.lt(taken, room)), () => {
        const [own, limit] = [cornersOf(box), context.element(overlap)];
        const survives = builder.variable(builder.constant('s32', 1));
        builder.loop(0, context.clamp(taken, room), 1, (at) => {
          const ratio = intersectionOverUnion(builder, own, cornersOf(context.element(chosen, ...row, at)));
          builder.write(survives, builder.select(builder.lt(limit, ratio), 0, builder.read(survives)));
        });
        context.setElement(chosen, [...row, context.alongRow(taken, chosen)], box);
        builder.write(count, builder.add(taken, builder.read(survives)));
      });
    });
    builder.loop(context.clamp(builder.read(count), room), room, 1, (at) =>
      context.setElement(chosen, [...row, at], -1),
    );
  });
  return context.finish();
}

/** `chosen` is s32 [images, classes, most boxes]. Each row gets the boxes that survive, and then -1. */
export function lowerSuppression(program: ProgramBuilder, sources: Candidates, chosen: View): void {
  program.addRoutine({
    family: 'routine',
    sources,
    targets: { chosen },
    microseconds: scalarMicroseconds(sources.order, STEPS_PER_CANDIDATE),
    generate: generateSuppression,
  });
}
