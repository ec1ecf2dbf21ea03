// The race against PyTorch in strict f32. drivers/pytorch/strict.py reads the descriptions that are written here.
import type { Problem } from '@tsdnn/bench';
import { type DescriptorOptions, MemoryDescriptor, type Shape } from '@tsdnn/core';
import { ONEDNN_ISA_NAMES } from '../onednn/side.js';
import { race } from '../race.js';
import { RATE_COLUMNS, Results, type Row, TIME_COLUMNS } from '../results.js';
import { driverPath, nodeProgram, type Settings } from '../settings.js';
import { DeclinedError, type Program, Side } from '../side.js';
import type { ModelRequest } from '../sides/model-server.js';
import { racePrimitives, readCases } from './primitives.js';

const IMAGE_SHAPE = [3, 224, 224];

export interface PythonSettings {
  readonly python: string;
  readonly device: string;
}

export interface TorchSettings extends Settings, PythonSettings {
  /** An ONNX export of torchvision's resnet50, and the name of its input. */
  readonly resnet50?: string;
  readonly input: string;
  readonly batch: readonly number[];
}

export async function raceTorch(args: readonly string[], settings: TorchSettings): Promise<number> {
  const cases = readCases(args, settings.filter);
  const { resnet50: path, device } = settings;
  if (cases.length === 0 && !path) throw new Error('expected --resnet50 FILE, or benchdnn arguments after --');
  const results = new Results(`PyTorch on ${device}`, [...TIME_COLUMNS, ...RATE_COLUMNS], settings);
  if (cases.length > 0) {
    await using side = new Side(torchProgram(settings));
    await racePrimitives(cases, { side, load: (problem) => side.load(describeForTorch(problem)) }, settings, results);
  }
  if (path) {
    for (const batch of settings.batch) {
      for (const graph of device.startsWith('cuda') ? [false, true] : [false]) {
        const name = `resnet50, batch ${batch}, ${graph ? 'CUDA graph' : 'eager'}`;
        await results.add(name, () => raceResnet(path, [batch, ...IMAGE_SHAPE], graph, settings));
      }
    }
  }
  return results.close();
}

export function torchProgram({ python, device, threads, maxIsa }: Settings & PythonSettings): Program {
  // PyTorch's CPU work is shared among its own kernels, oneDNN and MKL, and each has its own cap.
  const env = maxIsa && {
    ATEN_CPU_CAPABILITY: maxIsa,
    MKL_ENABLE_INSTRUCTIONS: maxIsa.toUpperCase(),
    ONEDNN_MAX_CPU_ISA: ONEDNN_ISA_NAMES[maxIsa],
  };
  return { name: 'PyTorch', command: python, args: ['-B', driverPath('pytorch'), device, String(threads)], env };
}

/** Null strides mean `any`. */
function plainLayout(options: DescriptorOptions): { shape: Shape; strides: readonly number[] | null } {
  const { shape, strides, blocks, isAny, dtype, tag } = MemoryDescriptor.from(options);
  if (dtype === 'f32' && blocks.length === 0) return { shape, strides: isAny ? null : strides };
  throw new DeclinedError(`PyTorch: its driver takes f32 with any or a plain layout, not ${dtype} ${tag}`);
}

export function describeForTorch({ operation, tensors, parameters, attributes }: Problem): string {
  const kind = operation === 'convolution' ? 'conv' : operation;
  if (kind !== 'conv' && kind !== 'matmul') throw new DeclinedError(`PyTorch: its driver has no ${operation}`);
  if (Object.keys(attributes).length > 0)
    throw new DeclinedError('PyTorch: its driver takes no post-ops or attributes');
  const layouts = Object.entries(tensors).map(([name, options]) => [name, plainLayout(options)]);
  return JSON.stringify({ kind, ...Object.fromEntries(layouts), ...parameters });
}

async function raceResnet(path: string, shape: number[], graph: boolean, settings: TorchSettings): Promise<Row> {
  await using ours = new Side(nodeProgram('tsdnn-model', settings));
  await using peer = new Side(torchProgram(settings));
  await ours.load(JSON.stringify({ path, inputs: [{ name: settings.input, shape }] } satisfies ModelRequest));
  const implementation = await peer.load(JSON.stringify({ kind: 'resnet50', shape, graph }));
  const [ourTime, peerTime] = await race([ours, peer], settings);
  return { ours: { milliseconds: ourTime }, peer: { milliseconds: peerTime, implementation } };
}
