// Finds out what the JavaScript runtime offers, by trying it.
import type { WebAssemblyApi } from './web-assembly.js';

declare const WebAssembly: WebAssemblyApi;

/** Browsers have no `process`, and a bundler's stand-in for it has no modules. */
export const nodeProcess: NodeJS.Process | undefined =
  typeof globalThis.process?.getBuiltinModule === 'function' ? process : undefined;

interface BrowserGlobals {
  readonly navigator?: { readonly hardwareConcurrency?: number };
  readonly crossOriginIsolated?: boolean;
}

const browser = globalThis as BrowserGlobals;

const SIMD_PREFIX = 0xfd;
const splatParameter = (number: number): number[] => [0x20, number, SIMD_PREFIX, 0x13];
const FIRST_LANE = [SIMD_PREFIX, 0x1f, 0];
const RELAXED_MULTIPLY_ADD = [SIMD_PREFIX, 0x85, 0x02];

/** A module that exports `f`, from three floats to one. */
function moduleOf(instructions: readonly number[]): Uint8Array {
  const body = [0, ...instructions, 0x0b];
  return Uint8Array.from([
    ...[0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0], // the header
    ...[1, 8, 1, 0x60, 3, 0x7d, 0x7d, 0x7d, 1, 0x7d], // (type (func (param f32 f32 f32) (result f32)))
    ...[3, 2, 1, 0], // one function of that type
    ...[7, 5, 1, 1, 0x66, 0, 0], // (export "f")
    ...[10, body.length + 2, 1, body.length, ...body],
  ]);
}

export function hasSimd(): boolean {
  return typeof WebAssembly === 'object' && WebAssembly.validate(moduleOf([...splatParameter(0), ...FIRST_LANE]));
}

/** Only if its multiply-add is fused, and takes its operands in the standard's order, which drafts did not. */
export function hasRelaxedSimd(): boolean {
  const bytes = moduleOf([...[0, 1, 2].flatMap(splatParameter), ...RELAXED_MULTIPLY_ADD, ...FIRST_LANE]);
  if (!WebAssembly.validate(bytes)) return false;
  const { f } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
  const small = 2 ** -15;
  return (f as (...operands: number[]) => number)(1 + small, 1 - small, -1) === -small * small;
}

export function hasSharedMemory(): boolean {
  return typeof SharedArrayBuffer === 'function' && browser.crossOriginIsolated !== false;
}

export function countProcessors(): number {
  return nodeProcess?.getBuiltinModule('node:os').availableParallelism() ?? browser.navigator?.hardwareConcurrency ?? 1;
}

/** Of infinity minus infinity, x86 makes a NaN with the sign bit set, and Arm one without. Browsers tell no more. */
export function isX86(): boolean {
  const floats = Float32Array.of(Infinity);
  floats[0] -= floats[0];
  return new Int32Array(floats.buffer)[0] < 0;
}
