// The table of engines in Node. A new adapter is one entry here.
import { listCpuDevices, openCpuEngine } from '@tsdnn/cpu';
import { listCudaDevices, openCudaEngine } from '@tsdnn/cuda';
import { listOclDevices, openOclEngine } from '@tsdnn/ocl';
import { backends, listSyclDevices, openSyclEngine } from '@tsdnn/sycl';
import { listZeDevices, openZeEngine } from '@tsdnn/ze';
import { type Adapter, WASM, WEBGPU } from './portable-adapters.js';

/** Where two adapters would both do, `auto` prefers the earlier. */
export const ADAPTERS: readonly Adapter[] = [
  {
    name: 'cpu',
    isHost: true,
    listDevices: listCpuDevices,
    open: (index, options) => openCpuEngine({ ...options, index }),
  },
  WASM,
  { name: 'cuda', isHost: false, listDevices: listCudaDevices, open: (index) => openCudaEngine({ index }) },
  { name: 'ocl', isHost: false, listDevices: listOclDevices, open: (index) => openOclEngine({ index }) },
  { name: 'ze', isHost: false, listDevices: listZeDevices, open: (index) => openZeEngine({ index }) },
  WEBGPU,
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
