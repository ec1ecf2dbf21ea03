// Rewrites of problems whose targets have small elements, for every schedule.
import { bitsOf } from '@tsdnn/core';
import { type Access, inWords, perWordOf } from '../problem/access.js';
import { apply, type Expression, encoded, load, placed, unpacked } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import { type MapProblem, type Problem, sizeOf, sourcesOf } from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import type { TemporaryFactory } from './split.js';

/** Problems that do the same, if the simplified `problem` needs or is faster with them. */
export function splitNarrowStores(problem: Problem, temporary: TemporaryFactory): Problem[] | undefined {
  const inWholeWords = problem.family === 'map' ? storeWords(problem) : undefined;
  return inWholeWords ? [inWholeWords] : unpackNibbles(problem, temporary);
}

/** A map whose innermost run fills just one word, as in packed weights, makes whole words instead. */
function storeWords({ axes, stores }: MapProblem): Problem | undefined {
  const [{ value, target }] = stores;
  const [rank, last] = [axes.length, axes.length - 1];
  const perWord = perWordOf(target.dtype);
  const words = stores.length === 1 && perWord > 1 && axes[last].size === perWord && inWords(target, last);
  if (!words || value.type === 'bool') return undefined;
  const sources = sourcesOf({ family: 'map', axes, stores });
  if (sources.some(({ buffer }) => buffer === target.buffer)) return undefined;
  const mapOf = (word: Expression): Problem => ({
    family: 'map',
    axes: axes.with(last, { size: 1, role: 'kept' }),
    stores: [{ value: word, target: words }],
  });

  const isCopy = value.kind === 'load' && target.isRaw && perWordOf(value.access.dtype) === perWord;
  const copied = isCopy && inWords(value.access, last);
  if (copied) return mapOf(load(copied));
  // Such a source would have to be gathered.
  if (bitsOf(target.dtype) > 4 && sources.some(({ address }) => address.coefficients[last] === 1)) return undefined;
  const fields = Array.from({ length: perWord }, (_, field) => {
    const rewriter = Rewriter.into(rank, identityIndices(rank).with(last, linear(rank, {}, field)));
    return placed(encoded(rewriter.expression(value), target.dtype), field, bitsOf(target.dtype));
  });
  return mapOf(fields.reduce((word, field) => apply('add', [word, field])));
}

/** Two points may share a byte of a 4-bit target. So they store into a copy with a byte each, which a map then packs. */
function unpackNibbles(problem: Problem, temporary: TemporaryFactory): Problem[] | undefined {
  const at = problem.stores.findIndex(({ target }) => bitsOf(target.dtype) === 4);
  if (at < 0) return undefined;
  const { value, target } = problem.stores[at];
  const { byteLength } = target.buffer;
  const { buffer } = temporary('u8', [extent.multiply(byteLength, 2)]);
  const sequence = { address: linear(1, { 0: 1 }), bounds: [], lookups: [], isRaw: true } as const;
  const bytes: Access = { ...sequence, buffer: target.buffer, dtype: 'u8' };
  // Any type of 16 bits gives a pair of the copy's bytes.
  const pairs: Access = { ...sequence, buffer, dtype: 'bf16' };
  const respace = (from: Access, fromStep: number, to: Access, toStep: number): Problem => {
    const [low, high] = [0, 1].map((field) => placed(unpacked(load(from), field * fromStep, 'u4'), field * toStep, 4));
    const stores = [{ value: apply('add', [low, high]), target: to }];
    return { family: 'map', axes: [{ size: byteLength, role: 'kept' }], stores };
  };

  const store = {
    value: encoded(value, target.dtype),
    target: { ...target, buffer, dtype: 'u8', isRaw: true } as const,
  };
  const written = [...problem.axes.keys()].filter((axis) => target.address.coefficients[axis] !== 0);
  const coversAll = target.bounds.length === 0 && extent.same(sizeOf(problem, written), buffer.byteLength);
  return [
    ...(coversAll ? [] : [respace(bytes, 1, pairs, 2)]),
    { ...problem, stores: problem.stores.with(at, store) },
    respace(pairs, 2, bytes, 1),
  ];
}
