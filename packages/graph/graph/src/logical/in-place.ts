// Which inputs and outputs of a partition may be the same bytes. Slots count the inputs, and then the outputs.
import type { MemoryDescriptor } from '@tsdnn/core';
import {
  type Access,
  accessesOf,
  type Entry,
  type Layout,
  type ProgramBuilder,
  sourcesOf,
} from '@tsdnn/primitives/lowering';
import { sameCoordinates, sameLayout } from '../nodes/coordinates.js';
import { isView, type Node } from '../nodes/node.js';
import { layoutOfView } from '../passes/choose-layouts.js';
import type { LogicalTensor } from './tensor.js';

/** The input whose bytes are already the output's, if the output is only another description of them. */
export function viewedSlot(output: Node, descriptor: MemoryDescriptor): number | undefined {
  const views: Node[] = [];
  let source = output;
  for (; isView(source); source = source.inputs[0]) views.push(source);
  if (source.op.kind !== 'input') return undefined;
  const viewed = views.reduceRight(
    (layout: Layout | undefined, view) => layout && layoutOfView(view, layout),
    source.op.descriptor,
  );
  return viewed && sameLayout(viewed, descriptor) ? source.op.slot : undefined;
}

function slotOf({ buffer }: Pick<Access, 'buffer'>): number {
  return buffer.kind === 'argument' ? buffer.slot : -1;
}

/** Whether the kernel reads each element of the input only at the point that then writes it. */
function worksInPlace({ work }: Entry, input: number, output: number): boolean {
  if (work.family !== 'map' || work.stores.length !== 1) return false;
  const [{ target }] = work.stores;
  const isAtTarget = ({ address, lookups }: Access): boolean =>
    lookups.length === 0 && sameCoordinates([address], [target.address]);
  return slotOf(target) === output && sourcesOf(work).every((source) => slotOf(source) !== input || isAtTarget(source));
}

/** Pairs in which no slot comes twice. `viewedSlots` is by output. */
export function findInPlaceSlots(
  { entries, engine }: ProgramBuilder,
  descriptors: readonly MemoryDescriptor[],
  inputs: readonly LogicalTensor[],
  viewedSlots: readonly (number | undefined)[],
): [input: number, output: number][] {
  const [lastReads, firstWrites] = [new Map<number, number>(), new Map<number, number>()];
  entries.forEach(({ work }, at) => {
    const { sources, targets } = accessesOf(work);
    for (const source of sources) lastReads.set(slotOf(source), at);
    for (const target of targets) firstWrites.set(slotOf(target), firstWrites.get(slotOf(target)) ?? at);
  });
  const free = new Set([...inputs.keys()].filter((slot) => inputs[slot].property === 'variable'));
  const isOnlyViews = !viewedSlots.includes(undefined);
  return viewedSlots.flatMap((viewed, at): [number, number][] => {
    const output = inputs.length + at;
    const written = firstWrites.get(output) ?? -1;
    const fits = (slot: number): boolean => {
      const read = lastReads.get(slot) ?? -1;
      if (isOnlyViews && slot === viewed) return true;
      if (read > written || !descriptors[slot].equals(descriptors[output])) return false;
      return read < written || (!engine.capabilities.separateBuffers && worksInPlace(entries[read], slot, output));
    };
    const input = written < 0 ? undefined : [...free].find(fits);
    return input !== undefined && free.delete(input) ? [[input, output]] : [];
  });
}
