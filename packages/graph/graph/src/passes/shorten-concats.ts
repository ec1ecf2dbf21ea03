// Gives concats fewer pieces, so that more of them are written in place.
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import { ownCoordinates, sameCoordinates } from '../nodes/coordinates.js';
import { concat } from '../nodes/create.js';
import { type Node, sameSizes } from '../nodes/node.js';
import type { Rule } from './rewrite.js';

/** How many of the pieces from `first` on are the slices, in order, of one whole tensor. 0 if they are not. */
function countSlices(pieces: readonly Node[], first: number, axis: number): number {
  const [whole] = pieces[first].inputs;
  let end: Extent = 0;
  for (let at = first; at < pieces.length; at++) {
    const { op, inputs, shape } = pieces[at];
    if (op.kind !== 'remap' || inputs[0] !== whole || !sameSizes(shape.with(axis, whole.shape[axis] ?? 0), whole.shape))
      break;
    const own = ownCoordinates(shape);
    if (!sameCoordinates(op.coordinates, own.with(axis, { ...own[axis], offset: end }))) break;
    end = extent.add(end, shape[axis]);
    if (extent.same(end, whole.shape[axis])) return at + 1 - first;
  }
  return 0;
}

/**
 * What a split took apart is put back whole. And a concat that starts with all the pieces of an earlier one, as where
 * features accumulate from layer to layer, starts with that one: all then grow in one buffer.
 */
export function shortenConcats(): Rule {
  /** By first piece: the last concat, with the pieces that it was given. */
  const latest = new Map<Node, { readonly pieces: readonly Node[]; readonly axis: number; readonly result: Node }>();
  return (node) => {
    if (node.op.kind !== 'concat') return undefined;
    const { axis } = node.op;
    const given = node.inputs;
    const earlier = latest.get(given[0]);
    const continues = earlier?.axis === axis && earlier.pieces.every((piece, at) => piece === given[at]);
    const pieces = continues ? [earlier.result] : [];
    for (let at = continues ? earlier.pieces.length : 0; at < given.length; ) {
      const count = countSlices(given, at, axis);
      pieces.push(count > 0 ? given[at].inputs[0] : given[at]);
      at += Math.max(1, count);
    }
    const result = pieces.length === given.length ? node : concat(pieces, axis);
    latest.set(given[0], { pieces: given, axis, result });
    return result;
  };
}
