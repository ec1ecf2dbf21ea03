// Compiles WGSL into pipelines, on the browser's or Dawn's own threads.
import { BuildError, type KernelSignature, type WgslBindings, wgslBindingsOf } from '@tsdnn/core';
import { COMPUTE_STAGE } from './flags.js';

export interface GpuKernel {
  readonly signature: KernelSignature;
  readonly bindings: WgslBindings;
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
}

export async function compile(
  device: GPUDevice,
  source: string,
  signatures: readonly KernelSignature[],
): Promise<GpuKernel[]> {
  device.pushErrorScope('validation');
  const module = device.createShaderModule({ code: source });
  const kernels = signatures.map((signature) => createKernel(device, module, signature));
  const refusal = device.popErrorScope().catch(() => null);
  try {
    return await Promise.all(kernels);
  } catch (error) {
    const log = (await refusal)?.message ?? (error as Error).message;
    throw new BuildError(`WebGPU could not build ${signatures.map(({ name }) => name).join(', ')}`, log);
  }
}

async function createKernel(
  device: GPUDevice,
  module: GPUShaderModule,
  signature: KernelSignature,
): Promise<GpuKernel> {
  const bindings = wgslBindingsOf(signature, device.limits.maxStorageBuffersPerShaderStage);
  const types: GPUBufferBindingType[] = [
    'uniform',
    ...bindings.own.map((position) => (signature.buffers[position] === 'write' ? 'storage' : 'read-only-storage')),
  ];
  if (bindings.gathered.length > 0) types.push('read-only-storage');
  // An automatic layout would leave out the buffers that the kernel happens not to use.
  const layout = device.createBindGroupLayout({
    entries: types.map((type, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer: { type } })),
  });
  const pipeline = await device.createComputePipelineAsync({
    label: signature.name,
    layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
    compute: { module, entryPoint: signature.name },
  });
  return { signature, bindings, pipeline, layout };
}
