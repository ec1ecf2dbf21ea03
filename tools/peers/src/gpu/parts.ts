// The sections of the GPU suite that PyTorch takes part in: their engines, problems and targets.
import { join } from 'node:path';
import type { Measurement, Row } from '../results.js';
import { lowestAtLeast, meanAtLeast, type Target } from '../suite/targets.js';
import { attention, convolution, type GpuProblem, matmul, network, STREAMING_KINDS, streaming } from './problems.js';
import { ATTENTIONS, RESNET_LAYERS, SQUARE, STREAMS, TRANSFORMER_PRODUCTS } from './shapes.js';

export interface Part {
  readonly name: string;
  readonly engine: string;
  readonly problems: readonly GpuProblem[];
  readonly targets: readonly Target[];
}

const LARGE_BATCH = 32;

/** The least TFLOP/s of a square product. */
const RATES = [
  ['ocl', 'f32', 40],
  ['ocl', 'f16', 300],
  ['webgpu', 'f32', 25],
  ['webgpu', 'f16', 150],
] as const;

export function teraflopsOf({ operations, ours, failure }: Row): number | undefined {
  return operations && ours?.milliseconds && !failure ? operations / ours.milliseconds / 1e9 : undefined;
}

export function errorOf(side: Measurement | undefined): number | undefined {
  return side?.errors && Math.max(...Object.values(side.errors));
}

function errorRatioOf({ ours, peer }: Row): number | undefined {
  const [ourError, peerError] = [ours, peer].map(errorOf);
  return ourError && peerError && peerError / ourError;
}

function part(engine: string, name: string, problems: readonly GpuProblem[], ...targets: Target[]): Part {
  return { name: `${engine} ${name}`, engine, problems, targets };
}

/** `models` is the folder of the ONNX files. */
export function checkedParts(models: string | undefined): Part[] {
  const products = TRANSFORMER_PRODUCTS.map(([shape, origin]) => matmul('f16', shape, `(${origin})`));
  const layers = (isFused: boolean): GpuProblem[] =>
    RESNET_LAYERS.map((layer) => convolution(LARGE_BATCH, layer, isFused));
  const attentions = ATTENTIONS.map((row) => attention(...row));
  const streams = STREAMS.flatMap((row) => STREAMING_KINDS.map((kind) => streaming(kind, ...row)));
  const networks = (folder: string, batch: number, least: number): Part =>
    part(
      'cuda',
      `f16 models, batch ${batch}`,
      (['resnet50', 'minilm-l6'] as const).map((name) => network(name, join(folder, `${name}.onnx`), batch)),
      lowestAtLeast(least),
      lowestAtLeast(0.5, "the peer's error over ours, lowest", errorRatioOf),
    );
  return [
    part('cuda', 'matmul f16 and bf16', [matmul('f16', SQUARE), matmul('bf16', SQUARE)], lowestAtLeast(0.9)),
    part('cuda', 'matmul f32', [matmul('f32', SQUARE)], lowestAtLeast(0.85)),
    part('cuda', 'transformer shapes', products, meanAtLeast(0.9)),
    part('cuda', 'conv plain', layers(false), meanAtLeast(0.85)),
    part('cuda', 'conv with bias, add and relu', layers(true), meanAtLeast(1.3)),
    part('cuda', 'attention', attentions, meanAtLeast(0.75), lowestAtLeast(0)),
    ...['cuda', 'ocl'].map((engine) => part(engine, 'bandwidth', streams, lowestAtLeast(0.85))),
    ...(models ? [networks(models, 1, 1.3), networks(models, LARGE_BATCH, 1)] : []),
    ...RATES.map(([engine, dtype, least]) =>
      part(engine, `matmul ${dtype}`, [matmul(dtype, SQUARE)], lowestAtLeast(least, 'TFLOP/s', teraflopsOf)),
    ),
  ];
}
