// Maps: neighbouring threads take neighbouring vectors of the target.
import { bitsOf, type WorkGroupCapabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import * as extent from '../../../problem/extent.js';
import { type MapProblem, sourcesOf } from '../../../problem/problem.js';
import { costOf, typicalSize } from '../../analysis.js';
import type { LaunchDetails } from '../../context.js';
import { wideVectorAlong } from '../contiguity.js';
import { BYTES_PER_THREAD, busyThreads, floorPowerOfTwo, usualGroup } from '../device.js';
import { FlatAxes } from '../flat-axes.js';
import { GroupContext, storeAll } from '../group-context.js';

/** A thread repeats no more instructions than this. Longer expressions hide the latency by themselves. */
const REPEATED_COST = 512;

export function generateMap(problem: MapProblem, capabilities: WorkGroupCapabilities): Generated<LaunchDetails> {
  const { axes, stores } = problem;
  const perThread = typicalSize(problem, [...axes.keys()]) / busyThreads(capabilities);
  const vector = wideVectorAlong(problem, axes.length - 1, stores[0].target, capabilities, perThread);
  const places = new FlatAxes(problem, [...axes.keys()], { [vector.axis]: vector.lanes });
  // A load that waits for its index is in flight only half of the time.
  const bytes = BYTES_PER_THREAD * (sourcesOf(problem).some(({ lookups }) => lookups.length > 0) ? 2 : 1);
  const turns = floorPowerOfTwo(
    Math.min(
      (8 * bytes) / (vector.lanes * bitsOf(stores[0].target.dtype)),
      REPEATED_COST / (vector.lanes * costOf(stores.map((store) => store.value))),
      extent.typical(places.count) / busyThreads(capabilities),
    ),
  );
  const context = new GroupContext(problem, capabilities, 'map', usualGroup(capabilities));
  const { builder, thread, threads } = context;
  context.forEachGroup(places.blocks(threads * turns), (group) => {
    const points = Array.from({ length: turns }, (_, turn) =>
      context.pointAt([places.locate(context, group, threads * turns, builder.add(thread, turn * threads))], vector),
    );
    storeAll(points, stores);
  });
  return context.finish();
}
