// How many units a group of attention has, and how many keys it takes in a step.
import type { MatrixUnit, WorkGroupCapabilities } from '@tsdnn/core';
import { GROUP_REGISTERS, WORD_BYTES } from '@tsdnn/kernel/lean';

/** Typical sizes. */
export interface AttentionSizes {
  readonly batches: number;
  readonly rows: number;
  readonly keys: number;
  /** The elements of a key and of a value that the unit reads, and the bytes of each in local memory. */
  readonly widths: readonly number[];
  readonly bytes: readonly number[];
  readonly factorBytes: number;
  /** The loads, as of a mask, that a thread makes for each of its scores. */
  readonly scoreLoads: number;
  /** Whether a row's keys end where the row is, so that about half of the steps are skipped. */
  readonly isCausal: boolean;
}

export interface Stepping {
  /** Those of a group, each with rows of its own. */
  readonly units: number;
  readonly keysPerStep: number;
  /** Of an asynchronous unit's keys, and of its values. */
  readonly stages: number;
  /** Whether the queries lie in local memory, which leaves their registers to others. */
  readonly stagesQueries: boolean;
}

const KEY_CHOICES = [128, 112, 96, 80, 64, 48, 32, 16];
const SYNCHRONOUS_UNITS = [4, 2];
const ASYNCHRONOUS_UNITS = [3, 2, 1];

/** Taller blocks have several steps that the mask cuts, and do not pair up. */
const MOST_CAUSAL_UNITS = 2;

/** A full device covers a synchronous unit's waits with other groups, which must find registers. */
const KEYS_ON_A_FULL_DEVICE = 64;

/** One stage is read while the next is filled. A third covers the latency of memory. */
const FEWEST_STAGES = 2;
const MOST_STAGES = 3;

/** Of a thread: the most that it can have, and those that hold no fragments. They are handed over in eights. */
const MOST_REGISTERS = 240;
const SPARE_REGISTERS = 24;
const REGISTER_STEP = 8;

/** Alignment and barriers. */
const SPARE_LOCAL_BYTES = 2048;

/** A compute unit's time, as fitted to an H100. Queries that go through local memory are waited for. */
const NANOSECONDS = { stagedQueries: 300, step: 180, product: 3.64e-4, softmaxOfKey: 5 } as const;

/** The start and end of a block, by its units, which wait for each other there. */
const BLOCK_NANOSECONDS = [1300, 1600, 3000];

/** Where the softmax takes longer than the products, this share of their time still adds to it. */
const EXPOSED_SHARE = 0.6;

/** For each thread of the warpgroup that fetches, and of the `units` that compute. */
export function registersOf({ threads }: MatrixUnit, units: number): [fetching: number, computing: number] {
  const inSteps = (count: number): number => Math.floor(count / REGISTER_STEP) * REGISTER_STEP;
  const total = inSteps(GROUP_REGISTERS / threads / (units + 1)) * (units + 1);
  const computing = Math.min(MOST_REGISTERS, inSteps((total - SPARE_REGISTERS) / units));
  return [total - units * computing, computing];
}

export function chooseStepping(
  unit: MatrixUnit,
  sizes: AttentionSizes,
  capabilities: WorkGroupCapabilities,
): Stepping | undefined {
  return (unit.isAsynchronous ? chooseAsynchronous : chooseSynchronous)(unit, sizes, capabilities);
}

function chooseSynchronous(
  unit: MatrixUnit,
  sizes: AttentionSizes,
  capabilities: WorkGroupCapabilities,
): Stepping | undefined {
  const { computeUnits, maxGroupSize } = capabilities;
  const choices = SYNCHRONOUS_UNITS.filter(
    (count) => count * unit.rows < 2 * sizes.rows && count * unit.threads <= maxGroupSize,
  );
  const units = choices.find((count) => 2 * blocksOf(unit, sizes, count) > computeUnits) ?? choices.at(-1) ?? 1;
  const isFull = units === 1 || blocksOf(unit, sizes, units) > computeUnits;
  const steps = ({ keysPerStep }: Stepping): number => Math.ceil(sizes.keys / keysPerStep);
  return KEY_CHOICES.filter((count) => !isFull || count <= KEYS_ON_A_FULL_DEVICE)
    .map((keysPerStep) => ({ units, keysPerStep, stages: 1, stagesQueries: false }))
    .filter((stepping) => fits(unit, sizes, stepping, MOST_REGISTERS, capabilities))
    .sort((a, b) => steps(a) - steps(b) || a.keysPerStep - b.keysPerStep)[0];
}

function chooseAsynchronous(
  unit: MatrixUnit,
  sizes: AttentionSizes,
  capabilities: WorkGroupCapabilities,
): Stepping | undefined {
  const width = sizes.widths[0] + sizes.widths[1];
  const timeOf = ({ units, keysPerStep, stagesQueries }: Stepping): number => {
    const rows = units * unit.rows;
    const products = rows * width * NANOSECONDS.product;
    const perKey = Math.max(products, NANOSECONDS.softmaxOfKey + EXPOSED_SHARE * products);
    const whole = Math.ceil(sizes.keys / keysPerStep);
    const steps = sizes.isCausal ? Math.min(whole, (whole + rows / keysPerStep) / 2) : whole;
    const start = BLOCK_NANOSECONDS[units - 1] + (stagesQueries ? NANOSECONDS.stagedQueries : 0);
    const block = start + steps * (NANOSECONDS.step + keysPerStep * perKey);
    return Math.ceil(blocksOf(unit, sizes, units) / capabilities.computeUnits) * block;
  };
  const most = Math.min(capabilities.maxGroupSize / unit.threads - 1, sizes.isCausal ? MOST_CAUSAL_UNITS : Infinity);
  return ASYNCHRONOUS_UNITS.filter((units) => units <= most)
    .flatMap((units) => KEY_CHOICES.map((keysPerStep) => ({ units, keysPerStep })))
    .flatMap((choice) => [MOST_STAGES, FEWEST_STAGES].map((stages) => ({ ...choice, stages })))
    .flatMap((choice) => [false, true].map((stagesQueries) => ({ ...choice, stagesQueries })))
    .filter((stepping) => fits(unit, sizes, stepping, registersOf(unit, stepping.units)[1], capabilities))
    .sort((a, b) => timeOf(a) - timeOf(b))[0];
}

function blocksOf(unit: MatrixUnit, { batches, rows }: AttentionSizes, units: number): number {
  return batches * Math.ceil(rows / (units * unit.rows));
}

function fits(
  unit: MatrixUnit,
  { widths, bytes, scoreLoads, factorBytes }: AttentionSizes,
  { units, keysPerStep, stages, stagesQueries }: Stepping,
  registers: number,
  { localMemoryBytes }: WorkGroupCapabilities,
): boolean {
  // For each row. Sums and loads take a word each.
  const factors = (stagesQueries ? 0 : widths[0]) + keysPerStep;
  const words = (factors * factorBytes) / WORD_BYTES + widths[1] + keysPerStep * (1 + scoreLoads);
  const localBytes = stages * keysPerStep * (bytes[0] + bytes[1]) + (stagesQueries ? units * unit.rows * bytes[0] : 0);
  return (
    widths[1] <= unit.maxColumns &&
    (words * unit.rows) / unit.threads + SPARE_REGISTERS <= registers &&
    localBytes + SPARE_LOCAL_BYTES <= localMemoryBytes
  );
}
