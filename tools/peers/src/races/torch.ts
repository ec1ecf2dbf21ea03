// The race against PyTorch in strict f32. drivers/pytorch.py reads the descriptions that are written here.
import type { Problem } from '@tsdnn/bench';
import { race } from '../race.js';
import { RATE_COLUMNS, Results, type Row, TIME_COLUMNS } from '../results.js';
import { driverPath, nodeProgram, type Settings } from '../settings.js';
import { DeclinedError, type Program, Side } from '../side.js';
import type { ModelRequest } from '../sides/model-server.js';
import { ONEDNN_ISA_NAMES } from './onednn.js';
import { plainLayout, racePrimitives, readCases } from './primitives.js';

const IMAGE_SHAPE = [3, 224, 224];

export interface TorchSettings extends Settings {
  readonly python: string;
  readonly device: string;
  /** An ONNX export of torchvision's resnet50, and the name of its input. */
  readonly resnet50?: string;
  readonly input: string;
  readonly batch: readonly number[];
}

export async function raceTorch(args: readonly string[], settings: TorchSettings): Promise<number> {
  const cases = readCases(args);
  const { resnet50: path, device } = settings;
  if (cases.length === 0 && !path) throw new Error('expected --resnet50 FILE, or benchdnn arguments after --');
  const results = new Results(`PyTorch on ${device}`, [...TIME_COLUMNS, ...RATE_COLUMNS], settings);
  if (cases.length > 0) {
    await racePrimitives(cases, { program: torchProgram(settings), describe: describeForTorch }, settings, results);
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

export function torchProgram({ python, device, threads, maxIsa }: TorchSettings): Program {
  // PyTorch's CPU work is shared among its own kernels, oneDNN and MKL, and each has its own cap.
  const env = maxIsa && {
    ATEN_CPU_CAPABILITY: maxIsa,
    MKL_ENABLE_INSTRUCTIONS: maxIsa.toUpperCase(),
    ONEDNN_MAX_CPU_ISA: ONEDNN_ISA_NAMES[maxIsa],
  };
  return { name: 'PyTorch', command: python, args: [driverPath('pytorch.py'), device, String(threads)], env };
}

export function describeForTorch(driver: string, { tensors, parameters, postOps }: Problem): string {
  if (postOps.length > 0) throw new DeclinedError('PyTorch: its driver takes no post-ops');
  const layouts = Object.entries(tensors).map(([name, options]) => [name, plainLayout(options)]);
  return JSON.stringify({ kind: driver, ...Object.fromEntries(layouts), ...parameters });
}

async function raceResnet(path: string, shape: number[], graph: boolean, settings: TorchSettings): Promise<Row> {
  await using ours = new Side(nodeProgram('tsdnn-model', settings));
  await using peer = new Side(torchProgram(settings));
  await ours.load(JSON.stringify({ path, inputs: [{ name: settings.input, shape }] } satisfies ModelRequest));
  const implementation = await peer.load(JSON.stringify({ kind: 'resnet50', shape, graph }));
  const [ourTime, peerTime] = await race([ours, peer], settings);
  return { ours: { milliseconds: ourTime }, peer: { milliseconds: peerTime, implementation } };
}
