// The WGSL emitter: a kernel's arguments, memory and entry point, around the statements of the C-like printer.
import { type Capabilities, type KernelCode, wgslBindingsOf } from '@tsdnn/core';
import { bufferName, type KernelFunction } from '../../ir/kernel-function.js';
import { printStatements } from '../c-like/statements.js';
import { scalarName, signatureOf } from '../gpu/signature.js';
import { WgslDialect } from './dialect.js';
import { KernelMemory } from './memory.js';
import { ARGUMENTS, Prelude } from './prelude.js';

export function emitWgsl(kernel: KernelFunction, capabilities: Capabilities): KernelCode {
  const signature = signatureOf(kernel, capabilities);
  const prelude = new Prelude();
  const bindings = wgslBindingsOf(signature, capabilities.maxKernelBuffers);
  const memory = new KernelMemory(kernel, bindings, prelude, capabilities.features);
  const body = printStatements(kernel, new WgslDialect(kernel.indexBits === 32 ? 's32' : 's64', prelude, memory));
  const words = [
    'zero',
    ...kernel.buffers.map((buffer) => `${bufferName(buffer)}_offset`),
    ...Array.from({ length: signature.scalars }, (_, at) => [`${scalarName(at)}_low`, `${scalarName(at)}_high`]).flat(),
  ];
  const lines = [
    ...prelude.printDirectives(),
    `struct Arguments { ${words.map((word) => `${word}: u32`).join(', ')} }`,
    `@group(0) @binding(0) var<uniform> ${ARGUMENTS}: Arguments;`,
    ...memory.printDeclarations(),
    ...prelude.printFunctions(),
    `@compute @workgroup_size(${signature.groupSize.join(', ')})`,
    `fn ${signature.name}(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {`,
    ...memory.printStarts(),
    ...prelude.printConstants(),
    ...body,
    '}\n',
  ];
  return { format: 'wgsl', kernels: [signature], source: lines.join('\n') };
}
