// What a user waits for in a new process, and the memory that it takes, against ONNX Runtime.
import { execFile } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { promisify } from 'node:util';
import { serialize } from 'node:v8';
import { summarize } from '@tsdnn/bench';
import { loadOnnx, openEngine } from 'tsdnn';
import type { Load, LoadRequest } from '../load-once.js';
import { makeInputs, parseModelChoice } from '../model-inputs.js';
import type { Column, Row } from '../results.js';
import { ScratchFolder } from '../scratch-folder.js';
import type { Settings } from '../settings.js';
import { DeclinedError } from '../side.js';
import type { Section } from './suite.js';
import { meanAtLeast, type Target } from './targets.js';

/** `first` has an empty cache on disk, and `later` the one that `first` left. */
const KINDS = ['first', 'later', 'peer'] as const;

type Kind = (typeof KINDS)[number];

interface LoadRow extends Row {
  readonly loads?: Readonly<Record<Kind, Load>>;
}

const MEASURES: readonly { readonly unit: string; readonly title: string; of(load: Load): number }[] = [
  { unit: 'ms', title: 'time', of: ({ milliseconds }) => milliseconds },
  { unit: 'net ms', title: 'time after the import', of: (load) => load.milliseconds - load.importMilliseconds },
  { unit: 'MiB', title: 'peak memory', of: ({ peakBytes }) => peakBytes / 2 ** 20 },
];

const COLUMNS = MEASURES.flatMap(({ unit, of }) =>
  KINDS.map((kind): Column => ({ title: `${kind} ${unit}`, value: ({ loads }: LoadRow) => loads && of(loads[kind]) })),
);

const TARGETS = MEASURES.flatMap(({ title, of }) =>
  (['first', 'later'] as const).map(
    (kind): Target =>
      meanAtLeast(1, `${title}, ${kind} load`, ({ loads }: LoadRow) => loads && of(loads.peer) / of(loads[kind])),
  ),
);

async function loadOnce(request: LoadRequest, cacheFolder: string): Promise<Load> {
  const [, main] = process.argv;
  const args = [...process.execArgv, join(dirname(main), `load-once${extname(main)}`), JSON.stringify(request)];
  const env = { ...process.env, TSDNN_CACHE_DIR: cacheFolder };
  const { stdout } = await promisify(execFile)(process.execPath, args, { env }).catch(({ stderr }) => {
    throw new DeclinedError(`${request.library}: ${/^\w*Error.*/m.exec(stderr)?.[0] ?? stderr}`);
  });
  return JSON.parse(stdout);
}

function medianOf(loads: readonly Load[]): Load {
  const median = (name: keyof Load): number => summarize(loads.map((load) => load[name])).median;
  return {
    milliseconds: median('milliseconds'),
    importMilliseconds: median('importMilliseconds'),
    peakBytes: median('peakBytes'),
  };
}

async function measureLoads(text: string, folder: string, settings: Settings): Promise<LoadRow> {
  const { path, inputs } = parseModelChoice(text);
  const { engine, threads, maxIsa } = settings;
  const request = { path, engine, threads, maxIsa, inputFile: join(folder, 'inputs') };
  {
    await using own = await openEngine(engine, { threads, maxIsa });
    await using model = await loadOnnx(path, { engine: own });
    writeFileSync(request.inputFile, serialize(makeInputs(model.inputs, inputs)));
  }
  // This brings the model's files into the page cache for both sides.
  await loadOnce({ ...request, library: 'onnxruntime' }, folder);
  const rounds: Record<Kind, Load[]> = { first: [], later: [], peer: [] };
  for (let round = 0; round < settings.rounds; round++) {
    const cacheFolder = mkdtempSync(join(folder, 'cache-'));
    for (const kind of KINDS) {
      rounds[kind].push(
        await loadOnce({ ...request, library: kind === 'peer' ? 'onnxruntime' : 'tsdnn' }, cacheFolder),
      );
    }
  }
  return { loads: { first: medianOf(rounds.first), later: medianOf(rounds.later), peer: medianOf(rounds.peer) } };
}

/** Each model is `FILE.onnx[:INPUT=SHAPE,…]`. */
export function loadSection(models: readonly string[]): Section {
  return {
    name: 'loads',
    peer: 'onnxruntime-node',
    columns: COLUMNS,
    targets: TARGETS,
    async race(results, settings): Promise<void> {
      using scratch = new ScratchFolder();
      for (const model of models) await results.add(basename(model), () => measureLoads(model, scratch.path, settings));
    },
  };
}
