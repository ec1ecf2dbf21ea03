// The OpenCL C emitter: a kernel's signature and memory, around the statements of the C-like printer.
import type { Capabilities, KernelCode } from '@tsdnn/core';
import { bufferName, type GlobalBuffer, type KernelFunction, type LocalBuffer } from '../../ir/kernel-function.js';
import { printStatements } from '../c-like/statements.js';
import { requiredSubgroupSize } from '../gpu/intel-products.js';
import { scalarName, signatureOf, VECTOR_ALIGNMENT } from '../gpu/signature.js';
import { ELEMENT_NAMES, OpenClDialect, pointerType } from './dialect.js';

export function emitOpenClC(kernel: KernelFunction, capabilities: Capabilities): KernelCode {
  const signature = signatureOf(kernel, capabilities);
  const parameters = [
    ...kernel.buffers.map(printBufferParameters),
    ...Array.from({ length: signature.scalars }, (_, position) => `long ${scalarName(position)}`),
  ];
  const subgroupSize = requiredSubgroupSize(kernel);
  const dialect = new OpenClDialect(kernel.indexBits === 32 ? 's32' : 's64', subgroupSize !== undefined);
  const statements = printStatements(kernel, dialect);
  const lines = [
    // Only `fma` fuses: a `mul` and an `add` round twice, as on every other device.
    '#pragma OPENCL FP_CONTRACT OFF',
    ...dialect.helpers.definitions,
    `kernel __attribute__((reqd_work_group_size(${signature.groupSize.join(', ')})))`,
    ...(subgroupSize ? [`__attribute__((intel_reqd_sub_group_size(${subgroupSize})))`] : []),
    `void ${signature.name}(${parameters.map((parameter) => `\n    ${parameter}`).join(',') || 'void'}) {`,
    ...kernel.locals.map(printLocal),
    ...kernel.buffers.map(printPointer),
    ...statements,
    '}\n',
  ];
  return { format: 'opencl-c', kernels: [signature], source: lines.join('\n') };
}

/** `restrict` on the parameter itself is what lets NVIDIA load through its read-only cache. */
function printBufferParameters(buffer: GlobalBuffer): string {
  const name = bufferName(buffer);
  return `${buffer.writable ? 'global char*' : 'global const char* restrict'} ${name}_base, long ${name}_offset`;
}

function printPointer(buffer: GlobalBuffer): string {
  const name = bufferName(buffer);
  return `  ${pointerType(buffer)} const ${name} = (${pointerType(buffer)})(${name}_base + ${name}_offset);`;
}

function printLocal(buffer: LocalBuffer): string {
  // C has no empty arrays.
  const array = `${bufferName(buffer)}[${Math.max(buffer.length, 1)}]`;
  return `  local ${ELEMENT_NAMES[buffer.element]} ${array} __attribute__((aligned(${VECTOR_ALIGNMENT})));`;
}
