// Which emitter serves an engine. They are most of this package, so a program may import only the one that it needs.
import { type Capabilities, type CodeFormat, type KernelCode, PTX_BINARIES, UnavailableError } from '@tsdnn/core';
import { startDump } from '../dump.js';
import type { KernelFunction } from '../ir/kernel-function.js';

type Emitter = (kernel: KernelFunction, capabilities: Capabilities) => KernelCode;

const IMPORTS: Readonly<Record<Exclude<CodeFormat, 'ir'>, () => Promise<Emitter>>> = {
  x64: async () => (await import('./x64/index.js')).emitX64,
  wasm: async () => (await import('./wasm/index.js')).emitWasm,
  'opencl-c': async () => (await import('./opencl-c/index.js')).emitOpenClC,
  ptx: async () => (await import('./ptx/index.js')).emitPtx,
  spirv: async () => (await import('./spirv/index.js')).emitSpirv,
  wgsl: async () => (await import('./wgsl/index.js')).emitWgsl,
};

/** Those that have been imported. */
export const emitters: Partial<Record<CodeFormat, Emitter>> = {
  ir: (kernel) => ({ format: 'ir', kernels: [kernel.signature], functions: [kernel] }),
};

function formatOf({ features, codeFormat }: Capabilities): CodeFormat {
  return features.includes(PTX_BINARIES) ? 'ptx' : codeFormat;
}

/** With `@tsdnn/kernel/lean` alone, this comes before a kernel cache is used. */
export async function importEmitter(capabilities: Capabilities): Promise<void> {
  const format = formatOf(capabilities);
  if (format !== 'ir') emitters[format] ??= await IMPORTS[format]();
}

/** Turns a kernel into the code that an engine takes. */
export function emit(kernel: KernelFunction, capabilities: Capabilities): KernelCode {
  const format = formatOf(capabilities);
  const emitter = emitters[format];
  if (!emitter) throw new UnavailableError(`the emitter of ${format} is not imported; await importEmitter first`);
  const finishDump = startDump(kernel);
  const code = emitter(kernel, capabilities);
  finishDump?.(code);
  if (code.format !== 'ptx' || !capabilities.features.includes(PTX_BINARIES)) return code;
  return { format: 'binary', kernels: code.kernels, bytes: new TextEncoder().encode(code.source) };
}
