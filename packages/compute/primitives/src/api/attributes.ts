// Checks a primitive's attributes, and finds the arguments that they add.
import {
  bitsOf,
  checkChoice,
  checkFlag,
  checkObject,
  checkOptions,
  InvalidArgumentError,
  MemoryDescriptor,
} from '@tsdnn/core';
import { INTEGER_RANGES } from '../math/formats.js';
import { FPMATH_MODES, type FpmathMode } from '../problem/problem.js';
import { ACCUMULATION_MODES, type AttributeOptions, ROUNDING_MODES } from './attribute-options.js';
import { checkPostOps, type PostOpChain } from './post-ops.js';
import { checkParameters, type Parameter } from './quantization.js';
import { checkOutput, plainTag, refuseTypes } from './tensors.js';

export type NamedDescriptors = Readonly<Record<string, MemoryDescriptor>>;

export interface Attributes {
  /** The arguments that they add. */
  readonly sources: NamedDescriptors;
  readonly outputs: NamedDescriptors;
  readonly chain: PostOpChain;
  readonly parameters: readonly Parameter[];
  readonly hasDropout: boolean;
  /** The outputs that are rounded stochastically, and are narrow enough for that to matter. */
  readonly stochastic: readonly string[];
  readonly fpmath: FpmathMode;
}

/** `sources` and `outputs` are the operation's own. The first output is the main one. */
export function checkAttributes(
  options: AttributeOptions,
  sources: NamedDescriptors,
  outputs: NamedDescriptors,
): Attributes {
  const [[mainName, main]] = Object.entries(outputs);
  const chain = checkPostOps(options.postOps, main);
  const parameters = checkParameters(options, { ...sources, [mainName]: main }, mainName);
  const fpmath = checkChoice('fpmath', options.fpmath ?? 'strict', FPMATH_MODES);
  checkAccumulation(options, sources);
  const { dropoutMask, ...dropout } = checkDropout(options, main);
  const stochastic = checkRounding(options, outputs);
  const [computed, given] = [true, false].map((isDynamic) =>
    Object.fromEntries(
      parameters.filter((each) => each.isDynamic === isDynamic).map(({ name, descriptor }) => [name, descriptor]),
    ),
  );
  return {
    sources: {
      ...chain.descriptors,
      ...given,
      ...dropout,
      ...(stochastic.length > 0 && { roundingSeed: scalar('s32') }),
    },
    outputs: { ...computed, ...(dropoutMask && { dropoutMask }) },
    chain,
    parameters,
    hasDropout: options.dropout !== undefined,
    stochastic: stochastic.filter((name) => bitsOf(outputs[name].dtype) < bitsOf('f32')),
    fpmath,
  };
}

function scalar(dtype: 'f32' | 's32' | 's64'): MemoryDescriptor {
  return MemoryDescriptor.from({ shape: [1], dtype });
}

/** Every mode only allows a narrower sum, and none would be faster here. */
function checkAccumulation({ accumulation = 'strict' }: AttributeOptions, sources: NamedDescriptors): void {
  const [[name, { dtype }]] = Object.entries(sources);
  if (checkChoice('accumulation', accumulation, ACCUMULATION_MODES) === 's32' && !(dtype in INTEGER_RANGES)) {
    throw new InvalidArgumentError('accumulation', `expected a mode for floats, since ${name} is ${dtype}, got s32`);
  }
}

function checkDropout({ dropout }: AttributeOptions, main: MemoryDescriptor): NamedDescriptors {
  if (dropout === undefined) return {};
  checkOptions('dropout', checkObject('dropout', dropout), ['mask', 'seedDtype', 'offset']);
  const { mask, seedDtype = 's32', offset } = dropout;
  const layout =
    mask instanceof MemoryDescriptor ? mask : mask && { dtype: 'u8' as const, ...checkObject('dropout.mask', mask) };
  const dropoutMask = layout && checkOutput('dropout.mask', layout, main.shape, plainTag(main));
  if (dropoutMask) checkChoice('dropout.mask.dtype', dropoutMask.dtype, ['u8']);
  return {
    dropoutProbability: scalar('f32'),
    dropoutSeed: scalar(checkChoice('dropout.seedDtype', seedDtype, ['s32', 's64'])),
    ...(checkFlag('dropout.offset', offset) && { dropoutOffset: scalar('s64') }),
    ...(dropoutMask && { dropoutMask }),
  };
}

function checkRounding({ rounding = {} }: AttributeOptions, outputs: NamedDescriptors): string[] {
  checkOptions('rounding', checkObject('rounding', rounding), Object.keys(outputs));
  const stochastic = Object.keys(rounding).filter(
    (name) => checkChoice(`rounding.${name}`, rounding[name] ?? 'environment', ROUNDING_MODES) === 'stochastic',
  );
  for (const name of stochastic) refuseTypes(`rounding.${name}`, outputs[name], ['boolean', 'e8m0']);
  return stochastic;
}
