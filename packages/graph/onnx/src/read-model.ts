// From a model's files to its graph.
import type { Engine } from '@tsdnn/core';
import type { DataFiles } from './file/data-files.js';
import { decodeModel, type OnnxFile } from './file/decode.js';
import { DiskFile } from './file/disk-file.js';
import { narrowDoubles } from './file/doubles.js';
import { loadExternalData } from './file/external-data.js';
import { report, type Watch } from './file/progress.js';
import { skimModel } from './file/skim.js';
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

export async function readModel(files: DataFiles, options: ReadOptions, watch: Watch): Promise<ReadModel> {
  const file = await decode(files);
  refuseUnsupportedOps(files.model.name, file);
  if (options.narrowDoubles) await narrowDoubles(file);
  const externalBytes = await loadExternalData(file.tensors, files, options.engine.device.memoryBytes, watch);
  report(watch, { stage: 'compile', done: 0, total: 1 });
  return { ...(await importGraph(file)), externalBytes, isSequential: readsSequences(file) };
}

async function decode(files: DataFiles): Promise<OnnxFile> {
  const { name, contents } = files.model;
  if (!(contents instanceof DiskFile)) return decodeModel(name, contents);
  const { byteLength } = contents;
  const file = await decodeModel(name, await skimModel(files.modelSourceAt(0, byteLength), byteLength));
  for (const tensor of file.tensors) leaveInFile(tensor, (view) => files.modelSourceAt(view.byteOffset, view.length));
  return file;
}
