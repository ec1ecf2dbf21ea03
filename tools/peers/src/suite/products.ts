// Convolution, matmul and inner product against native oneDNN, on the shapes of benchdnn's networks.
import { resolve } from 'node:path';
import type { BenchCase } from '@tsdnn/bench';
import { ONEDNN_COLUMNS, ONEDNN_NAME, raceOnednnCases } from '../races/onednn.js';
import { type Admission, readCases } from '../races/primitives.js';
import type { Settings } from '../settings.js';
import { type Section, sampled } from './suite.js';
import { lowestAtLeast, meanAtLeast } from './targets.js';

const SHAPE_FILES = {
  conv: ['resnet_50', 'googlenet_v1', 'mobilenet', 'mobilenet_dw', 'vgg_19', 'unet'],
  matmul: ['bert', 'transformer', 'perf_basic'],
  ip: ['bert', 'resnet_50', 'alexnet', 'dlrm'],
} as const;

type Driver = keyof typeof SHAPE_FILES;

const DRIVER_OPTIONS: Readonly<Record<Driver, readonly string[]>> = {
  conv: ['--alg=auto', '--mb=1,16'],
  matmul: [],
  ip: ['--mb=1,16'],
};

const TYPES = { f32: 'f32', bf16: 'bf16', int8: 'u8:s8:u8' } as const;

const GROUPS = [
  { name: 'conv', drivers: ['conv'], mean: 1.15 },
  { name: 'matmul and ip', drivers: ['matmul', 'ip'], mean: 1.05 },
] as const;

const LOWEST = 0.8;
const AVX2_MEAN = 1;
const BACKWARD_MEAN = 0.9;

/** Larger problems take too long, and shorter ones measure the call. */
const MOST_OPERATIONS = 20e9;
const LEAST_MILLISECONDS = 0.01;

const ADMISSION: Admission = ({ implementation = '', milliseconds = Infinity }) =>
  !/^ref|:ref/.test(implementation) && milliseconds >= LEAST_MILLISECONDS;

/** `folder` is oneDNN's `tests/benchdnn/inputs`. */
export function productSections(folder: string): Section[] {
  const section = (
    name: string,
    drivers: readonly Driver[],
    options: readonly string[],
    [mean, lowest = 0]: readonly number[],
    overrides?: Partial<Settings>,
  ): Section => ({
    name,
    peer: ONEDNN_NAME,
    columns: ONEDNN_COLUMNS,
    targets: [meanAtLeast(mean), lowestAtLeast(lowest)],
    overrides,
    race(results, settings): Promise<void> {
      const cases = drivers.flatMap((driver) => casesOf(folder, driver, options, settings.filter));
      return raceOnednnCases(sampled(distinct(cases), settings), settings, results, ADMISSION);
    },
  });
  return [
    ...GROUPS.flatMap(({ name, drivers, mean }) => [
      ...Object.entries(TYPES).map(([type, dt]) => section(`${name} ${type}`, drivers, [`--dt=${dt}`], [mean, LOWEST])),
      section(`${name} avx2`, drivers, [], [AVX2_MEAN], { maxIsa: 'avx2' }),
    ]),
    section('conv backward data', ['conv'], ['--dir=BWD_D'], [BACKWARD_MEAN]),
    section('conv backward weights', ['conv'], ['--dir=BWD_WB'], [BACKWARD_MEAN]),
  ];
}

function casesOf(folder: string, driver: Driver, options: readonly string[], filter?: RegExp): BenchCase[] {
  const files = SHAPE_FILES[driver].map((name) => `--batch=${resolve(folder, driver, `shapes_${name}`)}`);
  const cases = readCases([`--${driver}`, ...DRIVER_OPTIONS[driver], ...options, ...files], filter);
  return cases.filter(({ problem }) => (problem.operations ?? 0) <= MOST_OPERATIONS);
}

/** Networks share layers, under other names, and with or without `g1`. */
export function distinct(cases: readonly BenchCase[]): BenchCase[] {
  const keyOf = ({ reproducer }: BenchCase): string => reproducer.join(' ').replace(/_?n?".*|\bg1(?=\D)/g, '');
  return [...new Map(cases.map((item) => [keyOf(item), item])).values()];
}
