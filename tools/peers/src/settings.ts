// The options that all races take, and the programs that they start.
import { fileURLToPath } from 'node:url';
import type { CompileOptions } from 'tsdnn';
import type { RaceSettings } from './race.js';
import type { Program } from './side.js';

export const INSTRUCTION_SETS = ['avx2', 'avx512'] as const;

/** ONNX Runtime's execution providers. */
export const PROVIDERS = ['cpu', 'webgpu', 'wasm'] as const;

export function onnxRuntimePackage({ provider }: Settings): string {
  return provider === 'wasm' ? 'onnxruntime-web' : 'onnxruntime-node';
}

export interface Settings extends RaceSettings {
  /** tsdnn's engine. */
  readonly engine: string;
  readonly threads: number;
  readonly maxIsa?: (typeof INSTRUCTION_SETS)[number];
  /** Whether tsdnn tunes its kernels by measurement. */
  readonly tune?: boolean;
  /** Of tsdnn's models. */
  readonly fpmath?: CompileOptions['fpmath'];
  readonly provider?: (typeof PROVIDERS)[number];
  /** Keeps the problems whose options and descriptor match. */
  readonly filter?: RegExp;
  readonly json?: boolean;
}

export type NodeSideKind = 'tsdnn-primitive' | 'tsdnn-graph' | 'tsdnn-model' | 'tsdnn-checked' | 'onnxruntime';

/** This same program again, as one side. */
export function nodeProgram(kind: NodeSideKind, settings: Settings): Program {
  return {
    name: kind === 'onnxruntime' ? kind : 'tsdnn',
    command: process.execPath,
    args: [...process.execArgv, process.argv[1], 'serve', kind, JSON.stringify(settings)],
  };
}

/** A file in `drivers`, which lies beside both `src` and `dist`. */
export function driverPath(name: string): string {
  return fileURLToPath(new URL(`../drivers/${name}`, import.meta.url));
}
