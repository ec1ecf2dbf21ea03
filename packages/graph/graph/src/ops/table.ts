// Every op by its kind, and the types that the builder derives from the records.
import { CONTRACTION_OPS } from './contractions.js';
import { ELEMENTWISE_OPS } from './elementwise.js';
import { INDEXING_OPS } from './indexing.js';
import { QUANTIZATION_OPS } from './quantization.js';
import { RESIZE_OPS } from './resize.js';
import { STATISTICS_OPS } from './statistics.js';
import { VIEW_OPS } from './views.js';

export const OPS = {
  ...ELEMENTWISE_OPS,
  ...VIEW_OPS,
  ...INDEXING_OPS,
  ...CONTRACTION_OPS,
  ...STATISTICS_OPS,
  ...RESIZE_OPS,
  ...QUANTIZATION_OPS,
};

export type OpKind = keyof typeof OPS;

export type AttributesOf<Kind extends OpKind> = Readonly<Partial<Parameters<(typeof OPS)[Kind]['lower']>[1]>>;

/** `Item`, or a list of them for an op that gives a list. */
export type ResultOf<Kind extends OpKind, Item> =
  ReturnType<(typeof OPS)[Kind]['lower']> extends unknown[] ? Item[] : Item;

export const opKinds = Object.keys(OPS) as readonly OpKind[];
