// Concatenates constants on the host, where that only moves runs of bytes. Large ones are joined while they are read.
import { arrayTypeOf, bitsOf, type Shape } from '@tsdnn/core';
import { constantNode, isLarge, largeConstantNode } from '../nodes/create.js';
import type { Constant, ConstantSource, Node } from '../nodes/node.js';

/** A piece's elements as rows, which lie side by side with those of the other pieces. */
interface Part extends Pick<Constant, 'bytes' | 'source'> {
  readonly rowBytes: number;
}

/** `parts` hold whole rows, and `target` gets them all. */
function interleave(target: Uint8Array, parts: readonly Part[]): void {
  const stride = parts.reduce((sum, { rowBytes }) => sum + rowBytes, 0);
  let column = 0;
  for (const { bytes, rowBytes } of parts) {
    const rows = bytes as Uint8Array;
    for (let from = 0, to = column; to < target.length; from += rowBytes, to += stride) {
      target.set(rows.subarray(from, from + rowBytes), to);
    }
    column += rowBytes;
  }
}

/** Each layer's parts would otherwise take new pages, and keep them until a collection. */
let spareScratch: WeakRef<Uint8Array> | undefined;

function takeScratch(byteLength: number): Uint8Array {
  const spare = spareScratch?.deref();
  spareScratch = undefined;
  return spare && spare.length >= byteLength ? spare : new Uint8Array(byteLength);
}

export class JoinedSource implements ConstantSource {
  constructor(readonly parts: readonly Part[]) {}

  async read(target: Uint8Array, offset: number): Promise<void> {
    const stride = this.parts.reduce((sum, { rowBytes }) => sum + rowBytes, 0);
    const [first, end] = [Math.floor(offset / stride), Math.ceil((offset + target.length) / stride)];
    const byteLength = (end - first) * stride;
    const scratch = takeScratch(byteLength);
    let used = 0;
    const reading = this.parts.map(async ({ bytes, source, rowBytes }): Promise<Part> => {
      const length = (end - first) * rowBytes;
      used += length;
      const rows = bytes?.subarray(first * rowBytes, end * rowBytes) ?? scratch.subarray(used - length, used);
      await source?.read(rows, first * rowBytes);
      return { bytes: rows, rowBytes };
    });
    const whole = byteLength === target.length ? target : new Uint8Array(byteLength);
    interleave(whole, await Promise.all(reading));
    spareScratch = new WeakRef(scratch);
    if (whole !== target) target.set(whole.subarray(offset % stride, (offset % stride) + target.length));
  }
}

/** Nothing unless all pieces are plain constants of whole bytes. They agree on every axis but `axis`. */
export function joinConstants(pieces: readonly Node[], axis: number): Node | undefined {
  const { dtype, shape: pieceShape } = pieces[0];
  const rows = (pieceShape as Shape).slice(0, axis).reduce((count, size) => count * size, 1);
  const parts = pieces.flatMap(({ op }): Part | [] => {
    if (op.kind !== 'constant' || op.constant.byteLength === 0) return [];
    const { bytes, source, byteLength } = op.constant;
    return { bytes, source, rowBytes: byteLength / rows };
  });
  if (parts.length < pieces.length || bitsOf(dtype) < bitsOf('u8')) return undefined;
  const size = pieces.reduce((sum, { shape }) => sum + (shape.at(axis) as number), 0);
  const shape = pieceShape.with(axis, size) as Shape;
  if (isLarge(dtype, shape)) return largeConstantNode({ dtype, shape, contents: new JoinedSource(parts) });
  const bytes = new Uint8Array(rows * parts.reduce((sum, { rowBytes }) => sum + rowBytes, 0));
  interleave(bytes, parts);
  return constantNode(dtype, shape, new (arrayTypeOf(dtype))(bytes.buffer), true);
}
