// From a model's bytes to an executable: by way of its graph, or of what an earlier process left in the cache on disk.
import type { Engine } from '@tsdnn/core';
import { type CompileOptions, type Executable, Graph, type TensorInfo } from '@tsdnn/graph';
import { type GraphOrigin, type GraphOutline, planCacheFor } from '@tsdnn/graph/lowering';
import type { ValueCache } from '@tsdnn/primitives/lowering';
import type { DataFiles } from './file/data-files.js';
import { report, type Watch } from './file/progress.js';
import type { ReadModel, ReadOptions } from './read-model.js';

const SUMMARY = 'summary';

export interface CompiledModel {
  readonly executable: Executable;
  /** With the shapes that the file states. */
  readonly outputs: readonly TensorInfo[];
}

/** What a load found out, which spares a later one the decoding of the file. */
interface Summary extends Pick<CompiledModel, 'outputs'> {
  readonly outline: GraphOutline;
  readonly varyingSizes: boolean;
  /** Of the external files, by location. */
  readonly stamps: DataFiles['stamps'];
  readonly externalBytes: number;
}

type Options = CompileOptions & Watch & ReadOptions;

export async function compileModel(files: DataFiles, options: Options): Promise<CompiledModel> {
  const { engine, fuse, varyingSizes, fpmath, narrowDoubles } = options;
  const { stamp } = files.model;
  const scope = [stamp, fuse, varyingSizes, fpmath, narrowDoubles].map(String).join(' ');
  const cache = stamp === undefined ? undefined : planCacheFor(engine, import.meta.url)?.within(scope);
  const summary = await cache?.read<Summary>(SUMMARY);
  const isCurrent = summary && (await reopen(files, summary, engine));
  return isCurrent ? restore(files, summary, cache, options) : compile(files, cache, options);
}

/** The decoder and the importers are most of this package, and a model that starts from its summary needs neither. */
async function readModel(files: DataFiles, options: ReadOptions, watch: Watch): Promise<ReadModel> {
  return (await import('./read-model.js')).readModel(files, options, watch);
}

/** Nothing unless all files that were opened can be told from other versions. */
function originOf(files: DataFiles, cache: ValueCache | undefined): GraphOrigin | undefined {
  const stamps = [...files.stamps.values()];
  if (!cache || stamps.includes(undefined)) return undefined;
  return {
    cache: cache.within(stamps.join()),
    locate: (contents) => files.locate(contents),
    open: (range) => files.contentsAt(range),
  };
}

async function compile(files: DataFiles, cache: ValueCache | undefined, options: Options): Promise<CompiledModel> {
  const { engine, fuse, fpmath } = options;
  const { graph, outputs, externalBytes, isSequential } = await readModel(files, options, options);
  const varyingSizes = options.varyingSizes ?? isSequential;
  const { stamps } = files;
  const canResume = [...stamps.keys()].every((at) => files.isOpen(at));
  const keep = (outline: GraphOutline): void =>
    void cache?.write(SUMMARY, { outline, outputs, varyingSizes, stamps, externalBytes } satisfies Summary);
  const origin = originOf(files, cache);
  const keeper = origin && { ...origin, keep: canResume ? keep : undefined };
  return { executable: await graph.compile(engine, { fuse, varyingSizes, fpmath }, keeper), outputs };
}

/** Whether the external files are still those of the summary, and fit the device. */
async function reopen(files: DataFiles, { stamps, externalBytes }: Summary, { device }: Engine): Promise<boolean> {
  for (const [location, stamp] of stamps) {
    await files.with(location, true);
    if (files.stamps.get(location) !== stamp) return false;
  }
  return externalBytes <= device.memoryBytes;
}

async function restore(
  files: DataFiles,
  { outline, outputs, varyingSizes, externalBytes }: Summary,
  cache: ValueCache | undefined,
  options: Options,
): Promise<CompiledModel> {
  const { engine, fuse, fpmath } = options;
  if (externalBytes > 0) report(options, { stage: 'weights', done: externalBytes, total: externalBytes });
  report(options, { stage: 'compile', done: 0, total: 1 });
  const build = async (): Promise<Graph> => (await readModel(files, options, {})).graph;
  const origin = originOf(files, cache) as GraphOrigin;
  return { executable: await Graph.restore(engine, { fuse, varyingSizes, fpmath }, origin, outline, build), outputs };
}
