// From a model's files to its graph.
import type { Engine } from '@tsdnn/core';
import type { DataFiles } from './file/data-files.js';
import { decodeModel } from './file/decode.js';
import { narrowDoubles } from './file/doubles.js';
import { loadExternalData } from './file/external-data.js';
import { report, type Watch } from './file/progress.js';
import { leaveInFile } from './file/tensors.js';
import { type ImportedGraph, importGraph, readsSequences } from './import-graph.js';
import { refuseUnsupportedOps } from './ops/table.js';

export interface ReadModel extends ImportedGraph {
  readonly externalBytes: number;
  /** Whether its sizes are likely to change from run to run. */
  readonly isSequential: boolean;
}

export interface ReadOptions {
  readonly engine: Engine;
  /** Computes the model's doubles in f32. Without it, a model that has any is refused. */
  readonly narrowDoubles?: boolean;
}

export function readModel(files: DataFiles, options: ReadOptions, watch: Watch): Promise<ReadModel> {
  const { name } = files.model;
  return files.withModel(async (bytes, sourceOf) => {
    const file = await decodeModel(name, bytes);
    refuseUnsupportedOps(name, file);
    if (sourceOf) for (const tensor of file.tensors) leaveInFile(tensor, sourceOf);
    if (options.narrowDoubles) narrowDoubles(file);
    const externalBytes = await loadExternalData(file.tensors, files, options.engine.device.memoryBytes, watch);
    report(watch, { stage: 'compile', done: 0, total: 1 });
    return { ...(await importGraph(file)), externalBytes, isSequential: readsSequences(file) };
  });
}
