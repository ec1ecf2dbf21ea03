// From a model's files to its graph.
import type { Engine } from '@tsdnn/core';
import { paced } from '@tsdnn/primitives/lowering';
import type { DataFiles } from './file/data-files.js';
import { decodeModel } from './file/decode.js';
import { loadExternalData } from './file/external-data.js';
import { report, type Watch } from './file/progress.js';
import { type ImportedGraph, importGraph, readsSequences } from './import-graph.js';
import { refuseUnsupportedOps } from './ops/table.js';

export interface ReadModel extends ImportedGraph {
  readonly externalBytes: number;
  /** Whether its sizes are likely to change from run to run. */
  readonly isSequential: boolean;
}

export async function readModel(files: DataFiles, { device }: Engine, watch: Watch): Promise<ReadModel> {
  const { name, bytes } = files.model;
  const file = await paced(() => decodeModel(name, bytes));
  refuseUnsupportedOps(name, file);
  const externalBytes = await loadExternalData(file.tensors, files, device.memoryBytes, watch);
  report(watch, { stage: 'compile', done: 0, total: 1 });
  return { ...(await importGraph(file)), externalBytes, isSequential: readsSequences(file) };
}
