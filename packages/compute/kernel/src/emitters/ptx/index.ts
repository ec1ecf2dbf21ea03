// The PTX emitter: a kernel's header, parameters and memory, around its instructions.
import { type Capabilities, InvalidArgumentError, type KernelCode } from '@tsdnn/core';
import { bufferName, type KernelFunction } from '../../ir/kernel-function.js';
import { OPTIONAL_FEATURES } from '../../ir/operations.js';
import { baseRegister } from './accesses.js';
import { scalarName } from './arithmetic.js';
import { Assembly } from './assembly.js';
import { emitBlock } from './blocks.js';

/** Drivers take any older PTX and compile it for their own GPU, so this asks for no more than Pascal and CUDA 9. */
const HEADER = ['.version 6.0', '.target sm_60', '.address_size 64'];
const AMPERE_HEADER = ['.version 7.0', '.target sm_80', '.address_size 64'];

/** Keeps a kernel's name clear of its parameters' names. */
const NAME_PREFIX = 'tsdnn_';

/** All local buffers lie in this one array. The launch gives its size, since a declared one ends at 48 KiB. */
const LOCAL_MEMORY = 'local_memory';

export function emitPtx(kernel: KernelFunction, capabilities: Capabilities): KernelCode {
  if (capabilities.schedule !== 'work-group') {
    throw new InvalidArgumentError('capabilities', `expected the work-group schedule, got ${capabilities.schedule}`);
  }
  const signature = { ...kernel.signature, name: NAME_PREFIX + kernel.signature.name };
  const parameters = [
    ...kernel.buffers.map((buffer) => `.u64 ${bufferName(buffer)}`),
    ...Array.from({ length: signature.scalars }, (_, position) => `.s64 ${scalarName(position)}`),
  ];
  const assembly = new Assembly(kernel);
  emitBases(assembly, kernel);
  emitBlock(assembly, kernel.body);
  const lines = [
    ...(capabilities.features.includes(OPTIONAL_FEATURES.specialFloats) ? AMPERE_HEADER : HEADER),
    ...(kernel.locals.length > 0 ? [`.extern .shared .align 64 .b8 ${LOCAL_MEMORY}[];`] : []),
    `.visible .entry ${signature.name}(${parameters.map((parameter) => `\n    .param ${parameter}`).join(',')})`,
    `.reqntid ${signature.groupSize.join(', ')} {`,
    ...assembly.finish(),
    '  ret;',
    '}\n',
  ];
  return { format: 'ptx', kernels: [signature], source: lines.join('\n') };
}

function emitBases(assembly: Assembly, { buffers, locals }: KernelFunction): void {
  for (const buffer of buffers) {
    const generic = assembly.compute('s64', 'ld.param.u64', `[${bufferName(buffer)}]`);
    assembly.append('.reg .u64', baseRegister(buffer));
    assembly.append('cvta.to.global.u64', baseRegister(buffer), generic);
  }
  for (const buffer of locals) {
    assembly.append('.reg .u32', baseRegister(buffer));
    assembly.append('mov.u32', baseRegister(buffer), `${LOCAL_MEMORY}+${buffer.byteOffset}`);
  }
}
