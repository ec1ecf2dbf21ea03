// Checks finished code against what a device can load.
import { checkArrayLength, checkChoice, checkInteger, checkIntegers, checkObject, describeValue } from '../checks.js';
import type { Capabilities } from '../contracts/device.js';
import type { Defines, KernelCode, KernelSignature } from '../contracts/kernel.js';
import { InvalidArgumentError } from '../errors.js';
import type { Backend } from './backend.js';
import { describeParameters } from './parameters.js';
import { checkTensorMaps } from './tensor-maps.js';

/** Far above what a model needs, and low enough to refuse a runaway generator at once. */
const MAX_KERNELS = 65_536;
const MAX_SCALARS = 256;

const IDENTIFIER = /^[A-Za-z_]\w{0,254}$/;

/** The formats whose kernels may have ordinary parameters. */
const FORMATS_WITH_PARAMETERS: readonly KernelCode['format'][] = ['opencl-c', 'spirv', 'ptx', 'binary'];

/** A line break, or what would join the next line to this one. */
const LEAVES_ITS_LINE = /[\r\n\0]|\/\*|(\\|\?\?\/)\s*$/;

export function formatsOf({ capabilities, otherFormats = [] }: Backend): KernelCode['format'][] {
  const { codeFormat } = capabilities;
  return [codeFormat, ...otherFormats, ...(codeFormat === 'ir' ? [] : ['binary' as const])];
}

/** Returns the code as the backend takes it, with frozen copies of its signatures, which later checks rely on. */
export function checkKernelCode(given: KernelCode, backend: Backend): KernelCode {
  checkChoice('code.format', checkObject('code', given).format, formatsOf(backend));
  const signatures = checkArrayLength('code.kernels', given.kernels, 0, MAX_KERNELS);
  const lastEntryOffset = checkBody(given);
  const code = translate(given, backend);
  const kernels = Array.from(signatures, (signature, index) =>
    checkSignature(`code.kernels[${index}]`, signature, code.format, backend.capabilities, lastEntryOffset),
  );
  return { ...code, kernels };
}

function translate(code: KernelCode, { binaryOf, capabilities: { codeFormat } }: Backend): KernelCode {
  const { kernels } = code;
  if (code.format === 'opencl-c' && code.defines !== undefined) {
    return { format: 'opencl-c', source: printDefines(code.defines) + code.source, kernels };
  }
  if (code.format !== 'binary' || binaryOf || codeFormat === 'ir') return code;
  return codeFormat === 'opencl-c' || codeFormat === 'ptx' || codeFormat === 'wgsl'
    ? { format: codeFormat, source: new TextDecoder().decode(code.bytes), kernels }
    : { format: codeFormat, bytes: code.bytes, kernels };
}

/** The compiler's log still counts lines from the start of the source. */
function printDefines(defines: Defines): string {
  const lines = Object.entries(checkObject('code.defines', defines)).map(([name, value]) => {
    checkIdentifier('code.defines', name);
    const isCode = typeof value === 'string' && !LEAVES_ITS_LINE.test(value);
    if (isCode || typeof value === 'bigint' || Number.isFinite(value)) return `#define ${name} ${value}\n`;
    const problem = `expected a finite number or one line of code, got ${describeValue(value)}`;
    throw new InvalidArgumentError(`code.defines.${name}`, problem);
  });
  return `${lines.join('')}#line 1\n`;
}

function checkIdentifier(argument: string, name: string): string {
  if (typeof name === 'string' && IDENTIFIER.test(name)) return name;
  throw new InvalidArgumentError(argument, `expected an identifier, got ${describeValue(name)}`);
}

/** Returns the last offset at which a kernel can start. */
function checkBody(code: KernelCode): number {
  switch (code.format) {
    case 'x64':
    case 'wasm':
    case 'spirv':
    case 'binary':
      if (code.bytes instanceof Uint8Array && code.bytes.length > 0) return code.bytes.length - 1;
      throw new InvalidArgumentError('code.bytes', `expected a Uint8Array of code, got ${describeValue(code.bytes)}`);
    case 'opencl-c':
    case 'ptx':
    case 'wgsl':
      if (typeof code.source === 'string') return 0;
      throw new InvalidArgumentError('code.source', `expected a string, got ${describeValue(code.source)}`);
    case 'ir':
      checkArrayLength('code.functions', code.functions, code.kernels.length, code.kernels.length);
      return 0;
  }
}

function checkSignature(
  argument: string,
  signature: KernelSignature,
  format: KernelCode['format'],
  capabilities: Capabilities,
  lastEntryOffset: number,
): KernelSignature {
  const { name, groupSize, localMemoryBytes, entryOffset, tensorMaps } = checkObject(argument, signature);
  if (tensorMaps && (signature.parameters || !capabilities.features.includes('bulk-copies'))) {
    const problem = 'expected none, since they need the feature bulk-copies and a kernel without parameters';
    throw new InvalidArgumentError(`${argument}.tensorMaps`, problem);
  }
  if (signature.parameters !== undefined && !FORMATS_WITH_PARAMETERS.includes(format)) {
    throw new InvalidArgumentError(`${argument}.parameters`, `expected none, since ${format} kernels have one form`);
  }
  const { buffers, scalars, parameters } =
    signature.parameters === undefined ? signature : describeParameters(`${argument}.parameters`, signature.parameters);
  const accesses = Array.from(
    checkArrayLength(
      `${argument}.buffers`,
      buffers,
      0,
      capabilities.maxGatheredBuffers ?? capabilities.maxKernelBuffers,
    ),
    (access, index) => checkChoice(`${argument}.buffers[${index}]`, access, ['read', 'write'] as const),
  );
  return Object.freeze({
    name: checkIdentifier(`${argument}.name`, name),
    buffers: Object.freeze(accesses),
    scalars: checkInteger(`${argument}.scalars`, scalars, 0, MAX_SCALARS),
    groupSize: checkGroupSize(`${argument}.groupSize`, groupSize, capabilities),
    localMemoryBytes: checkInteger(`${argument}.localMemoryBytes`, localMemoryBytes, 0, capabilities.localMemoryBytes),
    ...(entryOffset !== undefined && {
      entryOffset: checkInteger(`${argument}.entryOffset`, entryOffset, 0, lastEntryOffset),
    }),
    ...(parameters && { parameters }),
    ...(tensorMaps && { tensorMaps: checkTensorMaps(`${argument}.tensorMaps`, tensorMaps, accesses.length, scalars) }),
    ...(signature.startsEarly === true && capabilities.features.includes('early-starts') && { startsEarly: true }),
  });
}

/** With a `signature`, it also checks that its kernel can run in such groups. */
export function checkGroupSize(
  argument: string,
  groupSize: readonly number[],
  capabilities: Capabilities,
  signature?: KernelSignature,
): KernelSignature['groupSize'] {
  const [x, y, z] = checkIntegers(argument, groupSize, 3, 1);
  const most = capabilities.schedule === 'vector' ? 1 : capabilities.maxGroupSize;
  const shape = `${x}x${y}x${z}`;
  if (x * y * z > most) {
    throw new InvalidArgumentError(argument, `expected at most ${most} threads in a group, got ${shape}`);
  }
  if (signature && !signature.parameters && signature.groupSize.join('x') !== shape) {
    throw new InvalidArgumentError(
      argument,
      `expected the kernel's own ${signature.groupSize.join('x')}, got ${shape}`,
    );
  }
  return Object.freeze([x, y, z] as const);
}
