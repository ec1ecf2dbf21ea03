// Lists and opens the WebAssembly device.
import { createEngine, type DeviceInfo, type Engine, UnavailableError, type VectorCapabilities } from '@tsdnn/core';
import { WasmBackend } from './backend.js';
import { Crew } from './crew.js';
import { ALIGNMENT } from './heap.js';
import { EngineMemory, LAYOUT } from './memory.js';
import { hasRelaxedSimd, hasSimd, isX86 } from './runtime.js';
import { MAX_MEMORY_BYTES, readSettings, type Settings, type WasmEngineOptions } from './settings.js';
import { hasWorkers } from './spawn.js';

const VECTOR_BYTES = 16;
const MAX_KERNEL_BUFFERS = 256;
const MAX_GROUPS = 2 ** 31 - 1;

/** What a runtime's compiler leaves to kernels, of 16 and 32. */
const X86_VECTOR_REGISTERS = 15;
const ARM_VECTOR_REGISTERS = 28;

/** JavaScript cannot ask for these. Most cores of the last ten years have at least as much. */
const LEVEL1_BYTES = 32 * 2 ** 10;
const LEVEL2_BYTES = 512 * 2 ** 10;

/** The device, or nothing if the runtime lacks WebAssembly's SIMD or workers. */
export function listWasmDevices(): DeviceInfo[] {
  return hasSimd() && hasWorkers() ? [describeDevice(hasRelaxedSimd(), MAX_MEMORY_BYTES)] : [];
}

export async function openWasmEngine(options: WasmEngineOptions = {}): Promise<Engine> {
  if (!hasSimd()) throw new UnavailableError('the wasm engine needs WebAssembly with SIMD, which this runtime lacks');
  if (!hasWorkers()) throw new UnavailableError('the wasm engine needs workers, which this runtime lacks');
  const settings = readSettings(options);
  if (settings.index !== 0) throw new UnavailableError(`there is no device wasm:${settings.index}; expected wasm:0`);
  const memory = new EngineMemory(settings);
  const device = describeDevice(settings.relaxedSimd, memory.capacityBytes);
  const crew = await Crew.start(memory, settings.threads);
  return createEngine(new WasmBackend(device, describeCapabilities(settings, device), memory, crew));
}

function describeDevice(relaxedSimd: boolean, memoryBytes: number): DeviceInfo {
  const driver = relaxedSimd ? 'WebAssembly with relaxed SIMD' : 'WebAssembly with SIMD';
  return { engine: 'wasm:0', id: 'host', kind: 'cpu', name: 'WebAssembly', vendor: '', driver, memoryBytes };
}

function describeCapabilities(
  { threads, relaxedSimd, sharedMemory }: Settings,
  device: DeviceInfo,
): VectorCapabilities {
  const registers = isX86() ? X86_VECTOR_REGISTERS : ARM_VECTOR_REGISTERS;
  return {
    codeFormat: 'wasm',
    schedule: 'vector',
    features: ['f64', ...(relaxedSimd ? ['relaxed-simd'] : []), ...(sharedMemory ? ['shared-memory'] : [])],
    vectorBytes: VECTOR_BYTES,
    // Without a fused multiply-add, one holds the product.
    vectorRegisters: relaxedSimd ? registers : registers - 1,
    loadsComeFirst: true,
    computeUnits: threads,
    localMemoryBytes: LAYOUT.localMemoryBytes,
    alignment: ALIGNMENT,
    maxAllocationBytes: device.memoryBytes,
    maxKernelBuffers: MAX_KERNEL_BUFFERS,
    maxGroups: [MAX_GROUPS, MAX_GROUPS, MAX_GROUPS],
    slowCompilation: false,
    level1Bytes: LEVEL1_BYTES,
    level2Bytes: LEVEL2_BYTES,
  };
}
