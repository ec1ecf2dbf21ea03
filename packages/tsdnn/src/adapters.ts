// The table of engines. A new adapter is one entry here.
import type { DeviceInfo, Engine } from '@tsdnn/core';
import { type CpuEngineOptions, listCpuDevices, openCpuEngine } from '@tsdnn/cpu';
import { listCudaDevices, openCudaEngine } from '@tsdnn/cuda';
import { listOclDevices, openOclEngine } from '@tsdnn/ocl';
import { backends, listSyclDevices, openSyclEngine } from '@tsdnn/sycl';
import { listWasmDevices, openWasmEngine } from '@tsdnn/wasm';
import { listWebGpuDevices, openWebGpuEngine } from '@tsdnn/webgpu';
import { listZeDevices, openZeEngine } from '@tsdnn/ze';

/** For `cpu`, and `threads` for `wasm` too. The others check and then ignore them, so one call serves any engine. */
export type EngineOptions = Pick<CpuEngineOptions, 'threads' | 'maxIsa'>;

export interface Adapter {
  readonly name: string;
  /** Whether it is written for the host's processor. `auto` takes any other adapter only for a real GPU. */
  readonly isHost: boolean;
  /** Whether it only gives another adapter's devices again, so that `auto` passes over it. */
  readonly isLayer?: boolean;
  /** Empty if the machine lacks the addon or the driver. */
  listDevices(): readonly DeviceInfo[] | Promise<readonly DeviceInfo[]>;
  open(index: number, options: EngineOptions): Promise<Engine>;
}

/** Where two adapters would both do, `auto` prefers the earlier. */
export const ADAPTERS: readonly Adapter[] = [
  {
    name: 'cpu',
    isHost: true,
    listDevices: listCpuDevices,
    open: (index, options) => openCpuEngine({ ...options, index }),
  },
  {
    name: 'wasm',
    isHost: true,
    listDevices: listWasmDevices,
    open: (index, { threads }) => openWasmEngine({ index, threads }),
  },
  { name: 'cuda', isHost: false, listDevices: listCudaDevices, open: (index) => openCudaEngine({ index }) },
  { name: 'ocl', isHost: false, listDevices: listOclDevices, open: (index) => openOclEngine({ index }) },
  { name: 'ze', isHost: false, listDevices: listZeDevices, open: (index) => openZeEngine({ index }) },
  { name: 'webgpu', isHost: false, listDevices: listWebGpuDevices, open: (index) => openWebGpuEngine({ index }) },
  ...backends.map((backend) => ({
    name: `sycl:${backend}`,
    isHost: false,
    isLayer: true,
    listDevices: () => listSyclDevices(backend),
    open: (index: number) => openSyclEngine({ backend, index }),
  })),
  // Its devices are those of the three above.
  { name: 'sycl', isHost: false, isLayer: true, listDevices: () => [], open: (index) => openSyclEngine({ index }) },
];
