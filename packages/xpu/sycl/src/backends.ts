// The native adapters that the SYCL model runs on.
import type { DeviceInfo, Engine } from '@tsdnn/core';
import { listCudaDevices, openCudaEngine } from '@tsdnn/cuda';
import { listOclDevices, openOclEngine } from '@tsdnn/ocl';
import { listZeDevices, openZeEngine } from '@tsdnn/ze';

/** A driver's own objects, under the names that its adapter gives them, such as `device` and `context`. */
export type NativeHandles = Engine['native'];

interface Adapter {
  listDevices(): readonly DeviceInfo[];
  open(options: { readonly index?: number; readonly native?: NativeHandles }): Promise<Engine>;
}

/** A GPU's own interface comes before OpenCL, which reaches the same device less directly. */
export const backends = ['ze', 'cuda', 'ocl'] as const;

export type BackendName = (typeof backends)[number];

export const ADAPTERS: Readonly<Record<BackendName, Adapter>> = {
  ze: { listDevices: listZeDevices, open: openZeEngine },
  cuda: { listDevices: listCudaDevices, open: openCudaEngine },
  ocl: { listDevices: listOclDevices, open: openOclEngine },
};
