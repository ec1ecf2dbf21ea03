// OpenCL kernels on any backend that takes the same device binary, as Level Zero does.
import {
  checkArrayLength,
  describeValue,
  InvalidArgumentError,
  type Kernel,
  type KernelCode,
  UnavailableError,
  UnimplementedError,
} from '@tsdnn/core';
import { type Device, getDevices } from './devices.js';
import { openBackend, type SyclEngine } from './engine.js';

/** Far more than a real program has. */
const MAX_KERNELS = 4096;

function isSameDevice(a: Pick<Device, 'id' | 'name'>, b: Pick<Device, 'id' | 'name'>): boolean {
  // Not every driver has a UUID, and two devices of one model take the same binaries.
  return a.id.replaceAll('-', '') === b.id.replaceAll('-', '') || a.name === b.name;
}

function checkTakesOpenClBinaries({ device }: SyclEngine): void {
  if (device.backend !== 'cuda') return;
  throw new UnimplementedError(
    'sycl:cuda cannot run OpenCL kernels, whose calling convention differs; load PTX instead',
  );
}

/** Loads on `engine` the binary of kernels that an OpenCL engine built, from one source, for the same device. */
export async function convertKernels(engine: SyclEngine, kernels: readonly Kernel[]): Promise<Kernel[]> {
  checkTakesOpenClBinaries(engine);
  for (const [at, kernel] of checkArrayLength('kernels', kernels, 1, MAX_KERNELS).entries()) {
    if (!kernel?.engine?.codeFormats.includes('opencl-c') || !isSameDevice(kernel.engine.device, engine.device)) {
      const found = kernel?.engine ? `one for ${kernel.engine.device.engine}` : describeValue(kernel);
      throw new InvalidArgumentError(
        `kernels[${at}]`,
        `expected an OpenCL kernel for ${engine.device.name}, got ${found}`,
      );
    }
  }
  const signatures = kernels.map((kernel) => kernel.signature);
  return engine.load({ format: 'binary', bytes: await kernels[0].binary(), kernels: signatures });
}

/** Compiles OpenCL C with the OpenCL driver of the engine's device, and converts the result. */
export async function buildThroughOpenCl(engine: SyclEngine, code: KernelCode): Promise<Kernel[]> {
  checkTakesOpenClBinaries(engine);
  const twin = getDevices('ocl').find((device) => isSameDevice(device, engine.device));
  if (!twin) throw new UnavailableError(`OpenCL C needs an OpenCL driver for ${engine.device.name}, and there is none`);
  await using compiler = await openBackend('ocl', { index: twin.index });
  return await convertKernels(engine, await compiler.load(code));
}
