// The table of engines in Node. A new adapter is one entry here. Each is imported when it is first asked for, since
// all of them together would add a tenth to the time of a program that runs one small model.
import { listCpuDevices, openCpuEngine } from '@tsdnn/cpu';
import type { BackendName } from '@tsdnn/sycl';
import { type Adapter, WASM, WEBGPU } from './portable-adapters.js';

const SYCL_BACKENDS: readonly BackendName[] = ['ze', 'cuda', 'ocl'];

/** Where two adapters would both do, `auto` prefers the earlier. */
export const ADAPTERS: readonly Adapter[] = [
  {
    name: 'cpu',
    isHost: true,
    listDevices: listCpuDevices,
    open: (index, options) => openCpuEngine({ ...options, index }),
  },
  WASM,
  {
    name: 'cuda',
    isHost: false,
    listDevices: async () => (await import('@tsdnn/cuda')).listCudaDevices(),
    open: async (index) => (await import('@tsdnn/cuda')).openCudaEngine({ index }),
  },
  {
    name: 'ocl',
    isHost: false,
    listDevices: async () => (await import('@tsdnn/ocl')).listOclDevices(),
    open: async (index) => (await import('@tsdnn/ocl')).openOclEngine({ index }),
  },
  {
    name: 'ze',
    isHost: false,
    listDevices: async () => (await import('@tsdnn/ze')).listZeDevices(),
    open: async (index) => (await import('@tsdnn/ze')).openZeEngine({ index }),
  },
  WEBGPU,
  ...SYCL_BACKENDS.map((backend) => ({
    name: `sycl:${backend}`,
    isHost: false,
    isLayer: true,
    listDevices: async () => (await import('@tsdnn/sycl')).listSyclDevices(backend),
    open: async (index: number) => (await import('@tsdnn/sycl')).openSyclEngine({ backend, index }),
  })),
  {
    name: 'sycl',
    isHost: false,
    isLayer: true,
    // Its devices are those of the three above.
    listDevices: () => [],
    open: async (index) => (await import('@tsdnn/sycl')).openSyclEngine({ index }),
  },
];
