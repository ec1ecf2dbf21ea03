// Matrix units, copies and staged barriers: on the interpreter's imitations, and on the engines that have them.
import { type Engine, WARPGROUP_UNITS, type WorkGroupCapabilities } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import { withCapabilities } from '../../../../tools/test/suites.js';
import { MATRIX_ELEMENT_BYTES } from '../src/index.js';
import { MATRIX_DEVICE_KINDS } from '../src/interpreter/cooperation/devices.js';
import { openInterpreterEngine } from '../src/interpreter/index.js';
import { blockTranspose, maskedCopies, WINDOW, windowCopy } from './copy-kernels.js';
import {
  factorData,
  type Omission,
  PIPELINE,
  type ProductCase,
  pipelinedProduct,
  productOf,
  stagedProduct,
} from './matrix-kernels.js';
import { describeOnEngines, poisoned, runKernel } from './run-kernel.js';

const imitations = MATRIX_DEVICE_KINDS.map((matrixUnits) => ({
  name: `interpreter, ${matrixUnits} units`,
  open: () => openInterpreterEngine({ schedule: 'work-group', matrixUnits }),
}));
const [warpgroups, warps] = imitations;

const real = await withCapabilities(testEngines);
const enginesWith = (suits: (capabilities: WorkGroupCapabilities) => boolean) =>
  real.filter(({ capabilities }) => capabilities.schedule === 'work-group' && suits(capabilities));

function* productCases({ capabilities }: Engine): Generator<ProductCase> {
  for (const unit of (capabilities.schedule === 'work-group' && capabilities.matrixUnits) || []) {
    const [first] = unit.types;
    const common = { unit, types: [unit.types.at(unit.mixesTypes ? -1 : 0) ?? first, first], terms: 4 * unit.terms };
    for (const lineBytes of unit.layout === 'quads' ? [16, 32, 64, 128] : [0]) {
      const columns = Math.min(unit.maxColumns, Math.max(unit.columns, lineBytes));
      yield { ...common, columns, lineBytes, runsAlongSum: true, leftInRegisters: lineBytes === 64 };
      if (!unit.isAsynchronous || MATRIX_ELEMENT_BYTES[first] === 2)
        yield { ...common, columns, lineBytes, runsAlongSum: false };
    }
  }
}

async function runPipeline(engine: Engine, rows: number, terms: number, omitted?: Omission) {
  const [left, right] = [rows, PIPELINE.columns].map((side, at) => factorData('f16', side * terms, at + 1));
  const sums = poisoned(new Float32Array(rows * PIPELINE.columns));
  await runKernel(engine, pipelinedProduct(WARPGROUP_UNITS[0], omitted), [left.stored, right.stored, sums], {
    scalars: [rows, terms],
  });
  expect([...sums]).toEqual(productOf(left.values, right.values, terms));
}

// WGSL loads fragments only from arrays of their own type, which the schedule's tests cover.
describeOnEngines(
  (engine) => {
    it('multiplies factors of every type and layout', async () => {
      for (const product of productCases(engine())) {
        const { unit, types, columns, terms } = product;
        const [left, right] = [unit.rows, columns].map((side, at) => factorData(types[at], side * terms, at + 1));
        const sums = poisoned(
          new (MATRIX_ELEMENT_BYTES[types[0]] === 1 ? Int32Array : Float32Array)(unit.rows * columns),
        );
        await runKernel(engine(), stagedProduct(product), [left.stored, right.stored, sums]);
        expect([...sums], JSON.stringify(product)).toEqual(productOf(left.values, right.values, terms));
      }
    });
  },
  [...imitations, ...enginesWith(({ codeFormat, matrixUnits }) => codeFormat !== 'wgsl' && !!matrixUnits?.length)],
);

describeOnEngines(
  (engine) => {
    it('copies pieces, with zeros where they are masked', async () => {
      for (const bytes of [4, 8, 16]) {
        const source = Int32Array.from({ length: 5 * bytes }, (_, at) => at + 1);
        const target = poisoned(new Int32Array(8 * bytes));
        await runKernel(engine(), maskedCopies(bytes, 20), [source, target]);
        expect([...target]).toEqual([...source, ...Array(3 * bytes).fill(0)].reverse());
      }
    });
  },
  [warps, ...enginesWith(({ features }) => features.includes('async-copies'))],
);

describeOnEngines(
  (engine) => {
    it('multiplies boxes that go round a ring of stages, with tails on both axes', async () => {
      for (const [rows, terms] of [
        [64, 64],
        [37, 328],
      ])
        await runPipeline(engine(), rows, terms);
    });

    it('loads the pixels of a window across rows and images, with padding', async () => {
      const { channels, width, height, images, pixels, axes } = WINDOW;
      const source = Uint16Array.from({ length: images * height * width * channels }, (_, at) => at + 1);
      const [across, down] = [width, height].map((size, at) =>
        Math.ceil((size + axes[at].overhang - axes[at].first) / axes[at].step),
      );
      for (const [firstPixel, shiftX, shiftY] of [
        [0, 0, 0],
        [7, 2, 1],
        [images * down * across - 5, 1, 3],
      ]) {
        const cornerOf = (pixel: number) => [
          (pixel % across) * axes[0].step + axes[0].first,
          (Math.floor(pixel / across) % down) * axes[1].step + axes[1].first,
          Math.floor(pixel / across / down),
        ];
        const target = poisoned(new Uint16Array(pixels * channels));
        await runKernel(engine(), windowCopy(cornerOf(firstPixel), [shiftX, shiftY]), [source, target]);
        const expected = target.map((_, at) => {
          const [left, top, image] = cornerOf(firstPixel + Math.floor(at / channels));
          const [x, y] = [left + shiftX, top + shiftY];
          const isInside = x >= 0 && x < width && y >= 0 && y < height && image < images;
          return isInside ? source[((image * height + y) * width + x) * channels + (at % channels)] : 0;
        });
        expect(target).toEqual(expected);
      }
    });

    it('stores blocks transposed, and a box without what lies outside its tensor', async () => {
      for (const rows of [16, 11]) {
        const source = Uint16Array.from({ length: 64 * 16 }, (_, at) => at + 1);
        const target = new Uint16Array(16 * 64);
        await runKernel(engine(), blockTranspose(WARPGROUP_UNITS[0], rows), [source, target]);
        expect(target).toEqual(target.map((_, at) => (at < rows * 64 ? source[(at % 64) * 16 + (at >> 6)] : 0)));
      }
    });
  },
  [warpgroups, ...enginesWith(({ features }) => features.includes('bulk-copies'))],
);

describe('the interpreter', () => {
  it.each<[Omission, string, RegExp]>([
    ['full', 'race', /race with a write by a box/],
    ['empty', 'race', /race with a write by a box/],
    ['products', 'race', /race with a read by the products of thread 0/],
    ['release', 'divergent-barrier', /wait for ever/],
    ['announcement', 'race', /race with a write by a box|more than its 1 arrivals/],
  ])('finds a pipeline without its step "%s"', async (omitted, check, message) => {
    await using engine = await warpgroups.open();
    await expect(runPipeline(engine, 64, 256, omitted)).rejects.toMatchObject({
      check,
      message: expect.stringMatching(message),
    });
  });

  it.each([
    ['await', /race with a write by the copies of thread/],
    ['barrier', /never wrote it|race with a write by the copies of thread/],
  ] as const)('finds copies that are read without their %s', async (omitted, message) => {
    await using engine = await warps.open();
    const run = runKernel(engine, maskedCopies(16, 20, omitted), [new Int32Array(80), new Int32Array(128)]);
    await expect(run).rejects.toThrow(message);
  });

  it.each([
    ['publish', /not published/],
    ['await', /box still reads/],
  ] as const)('finds a box that is stored without its %s', async (omitted, message) => {
    await using engine = await warpgroups.open();
    const run = runKernel(engine, blockTranspose(WARPGROUP_UNITS[0], 16, omitted), [
      new Uint16Array(1024),
      new Uint16Array(1024),
    ]);
    await expect(run).rejects.toThrow(message);
  });

  it.each([
    [{ buffer: 2 }, /buffer/],
    [{ sizes: [{ scalar: 0 }, 8] }, /scalar/],
    [{ strides: [] }, /strides/],
    [{ box: [0, 8] }, /tensorMaps/],
    [{ elementBytes: 8 }, /elementBytes/],
  ])('refuses a tensor map with %j', async (change, message) => {
    await using engine = await warpgroups.open();
    const kernel = blockTranspose(WARPGROUP_UNITS[0], 16);
    const tensorMaps = kernel.signature.tensorMaps?.map((map) => ({ ...map, ...change }) as typeof map);
    await expect(runKernel(engine, { ...kernel, signature: { ...kernel.signature, tensorMaps } }, [])).rejects.toThrow(
      message,
    );
  });

  it('refuses what the device lacks', async () => {
    await using engine = await warps.open();
    await expect(runPipeline(engine, 64, 64)).rejects.toThrow(/bulk-copies/);
    const product = {
      unit: WARPGROUP_UNITS[0],
      types: ['f16', 'f16'],
      columns: 8,
      terms: 16,
      runsAlongSum: true,
      lineBytes: 32,
    } as const;
    await expect(runKernel(engine, stagedProduct(product), [])).rejects.toThrow(/lacks/);
  });
});
