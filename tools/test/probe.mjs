// Usage: node tools/test/probe.mjs BACKEND. Opens an engine, or prints why it cannot and fails.
import { openCpuEngine } from '@tsdnn/cpu';
import { openCudaEngine } from '@tsdnn/cuda';
import { openOclEngine } from '@tsdnn/ocl';
import { openWasmEngine } from '@tsdnn/wasm';
import { openWebGpuEngine } from '@tsdnn/webgpu';
import { openZeEngine } from '@tsdnn/ze';

const OPENERS = {
  cpu: openCpuEngine,
  cuda: openCudaEngine,
  wasm: openWasmEngine,
  ocl: openOclEngine,
  ze: openZeEngine,
  webgpu: openWebGpuEngine,
};

try {
  (await OPENERS[process.argv[2]]()).dispose();
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
