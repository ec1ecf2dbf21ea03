// Joins a contraction on a CPU with the kernel whose windows read its result, such as a depthwise convolution or pooling.
// A thread takes a band of rows and some channels through both, so a large tensor between them never leaves its cache.
// The rows that two bands share are computed for each.
import type { Access } from '../problem/access.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, compose, type Linear, linear } from '../problem/linear.js';
import { axesWith, type ContractProblem, type Problem, sourcesOf, spaceOf, varyingAxes } from '../problem/problem.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { findUnsplit, findUsers, soleUsers } from '../program/users.js';
import { type Cut, cutsAt, inBlock } from './blocks.js';
import { chooseWindowBlock, type WindowLink, writtenSizes } from './window-blocks.js';

/** For a whole program in which each tensor is written once. */
export function fuseWindows(program: ProgramBuilder): void {
  const { capabilities } = program.engine;
  if (capabilities.schedule !== 'vector') return;
  const [usersOf, unsplit] = [findUsers(program), findUnsplit(program)];
  const readerOf = (problem: Problem): Problem | undefined => {
    const [writer, reader] = soleUsers(problem.stores[0].target.buffer, usersOf, unsplit);
    return writer === problem ? reader : undefined;
  };
  const replacements = new Map<Problem, (() => void) | undefined>();
  for (const writer of unsplit) {
    if (writer.family !== 'contract' || replacements.has(writer)) continue;
    const reader = readerOf(writer);
    const link = reader && !replacements.has(reader) && linkOf(writer, reader);
    const next = reader && readerOf(reader);
    const isFollowed = next?.family === 'contract' || (next?.family === 'reduce' && next.balancesRows === true);
    const block = link && chooseWindowBlock(link, isFollowed, capabilities);
    if (block) replacements.set(writer, undefined).set(reader, () => addStages(program, link, block));
  }
  program.replace(replacements);
}

/** How the reader's windows lie over the writer's axes, if they are windows of a picture whose channels come last. */
function linkOf(writer: ContractProblem, reader: Problem): WindowLink | undefined {
  const [{ target }] = writer.stores;
  const [read, ...again] = sourcesOf(reader).filter(({ buffer }) => buffer === target.buffer);
  const isPlain = (problem: Problem): boolean =>
    extent.areConcrete(spaceOf(problem)) && sourcesOf(problem).every(({ lookups }) => lookups.length === 0);
  const isWindowed =
    reader.family === 'contract' ? read === reader.left : reader.family === 'reduce' && !reader.balancesRows;
  if (!isWindowed || again.length > 0 || read.dtype !== target.dtype || read.lacking !== undefined) return undefined;
  if (![writer, reader].every(isPlain) || target.bounds.length > 0 || !writer.panels) return undefined;

  const stepOf = (axis: number): number => extent.typical(target.address.coefficients[axis]);
  const written = varyingAxes(writer, axesWith(writer, 'kept', 'row', 'column')).sort((a, b) => stepOf(b) - stepOf(a));
  const roles = written.map((axis) => writer.axes[axis].role);
  if (written.length < 3 || roles.includes('kept') || roles.at(-1) !== 'column') return undefined;
  const indices = indicesOf(writer, written, reader, read);
  const cut = indices?.map(({ coefficients }) =>
    reader.axes.findIndex(({ role }, axis) => role !== 'reduced' && coefficients[axis] !== 0),
  );
  return indices && cut && !cut.includes(-1) ? { writer, reader, written, indices, cut } : undefined;
}

/** The read as an index for each of the `written` axes, which stays inside that axis wherever the read's bounds hold. */
function indicesOf(
  writer: Problem,
  written: readonly number[],
  reader: Problem,
  { address, bounds }: Access,
): Linear[] | undefined {
  const target = writer.stores[0].target.address;
  const steps = written.map((axis) => extent.typical(target.coefficients[axis]));
  const space = spaceOf(reader);
  const moving = varyingAxes(reader, [...space.keys()]).filter((axis) => address.coefficients[axis] !== 0);
  const strideOf = (axis: number): number => extent.typical(address.coefficients[axis]);
  const agree = (first: Linear, second: Linear): boolean =>
    varyingAxes(reader, [...space.keys()]).every((axis) => first.coefficients[axis] === second.coefficients[axis]);
  if (moving.some((axis) => strideOf(axis) < 0)) return undefined;

  const indices = written.map((axis, at) => {
    const own = moving.filter((moved) => steps.findIndex((step) => strideOf(moved) % step === 0) === at);
    const position = linear(space.length, Object.fromEntries(own.map((moved) => [moved, strideOf(moved) / steps[at]])));
    const { size: limit } = writer.axes[axis];
    const bound = bounds.find((one) => one.limit === limit && agree(one.position, position));
    if (bound) return { ...position, offset: bound.position.offset };
    return alwaysHolds({ position, limit }, space) ? position : undefined;
  });
  if (!indices.every((index) => index !== undefined)) return undefined;
  const composed = compose({ offset: target.offset, coefficients: steps }, indices, space.length);
  return composed.offset === address.offset && agree(composed, address) ? indices : undefined;
}

/** `block` has the reader's size along each axis that is cut. */
function addStages(program: ProgramBuilder, link: WindowLink, block: readonly number[]): void {
  const { writer, reader, written, indices, cut } = link;
  const [{ target }] = writer.stores;
  const counts = cut.map((axis, at) => Math.ceil(extent.concrete(reader.axes[axis].size) / block[at]));
  const sizes = writtenSizes(link, block);
  program.addPipeline(counts, (position) => {
    const readerCuts = cutsAt(position, block, cut);
    const writerCuts = readerCuts.map(({ axis, start }, at): Cut => {
      const { offset, coefficients } = indices[at];
      const first: Extent = counts[at] > 1 ? extent.add(offset, extent.multiply(start, coefficients[axis])) : 0;
      return { axis: written[at], start: first, size: sizes[at] };
    });
    const { buffer, strides } = program.temporary(target.dtype, sizes);
    const writing = linear(writer.axes.length, Object.fromEntries(written.map((axis, at) => [axis, strides[at]])));
    const local = indices.map((index, at) => (counts[at] > 1 ? { ...index, offset: 0 } : index));
    const reading = compose({ offset: 0, coefficients: strides }, local, reader.axes.length);

    // Rows in the padding keep their bounds, so they are neither computed nor read.
    const first = inBlock(writer, writerCuts);
    const [store] = first.stores;
    program.add({ ...first, stores: [{ ...store, target: { ...store.target, buffer, address: writing } }] });
    program.add(
      inBlock(reader, readerCuts, (access) =>
        access.buffer === target.buffer ? { ...access, buffer, address: reading } : undefined,
      ),
    );
  });
}
