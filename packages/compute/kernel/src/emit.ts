// Brings in every emitter at once, so that `emit` and the kernel cache work without `importEmitter`.
import { emitOpenClC } from './emitters/opencl-c/index.js';
import { emitPtx } from './emitters/ptx/index.js';
import { emitSpirv } from './emitters/spirv/index.js';
import { emitters } from './emitters/table.js';
import { emitWasm } from './emitters/wasm/index.js';
import { emitWgsl } from './emitters/wgsl/index.js';
import { emitX64 } from './emitters/x64/index.js';

Object.assign(emitters, {
  x64: emitX64,
  wasm: emitWasm,
  'opencl-c': emitOpenClC,
  ptx: emitPtx,
  spirv: emitSpirv,
  wgsl: emitWgsl,
} satisfies typeof emitters);

export { emit } from './emitters/table.js';
