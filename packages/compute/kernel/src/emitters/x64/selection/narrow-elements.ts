// The instructions that move elements of 8 and 16 bits between memory and lanes of 32.
import type { ElementType } from '../../../ir/operations.js';
import type { Opcode } from '../../machine/machine-function.js';
import { AVX2, AVX512, LANES } from '../opcodes.js';

export interface NarrowElement {
  /** From elements that lie side by side to one in each lane. The masked forms need AVX-512. */
  readonly widen: Opcode;
  readonly maskedWiden: Opcode;
  /** The reverse, into memory. */
  readonly store: Opcode;
  readonly maskedStore: Opcode;
  /** These leave elements side by side: one in all places, one in one place, and eight. */
  readonly broadcast: Opcode;
  readonly insert: Opcode;
  readonly storeOne: Opcode;
  readonly loadEight: Opcode;
  readonly storeEight: Opcode;
}

const BYTES = {
  store: AVX512.storeBytes,
  maskedStore: AVX512.maskedStoreBytes,
  broadcast: LANES.broadcastByte,
  insert: LANES.insertByte,
  storeOne: LANES.storeByte,
  loadEight: AVX2.load64,
  storeEight: AVX2.store64,
};

const WORDS = {
  store: AVX512.storeWords,
  maskedStore: AVX512.maskedStoreWords,
  broadcast: LANES.broadcastWord,
  insert: LANES.insertWord,
  storeOne: LANES.storeWord,
  loadEight: AVX2.load128,
  storeEight: AVX2.store128,
};

export const NARROW_ELEMENTS: Readonly<Partial<Record<ElementType, NarrowElement>>> = {
  s8: { ...BYTES, widen: LANES.fromSignedBytes, maskedWiden: AVX512.maskedFromSignedBytes },
  u8: { ...BYTES, widen: LANES.fromUnsignedBytes, maskedWiden: AVX512.maskedFromUnsignedBytes },
  u16: { ...WORDS, widen: LANES.fromWords, maskedWiden: AVX512.maskedFromWords },
  f16: {
    ...WORDS,
    widen: LANES.fromHalves,
    maskedWiden: AVX512.maskedFromHalves,
    store: LANES.storeHalves,
    maskedStore: AVX512.maskedStoreHalves,
  },
};
