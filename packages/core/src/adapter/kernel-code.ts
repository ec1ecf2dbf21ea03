// Checks finished code against what a device can load.
import { checkArrayLength, checkChoice, checkInteger, checkIntegers, checkObject, describeValue } from '../checks.js';
import type { Capabilities } from '../contracts/device.js';
import type { KernelCode, KernelSignature } from '../contracts/kernel.js';
import { InvalidArgumentError } from '../errors.js';

/** Far above what a model needs, and low enough to refuse a runaway generator at once. */
const MAX_KERNELS = 65_536;
const MAX_SCALARS = 256;

const IDENTIFIER = /^[A-Za-z_]\w{0,254}$/;

/** Returns `code` with frozen copies of its signatures, which later checks of launches rely on. */
export function checkKernelCode(code: KernelCode, capabilities: Capabilities): KernelCode {
  checkChoice('code.format', checkObject('code', code).format, [capabilities.codeFormat]);
  const given = checkArrayLength('code.kernels', code.kernels, 0, MAX_KERNELS);
  const lastEntryOffset = checkBody(code);
  const kernels = Array.from(given, (signature, index) =>
    checkSignature(`code.kernels[${index}]`, signature, capabilities, lastEntryOffset),
  );
  return { ...code, kernels };
}

/** Returns the last offset at which a kernel can start. */
function checkBody(code: KernelCode): number {
  switch (code.format) {
    case 'x64':
    case 'wasm':
    case 'spirv':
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
  capabilities: Capabilities,
  lastEntryOffset: number,
): KernelSignature {
  const { name, buffers, scalars, groupSize, localMemoryBytes, entryOffset } = checkObject(argument, signature);
  if (typeof name !== 'string' || !IDENTIFIER.test(name)) {
    throw new InvalidArgumentError(`${argument}.name`, `expected an identifier, got ${describeValue(name)}`);
  }
  const accesses = Array.from(
    checkArrayLength(`${argument}.buffers`, buffers, 0, capabilities.maxKernelBuffers),
    (access, index) => checkChoice(`${argument}.buffers[${index}]`, access, ['read', 'write'] as const),
  );
  const [x, y, z] = checkIntegers(`${argument}.groupSize`, groupSize, 3, 1);
  const maxGroupSize = capabilities.schedule === 'vector' ? 1 : capabilities.maxGroupSize;
  if (x * y * z > maxGroupSize) {
    throw new InvalidArgumentError(
      `${argument}.groupSize`,
      `expected at most ${maxGroupSize} threads in a group, got ${x}x${y}x${z}`,
    );
  }
  return Object.freeze({
    name,
    buffers: Object.freeze(accesses),
    scalars: checkInteger(`${argument}.scalars`, scalars, 0, MAX_SCALARS),
    groupSize: Object.freeze([x, y, z] as const),
    localMemoryBytes: checkInteger(`${argument}.localMemoryBytes`, localMemoryBytes, 0, capabilities.localMemoryBytes),
    ...(entryOffset !== undefined && {
      entryOffset: checkInteger(`${argument}.entryOffset`, entryOffset, 0, lastEntryOffset),
    }),
  });
}
