// What an entry in a table of engines is, and the two entries that serve browsers as well as Node.
import type { DeviceInfo, Engine } from '@tsdnn/core';
import type { CpuEngineOptions } from '@tsdnn/cpu';
import { listWebGpuDevices, openWebGpuEngine } from '@tsdnn/webgpu';

/** `maxIsa` is for `cpu`, and `threads` for `wasm` too. The others check and then ignore them, so one call serves any engine. */
export interface EngineOptions extends Pick<CpuEngineOptions, 'threads' | 'maxIsa'> {
  /** On a GPU, times a few kernels for each matmul and convolution, and remembers the fastest. Default: `false`. */
  readonly tune?: boolean;
}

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

export const WASM: Adapter = {
  name: 'wasm',
  isHost: true,
  listDevices: async () => (await import('@tsdnn/wasm')).listWasmDevices(),
  open: async (index, { threads }) => (await import('@tsdnn/wasm')).openWasmEngine({ index, threads }),
};

export const WEBGPU: Adapter = {
  name: 'webgpu',
  isHost: false,
  listDevices: listWebGpuDevices,
  open: (index) => openWebGpuEngine({ index }),
};
