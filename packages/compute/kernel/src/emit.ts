// Turns a kernel into the code that an engine takes.
import type { Capabilities, CodeFormat, KernelCode } from '@tsdnn/core';
import { startDump } from './dump.js';
import { emitOpenClC } from './emitters/opencl-c/index.js';
import { emitPtx, PTX_BINARIES } from './emitters/ptx/index.js';
import { emitSpirv } from './emitters/spirv/index.js';
import { emitWasm } from './emitters/wasm/index.js';
import { emitWgsl } from './emitters/wgsl/index.js';
import { emitX64 } from './emitters/x64/index.js';
import type { KernelFunction } from './ir/kernel-function.js';

type Emitter = (kernel: KernelFunction, capabilities: Capabilities) => KernelCode;

const EMITTERS: Readonly<Record<CodeFormat, Emitter>> = {
  x64: emitX64,
  wasm: emitWasm,
  'opencl-c': emitOpenClC,
  ptx: emitPtx,
  spirv: emitSpirv,
  wgsl: emitWgsl,
  ir: (kernel) => ({ format: 'ir', kernels: [kernel.signature], functions: [kernel] }),
};

export function emit(kernel: KernelFunction, capabilities: Capabilities): KernelCode {
  const finishDump = startDump(kernel);
  const isBinary = capabilities.features.includes(PTX_BINARIES);
  const code = EMITTERS[isBinary ? 'ptx' : capabilities.codeFormat](kernel, capabilities);
  finishDump?.(code);
  if (!isBinary || code.format !== 'ptx') return code;
  return { format: 'binary', kernels: code.kernels, bytes: new TextEncoder().encode(code.source) };
}
