// Whole models against ONNX Runtime: their speed in f32 and int8, and their loads.
import { join } from 'node:path';
import { CHECK_COLUMNS, raceOnnxModels } from '../races/onnx.js';
import { TIME_COLUMNS } from '../results.js';
import { loadSection } from './loads.js';
import type { Section } from './suite.js';
import { lowestAtLeast, meanAtLeast, type Target } from './targets.js';

const MODELS = [
  'ppocr-rec.onnx:x=1x3x48x320',
  'blazeface.onnx',
  'silero-vad.onnx:input=1x576,state=2x1x128,sr=@16000',
  'resnet50.onnx',
  'mobilenet-v3.onnx',
  'minilm-l6.onnx:input_ids=1x128',
];

/** Each with the f32 model that it was made from. */
const QUANTIZED_MODELS = [
  ['resnet50-int8.onnx', 'resnet50.onnx'],
  ['minilm-int8.onnx:input_ids=1x128', 'minilm-l6.onnx'],
];

/** A run takes up to 20 ms, and a turn should hold several. */
const TURNS = { roundMs: 200 };

function section(name: string, targets: readonly Target[], race: Section['race']): Section {
  return {
    name,
    peer: 'onnxruntime-node',
    columns: [...TIME_COLUMNS, ...CHECK_COLUMNS],
    targets,
    overrides: TURNS,
    race,
  };
}

export function modelSections(folder: string): Section[] {
  const models = MODELS.map((model) => join(folder, model));
  return [
    section('models f32', [meanAtLeast(1.6), lowestAtLeast(1.1)], (results, settings) =>
      raceOnnxModels(models, settings, results),
    ),
    section('models int8', [lowestAtLeast(1.5)], async (results, settings) => {
      for (const [model, original] of QUANTIZED_MODELS) {
        await raceOnnxModels([join(folder, model)], { ...settings, original: join(folder, original) }, results);
      }
    }),
    loadSection(models),
  ];
}
