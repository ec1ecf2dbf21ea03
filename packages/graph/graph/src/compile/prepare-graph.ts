// What is done to a graph once, before any shape is known.
import type { Engine } from '@tsdnn/core';
import { paced } from '@tsdnn/primitives/lowering';
import { type GraphDescription, removeDeadOps } from '../description.js';
import { foldConstants } from './fold-constants.js';
import { mergeSiblings } from './merge-siblings.js';
import { markDenseWeights } from './paired-weights.js';
import type { Settings } from './pipeline.js';

export async function prepareGraph(
  engine: Engine,
  graph: GraphDescription,
  { fuse, cache }: Settings,
): Promise<GraphDescription> {
  const folded = await foldConstants(engine, await paced(() => removeDeadOps(graph)), cache);
  const merged = fuse ? await paced(() => mergeSiblings(folded)) : folded;
  const prepared = merged === folded ? folded : await foldConstants(engine, merged, cache?.within('merged'));
  if (fuse) await markDenseWeights(engine.capabilities, prepared.constants.values());
  return prepared;
}
