// The PTX emitter: a kernel's header, parameters and memory, around its instructions.
import type { Capabilities, KernelCode } from '@tsdnn/core';
import { COOPERATIVE_FEATURES } from '../../ir/cooperative-operations.js';
import { bufferName, type KernelFunction } from '../../ir/kernel-function.js';
import { SWIZZLE_ALIGNMENT } from '../../ir/local-tiles.js';
import { isPure, OPTIONAL_FEATURES } from '../../ir/operations.js';
import { scalarName, signatureOf } from '../gpu/signature.js';
import { baseRegister } from './accesses.js';
import { Assembly } from './assembly.js';
import { emitBlock } from './blocks.js';
import { emitEarlyStart, tensorMapName } from './copies.js';

/** Drivers take any older PTX and compile it for their own GPU, so a kernel asks for the least that has its features. */
const TARGETS = [
  { feature: COOPERATIVE_FEATURES.bulkCopies, version: '8.4', target: 'sm_90a' },
  { feature: COOPERATIVE_FEATURES.earlyStarts, version: '7.8', target: 'sm_90' },
  { feature: OPTIONAL_FEATURES.specialFloats, version: '7.0', target: 'sm_80' },
];
const OLDEST_TARGET = { version: '6.0', target: 'sm_60' };

const TENSOR_MAP_BYTES = 128;

/** All local buffers lie in this one array. Under CUDA the launch gives its size, since a declared one ends at 48 KiB. */
const LOCAL_MEMORY = 'local_memory';

/** For an OpenCL engine, the kernel has that format's parameters: each buffer is followed by its offset in bytes. */
export function emitPtx(kernel: KernelFunction, capabilities: Capabilities): KernelCode {
  const { features } = capabilities;
  const isOpenCl = capabilities.codeFormat === 'opencl-c';
  const { version, target } = TARGETS.find(({ feature }) => features.includes(feature)) ?? OLDEST_TARGET;
  const startsEarly = features.includes(COOPERATIVE_FEATURES.earlyStarts);
  const signature = { ...signatureOf(kernel, capabilities), ...(startsEarly && { startsEarly }) };
  const parameters = [
    ...kernel.buffers
      .map(bufferName)
      .flatMap((name) => (isOpenCl ? [`.u64 .ptr .global .align 1 ${name}`, `.s64 ${name}_offset`] : `.u64 ${name}`)),
    ...Array.from({ length: signature.scalars }, (_, position) => `.s64 ${scalarName(position)}`),
    ...(signature.tensorMaps ?? []).map(
      (_, position) => `.align 64 .b8 ${tensorMapName(position)}[${TENSOR_MAP_BYTES}]`,
    ),
  ];
  const assembly = new Assembly(kernel);
  emitBases(assembly, kernel, isOpenCl);
  const placesWait = kernel.body.some(({ operation }) => operation === 'awaitEarlierLaunches');
  // The arithmetic at a kernel's start overlaps the launch before it.
  const firstAccess = kernel.body.findIndex(({ operation }) => !isPure(operation));
  emitBlock(assembly, kernel.body.slice(0, firstAccess));
  if (startsEarly && !placesWait) emitEarlyStart(assembly);
  emitBlock(assembly, kernel.body.slice(firstAccess));
  const localArray = `.shared .align ${SWIZZLE_ALIGNMENT} .b8 ${LOCAL_MEMORY}`;
  const hasLocals = kernel.locals.length > 0;
  const lines = [
    `.version ${version}`,
    `.target ${target}`,
    '.address_size 64',
    ...(hasLocals && !isOpenCl ? [`.extern ${localArray}[];`] : []),
    `.visible .entry ${signature.name}(${parameters.map((parameter) => `\n    .param ${parameter}`).join(',')})`,
    `.reqntid ${signature.groupSize.join(', ')}`,
    assembly.residents ? `.minnctapersm ${assembly.residents} {` : '{',
    ...(hasLocals && isOpenCl ? [`  ${localArray}[${Math.max(signature.localMemoryBytes, 1)}];`] : []),
    ...assembly.finish(),
    '  ret;',
    '}\n',
  ];
  return { format: 'ptx', kernels: [signature], source: lines.join('\n') };
}

function emitBases(assembly: Assembly, { buffers, locals, signature }: KernelFunction, isOpenCl: boolean): void {
  for (const position of (signature.tensorMaps ?? []).keys()) {
    const name = tensorMapName(position);
    assembly.append('.reg .u64', `%${name}`);
    assembly.append('cvta.param.u64', `%${name}`, assembly.compute('s64', 'mov.u64', name));
  }
  for (const buffer of buffers) {
    const read = (suffix = ''): string => assembly.compute('s64', 'ld.param.u64', `[${bufferName(buffer)}${suffix}]`);
    const pointer = read();
    assembly.append('.reg .u64', baseRegister(buffer));
    if (isOpenCl) assembly.append('add.s64', baseRegister(buffer), pointer, read('_offset'));
    else assembly.append('cvta.to.global.u64', baseRegister(buffer), pointer);
  }
  for (const buffer of locals) {
    assembly.append('.reg .u32', baseRegister(buffer));
    assembly.append('mov.u32', baseRegister(buffer), `${LOCAL_MEMORY}+${buffer.byteOffset}`);
  }
}
