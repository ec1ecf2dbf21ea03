// The sections of the GPU suite that ONNX Runtime checks: models from host to host on WebGPU, and cold loads.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { CHECK_COLUMNS, measureFirstRun, raceOnnxModels, referenceOutputs } from '../races/onnx.js';
import { type Row, TIME_COLUMNS } from '../results.js';
import { nodeProgram, type Settings } from '../settings.js';
import { Side } from '../side.js';
import { type Section, type SuiteSettings, sampled } from '../suite/suite.js';
import { lowestAtLeast, meanAtLeast } from '../suite/targets.js';
import { errorOf } from './parts.js';

const WEBGPU_MODELS = [
  'resnet50.onnx',
  'resnet50.onnx:image=32x3x224x224',
  'minilm-l6.onnx:input_ids=1x128',
  'minilm-l6.onnx:input_ids=32x128',
  'mobilenet-v3.onnx',
  'blazeface.onnx',
];

const MOST_LOAD_MILLISECONDS = 3000;

/** By `fpmath`, the largest relative L2 error of an output that is right. */
const AGREEMENT = { strict: 1e-3, f16: 2e-2 } as const;

const LOADS = ['cuda', 'ocl', 'webgpu'].flatMap((engine) =>
  (['strict', 'f16'] as const).map((fpmath) => ({ name: `resnet50, ${engine}, ${fpmath}`, engine, fpmath })),
);

function chosen<Item>(items: readonly Item[], nameOf: (item: Item) => string, settings: SuiteSettings): Item[] {
  return sampled(
    items.filter((item) => settings.filter?.test(nameOf(item)) ?? true),
    settings,
  );
}

/** `models` is the folder of the ONNX files, and `scratch` one to write in. */
export function onnxRuntimeSections(models: string, scratch: string, engineFor: (own: string) => string): Section[] {
  const request = { path: join(models, 'resnet50.onnx'), inputs: [], outputFile: join(scratch, 'outputs') };
  const headroomOf = ({ ours }: Row): number | undefined =>
    ours?.firstRunMilliseconds && MOST_LOAD_MILLISECONDS / ours.firstRunMilliseconds;
  return [
    {
      name: 'webgpu models',
      peer: 'onnxruntime-node on webgpu',
      columns: [...TIME_COLUMNS, ...CHECK_COLUMNS],
      targets: [meanAtLeast(3)],
      overrides: { engine: engineFor('webgpu'), provider: 'webgpu' },
      race(results, settings): Promise<void> {
        const paths = chosen(WEBGPU_MODELS, String, settings).map((model) => join(models, model));
        return raceOnnxModels(paths, settings, results);
      },
    },
    {
      name: 'cold loads',
      peer: 'the clock',
      columns: CHECK_COLUMNS.filter(({ title }) => title.startsWith('our')),
      targets: [lowestAtLeast(1, `${MOST_LOAD_MILLISECONDS} ms over the time to a first result, lowest`, headroomOf)],
      async race(results, settings): Promise<void> {
        const loads = chosen(LOADS, ({ name }) => name, settings);
        if (loads.length === 0) return;
        const expected = await referenceOutputs(request, settings);
        for (const { name, engine, fpmath } of loads) {
          await results.add(name, async () => {
            await using side = coldSide({ ...settings, engine: engineFor(engine), fpmath, tune: false }, scratch);
            const ours = await measureFirstRun(side, request, expected);
            const error = errorOf(ours) ?? Infinity;
            return { ours, failure: error <= AGREEMENT[fpmath] ? undefined : `off by ${error.toExponential(2)}` };
          });
        }
      },
    },
  ];
}

/** The driver's own caches of compiled code are as empty as tsdnn's. */
function coldSide(settings: Settings, scratch: string): Side {
  const folder = mkdtempSync(join(scratch, 'cache-'));
  const caches = ['TSDNN_CACHE_DIR', 'CUDA_CACHE_PATH', '__GL_SHADER_DISK_CACHE_PATH', 'XDG_CACHE_HOME'];
  const env = Object.fromEntries(caches.map((name) => [name, mkdtempSync(join(folder, name))]));
  return new Side({ ...nodeProgram('tsdnn-model', settings), env });
}
