// Loads, stores, masks and the operations that move lanes, on every engine.
import { expect, it } from 'vitest';
import { KernelBuilder, laneList, type Value } from '../src/index.js';
import { describeOnEngines, poisoned, runKernel, vectorLanes } from './run-kernel.js';

const ARRAYS = { f32: Float32Array, s32: Int32Array, s8: Int8Array, u8: Uint8Array, u16: Uint16Array };
const ELEMENTS = Object.keys(ARRAYS) as (keyof typeof ARRAYS)[];

/** An address that would fault. */
const FAR = 2 ** 40;

/** Distinct values that use the sign bit of every element type. */
const sample = (element, length) => ARRAYS[element].from({ length }, (_, at) => (at % 2 ? -1 : 1) * (at * 2 + 101.25));

interface MaskCase {
  build(k: KernelBuilder, count: Value, lanes: number): Value | undefined;
  isOn(count: number, lane: number): boolean;
}

const MASKS: Record<string, MaskCase> = {
  'no mask': { build: () => undefined, isOn: () => true },
  'a scalar mask': { build: (k, count) => k.lt(1, count), isOn: (count) => count > 1 },
  firstLanes: { build: (k, count, lanes) => k.firstLanes(count, lanes), isOn: (count, lane) => lane < count },
  lanePattern: {
    build: (k, _, lanes) => (lanes === 1 ? undefined : k.lanePattern(0x6b2d % 2 ** lanes, lanes)),
    isOn: (_, lane) => ((0x6b2d >> lane) & 1) === 1,
  },
  'a comparison': {
    build: (k, count, lanes) => k.ne(k.laneNumbers(lanes), k.convert(count, 's32')),
    isOn: (count, lane) => lane !== count,
  },
};

describeOnEngines((engine) => {
  const allLanes = () => [1, ...vectorLanes(engine())];

  for (const element of ELEMENTS) {
    it.each(Object.keys(MASKS))(`loads, gathers and stores ${element} with %s`, async (name) => {
      const { build, isOn } = MASKS[name];
      for (const lanes of allLanes()) {
        // Group g works on row g, with a count from -1 to lanes + 1.
        const rows = lanes + 3;
        const k = new KernelBuilder('masked');
        const source = k.buffer(element, 'read');
        const [loaded, gathered, stored] = laneList(3).map(() => k.buffer(element, 'write'));
        const row = k.mul(k.group(0, rows), lanes);
        const mask = build(k, k.sub(k.group(0, rows), 1), lanes);
        k.store(loaded, row, k.load(source, row, { lanes, mask, offset: lanes }));
        k.store(stored, row, k.load(source, row, { lanes }), { mask });
        const backwards = k.mul(k.laneNumbers(lanes), -1);
        if (lanes > 1) k.store(gathered, row, k.gather(source, row, backwards, { mask, offset: lanes + 1 }));

        const input = sample(element, (rows + 1) * lanes);
        const outputs = laneList(3).map(() => poisoned(new ARRAYS[element](rows * lanes)));
        const poison = outputs[0][0];
        await runKernel(engine(), k.finish(), [input, ...outputs], { groups: [rows] });
        const expected = (from: (at: number) => number, otherwise: number) =>
          laneList(rows * lanes).map((at) =>
            isOn(Math.floor(at / lanes) - 1, at % lanes) ? input[from(at)] : otherwise,
          );
        expect([...outputs[0]]).toEqual(expected((at) => at + lanes, 0));
        expect([...outputs[2]]).toEqual(expected((at) => at, poison));
        if (lanes > 1) expect([...outputs[1]]).toEqual(expected((at) => at + lanes + 1 - 2 * (at % lanes), 0));
      }
    });
  }

  it.each(['s8', 'u8', 'u16'] as const)('widens %s on a load, and keeps the low bits on a store', async (element) => {
    for (const lanes of allLanes()) {
      const k = new KernelBuilder('bytes');
      const [words, bytes, widened] = [k.buffer('s32', 'read'), k.buffer(element, 'write'), k.buffer('s32', 'write')];
      k.loop(0, 256, lanes, (at) => {
        k.store(bytes, at, k.load(words, at, { lanes }));
        k.store(widened, at, k.load(bytes, at, { lanes }));
      });
      const input = Int32Array.from({ length: 256 }, (_, at) => Math.imul(at, 0x9e3779b1));
      const output = poisoned(new Int32Array(256));
      await runKernel(engine(), k.finish(), [input, new ARRAYS[element](256), output]);
      expect([...output]).toEqual([...ARRAYS[element].from(input)]);
    }
  });

  it('touches no memory where a mask is off, or for a prefetch', async () => {
    for (const lanes of allLanes()) {
      const k = new KernelBuilder('far');
      const [data, wide] = [k.buffer('f32', 'write'), k.buffer('s64', 'write')];
      const far = k.scalar();
      k.prefetch(data, far, 16);
      for (const [at, mask] of [k.lt(far, 0), k.firstLanes(k.sub(0, far), lanes)].entries()) {
        k.store(data, far, 1, { lanes, mask });
        k.store(data, at * lanes, k.load(data, far, { lanes, mask }));
      }
      k.store(data, 2 * lanes, 7, { lanes, mask: k.firstLanes(far, lanes) });
      k.store(wide, 0, k.load(wide, far, { mask: k.lt(far, 0) }));
      const outputs = [poisoned(new Float32Array(3 * lanes)), poisoned(new BigInt64Array(1))];
      await runKernel(engine(), k.finish(), outputs, { scalars: [FAR] });
      expect([...outputs[0]]).toEqual(laneList(3 * lanes).map((at) => (at < 2 * lanes ? 0 : 7)));
      expect([...outputs[1]]).toEqual([0n]);
    }
  });

  it('starts each buffer at its offset, also where two share a storage', async () => {
    const k = new KernelBuilder('offsets');
    const [source, destination] = [k.buffer('s32', 'read'), k.buffer('s32', 'write')];
    k.store(destination, 1, k.load(source, k.scalar(0, 9), { offset: -2 }));
    const data = Int32Array.of(10, 11, 12, 13, 14);
    await runKernel(engine(), k.finish(), [data, data], { offsets: [4, 12], scalars: [3] });
    expect([...data]).toEqual([10, 11, 12, 13, 12]);
  });

  it.each(['f32', 's32'] as const)('moves lanes of %s', async (element) => {
    const isWorkGroup = engine().capabilities.schedule === 'work-group';
    for (const lanes of vectorLanes(engine())) {
      const input = sample(element, lanes);
      const k = new KernelBuilder('lanes');
      const vector = k.load(k.buffer(element, 'read'), 0, { lanes });
      const moves: [Value, (lane: number) => number][] = [[k.convert(k.laneNumbers(lanes), element), (lane) => lane]];
      for (let distance = 1; distance < lanes; distance *= 2) {
        moves.push([k.swapLanes(vector, distance), (lane) => input[lane ^ distance]]);
      }
      const scalars = laneList(isWorkGroup ? lanes : 1).map((lane) => k.extract(vector, lane));
      for (const [from, scalar] of scalars.entries()) {
        moves.push([k.splat(scalar, lanes), () => input[from]]);
        moves.push([k.select(k.lt(scalar, 0), vector, 0), (lane) => (input[from] < 0 ? input[lane] : 0)]);
      }
      if (isWorkGroup) {
        moves.push([k.pack(scalars.toReversed()), (lane) => input[lanes - 1 - lane]]);
        const negative = k.pack(scalars.map((scalar) => k.lt(scalar, 0)));
        moves.push([k.select(negative, vector, 0), (lane) => Math.min(input[lane], 0)]);
      }
      const destination = k.buffer(element, 'write');
      for (const [at, [value]] of moves.entries()) k.store(destination, at * lanes, value);
      const output = poisoned(new ARRAYS[element](moves.length * lanes));
      await runKernel(engine(), k.finish(), [input, output]);
      expect([...output]).toEqual(moves.flatMap(([, expected]) => laneList(lanes).map(expected)));
    }
  });
});
