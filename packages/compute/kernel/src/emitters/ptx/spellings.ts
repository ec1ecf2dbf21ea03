// The opcodes of a warp's cooperative instructions, which NVIDIA's OpenCL also takes, as inline assembly.
import type { BlockMove, CopyHints } from '../../ir/cooperative-operations.js';
import type { Fragment } from '../../ir/fragments.js';
import type { Value } from '../../ir/kernel-function.js';
import { PIECE_BYTES } from '../../ir/local-tiles.js';

/** One `mma.sync` has this many columns, in so many registers of the sums and of the right factor. */
export const WARP_PRODUCT = { columns: 8, sums: 4, right: 2 } as const;

export function spellWarpProduct(sums: Fragment, left: Fragment, right: Fragment): string {
  const types = [sums, left, right, sums].map(({ element }) => element).join('.');
  return `mma.sync.aligned.m16n${WARP_PRODUCT.columns}k${sums.unit.terms}.row.col.${types}`;
}

export function spellBlockMove(opcode: 'ldmatrix' | 'stmatrix', { count, transposes }: BlockMove): string {
  return `${opcode}.sync.aligned.m8n8.x${count}${transposes ? '.trans' : ''}.shared.b16`;
}

/** Takes a `copy`. Only whole pieces can pass by the first cache. */
export function spellCopy({ immediate: bytes, detail }: Value): string {
  return `cp.async.${bytes === PIECE_BYTES && !(detail as CopyHints).isRepeated ? 'cg' : 'ca'}.shared.global`;
}
