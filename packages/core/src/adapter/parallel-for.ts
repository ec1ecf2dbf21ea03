// Turns a range of threads and a list of arguments into one launch.
import { checkArrayLength, checkInteger, checkObject } from '../checks.js';
import type { Kernel, KernelArgument, KernelParameter, ThreadRange } from '../contracts/kernel.js';
import type { Launch } from '../contracts/plan.js';
import type { Binding } from '../contracts/storage.js';
import { InvalidArgumentError } from '../errors.js';
import { checkAligned } from './data-handle.js';
import { checkGroupSize } from './kernel-code.js';
import { isBuffer, packValue } from './parameters.js';
import { checkBinding } from './storage.js';

/** Every GPU runs groups of this size well, whatever the kernel needs. */
const USUAL_GROUP_SIZE = 64;

type Triple = readonly [number, number, number];

export function describeLaunch(kernel: Kernel, range: ThreadRange, kernelArguments: readonly KernelArgument[]): Launch {
  return { kernel, ...divideRange(kernel, range), ...checkArguments(kernel, kernelArguments) };
}

function divideRange({ engine, signature }: Kernel, range: ThreadRange): Pick<Launch, 'groups' | 'groupSize'> {
  checkObject('range', range, 'an array or { global, local }');
  const { global, local } = 'global' in range ? range : { global: range, local: undefined };
  const threads = checkTriple('range', global, 0);
  const { capabilities } = engine;
  let { groupSize } = signature;
  if (local !== undefined) {
    groupSize = checkGroupSize('range.local', checkTriple('range.local', local, 1), capabilities, signature);
  } else if (signature.parameters && capabilities.schedule === 'work-group' && groupSize.every((size) => size === 1)) {
    let width = Math.min(USUAL_GROUP_SIZE, capabilities.maxGroupSize);
    while (threads[0] % width !== 0) width--;
    groupSize = [width, 1, 1];
  }
  const groups = threads.map((count, axis) => {
    const [size, most] = [groupSize[axis], capabilities.maxGroups[axis]];
    if (count % size === 0 && count / size <= most) return count / size;
    throw new InvalidArgumentError(`range[${axis}]`, `expected up to ${most} whole groups of ${size}, got ${count}`);
  });
  return { groups, groupSize };
}

function checkTriple(argument: string, sizes: readonly number[], minimum: number): Triple {
  const [x, y = 1, z = 1] = Array.from(checkArrayLength(argument, sizes, 1, 3), (size, axis) =>
    checkInteger(`${argument}[${axis}]`, size, minimum),
  );
  return [x, y, z];
}

function checkArguments(
  { engine, signature }: Kernel,
  given: readonly KernelArgument[],
): Pick<Launch, 'buffers' | 'scalars'> {
  const parameters: readonly (KernelParameter | 'integer')[] = signature.parameters ?? [
    ...signature.buffers,
    ...Array<'integer'>(signature.scalars).fill('integer'),
  ];
  checkArrayLength('kernelArguments', given, parameters.length, parameters.length);
  const buffers: Binding[] = [];
  const scalars: number[] = [];
  let localRoom = engine.capabilities.localMemoryBytes - signature.localMemoryBytes;
  parameters.forEach((parameter, index) => {
    const [argument, value] = [`kernelArguments[${index}]`, given[index]];
    if (parameter === 'integer') {
      scalars.push(checkInteger(argument, value, Number.MIN_SAFE_INTEGER));
    } else if (parameter === 'local') {
      const byteLength = checkInteger(argument, value, 1, localRoom);
      localRoom -= byteLength;
      scalars.push(byteLength);
    } else if (isBuffer(parameter)) {
      const binding = value as Binding;
      checkBinding(argument, binding, engine);
      const { storage, offset = 0 } = binding;
      buffers.push({ storage, offset: checkAligned(`${argument}.offset`, offset, engine.capabilities.alignment) });
    } else {
      scalars.push(...packValue(argument, parameter, value));
    }
  });
  return { buffers, scalars };
}
