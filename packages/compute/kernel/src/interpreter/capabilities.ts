// The devices that the interpreter imitates, so that generators choose the schedules of real ones.
import {
  type Capabilities,
  checkChoice,
  checkInteger,
  checkObject,
  checkOptions,
  InvalidArgumentError,
} from '@tsdnn/core';
import { OPTIONAL_FEATURES } from '../ir/operations.js';
import { MATRIX_DEVICE_KINDS, MATRIX_DEVICES, type MatrixDevice } from './cooperation/devices.js';

interface CommonOptions {
  readonly computeUnits?: number;
  readonly localMemoryBytes?: number;
  readonly slowCompilation?: boolean;
  /** Whether it has the optional parts of the IR that devices of its schedule may have. Default: false. */
  readonly hasFeatures?: boolean;
}

/** By default, two cores with AVX-512. */
export interface VectorOptions extends CommonOptions {
  readonly schedule?: 'vector';
  readonly vectorBytes?: 16 | 32 | 64;
  /** Default: 32 for vectors of 64 bytes, and otherwise 16. */
  readonly vectorRegisters?: number;
  readonly separateAdders?: boolean;
  readonly level1Bytes?: number;
  readonly level2Bytes?: number;
  readonly level3Bytes?: number;
}

/** By default, an NVIDIA H100 under OpenCL. */
export interface WorkGroupOptions extends CommonOptions {
  readonly schedule: 'work-group';
  readonly maxGroupSize?: number;
  readonly subgroupSize?: number;
  readonly swappingThreads?: number;
  /** The kind of its matrix units, which also brings the copies of such a device. Default: none. */
  readonly matrixUnits?: MatrixDevice;
}

export type InterpreterOptions = VectorOptions | WorkGroupOptions;

const { f16, f64, dotBytes, dotBfloats, permutes, wideVectors, specialFloats } = OPTIONAL_FEATURES;

const KIB = 1024;
const VECTOR_BYTES = [16, 32, 64];
const MAX_GROUPS = 2 ** 31 - 1;
/** NVIDIA's limit along y and z. */
const MAX_OUTER_GROUPS = 65_535;

const FIXED = {
  codeFormat: 'ir',
  alignment: 64,
  /** Far more than the interpreter can work through in a test. */
  maxAllocationBytes: 2 ** 30,
  /** OpenCL promises 1024 bytes of arguments, and a buffer takes 16. */
  maxKernelBuffers: 64,
} as const;

export function imitateCapabilities(options: InterpreterOptions): Capabilities {
  const { schedule = 'vector' } = checkObject('options', options);
  if (checkChoice('options.schedule', schedule, ['vector', 'work-group']) === 'work-group') {
    const { matrixUnits: kind, ...others } = options as WorkGroupOptions;
    const device =
      kind === undefined ? undefined : MATRIX_DEVICES[checkChoice('options.matrixUnits', kind, MATRIX_DEVICE_KINDS)];
    const { hasFeatures, ...settings } = overrideDefaults(others, {
      hasFeatures: false,
      computeUnits: 132,
      localMemoryBytes: 48 * KIB,
      slowCompilation: true,
      maxGroupSize: 1024,
      subgroupSize: 32,
      swappingThreads: 1,
      ...device?.defaults,
    });
    return {
      ...FIXED,
      ...settings,
      features: [f64, ...(hasFeatures ? [wideVectors, specialFloats] : []), ...(device?.features ?? [])],
      ...(device && { matrixUnits: device.units }),
      schedule: 'work-group',
      maxGroups: [MAX_GROUPS, MAX_OUTER_GROUPS, MAX_OUTER_GROUPS],
    };
  }
  const { vectorBytes = 64 } = options as VectorOptions;
  if (!VECTOR_BYTES.includes(vectorBytes)) {
    throw new InvalidArgumentError('options.vectorBytes', `expected one of ${VECTOR_BYTES.join(', ')}`);
  }
  const { hasFeatures, ...settings } = overrideDefaults(options, {
    hasFeatures: false,
    computeUnits: 2,
    localMemoryBytes: 1024 * KIB,
    slowCompilation: false,
    vectorBytes,
    vectorRegisters: vectorBytes === 64 ? 32 : 16,
    separateAdders: false,
    level1Bytes: 32 * KIB,
    level2Bytes: 1024 * KIB,
    level3Bytes: 32 * 1024 * KIB,
  });
  const features = hasFeatures ? [f16, f64, dotBytes, dotBfloats, permutes] : [];
  return { ...FIXED, ...settings, features, schedule: 'vector', maxGroups: [MAX_GROUPS, MAX_GROUPS, MAX_GROUPS] };
}

function overrideDefaults<Settings extends object>(options: InterpreterOptions, defaults: Settings): Settings {
  checkOptions('options', options, ['schedule', ...Object.keys(defaults)]);
  const given = Object.entries(options).filter(([name, value]) => name !== 'schedule' && value !== undefined);
  for (const [name, value] of given) {
    if (typeof defaults[name as keyof Settings] === 'number') checkInteger(`options.${name}`, value, 1);
    else if (typeof value !== 'boolean') throw new InvalidArgumentError(`options.${name}`, 'expected true or false');
  }
  return { ...defaults, ...Object.fromEntries(given) };
}
