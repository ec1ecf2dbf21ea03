// Kernels' arguments, the groups of a launch, and the replay of plans.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applySteps, TILE } from './kernels.js';
import { POISON, PROPERTY_SETTINGS, type Subject, scatteredIntegers } from './subject.js';

/** An engine may run a plan differently by its estimate: alone, with help, or wholly on other threads. */
const ESTIMATES = [0, 50, undefined];

export function describePlans(subject: Subject): void {
  describe.each(ESTIMATES)('plans with an estimate of %s µs', (estimatedMicroseconds) => {
    it('runs each group exactly once', async () => {
      const { rig } = subject;
      const [width, height, depth] = [{ size: 0 }, { size: 1 }, { size: 2 }];
      const groups = [width, height, depth];
      const launch = { kernel: rig.kernels.visit, buffers: [{ slot: 0 }], scalars: [width, height], groups };
      using plan = rig.engine.record({ launches: [launch, launch], estimatedMicroseconds });
      const property = fc.asyncProperty(fc.tuple(fc.nat(40), fc.nat(7), fc.nat(5)), async (sizes) => {
        const count = sizes[0] * sizes[1] * sizes[2];
        const counts = await rig.upload(new Int32Array(count + 1));
        rig.engine.stream.run(plan, { buffers: [counts], sizes });
        expect(await rig.download(counts)).toEqual([...Array.from({ length: count }, (_, at) => 2 * (at + 1)), 0]);
        counts.storage.dispose();
      });
      await fc.assert(property, { ...PROPERTY_SETTINGS, examples: [[[1, 1, 1]], [[2, 1, 1]], [[0, 3, 1]]] });
    });

    it('starts each launch when the one before has ended', async () => {
      const { rig } = subject;
      const [length, launchCount] = [37, 60];
      const values = scatteredIntegers(length + launchCount);
      const buffers = [await rig.upload(values), await rig.poisoned(values.length)];
      // Each group reads what its neighbour wrote in the launch before.
      const launches = Array.from({ length: launchCount }, (_, index) =>
        rig.step({ slot: (index + 1) % 2 }, { slot: index % 2, offset: 4 }, values.length - index - 1, 7),
      );
      using plan = rig.engine.record({ launches, estimatedMicroseconds });
      rig.engine.stream.run(plan, { buffers });
      const expected = values.slice(launchCount).map((value) => applySteps(value, launchCount, 7));
      expect((await rig.download(buffers[0])).slice(0, length)).toEqual(expected);
    });

    it('repeats a bound plan, until something of the engine is disposed', async () => {
      const { rig } = subject;
      const { stream } = rig.engine;
      const values = scatteredIntegers(8);
      const buffers = [await rig.upload(values), await rig.poisoned(values.length)];
      const launches = [0, 1].map((from) => rig.step({ slot: 1 - from }, { slot: from }, values.length, 7));
      using plan = rig.engine.record({ launches, estimatedMicroseconds });
      const bound = plan.bind({ buffers });
      for (let run = 0; run < 3; run++) stream.runBound(bound);
      expect(await rig.download(buffers[0])).toEqual(values.map((value) => applySteps(value, 6, 7)));
      buffers[1].storage.dispose();
      expect(bound.isCurrent).toBe(false);
      expect(() => stream.runBound(bound)).toThrow(/bind the plan again/);
      expect(() => stream.runBound({ isCurrent: true })).toThrow(/expected a bound plan/);
    });

    it('binds other buffers, offsets and sizes in each run', async () => {
      const { rig } = subject;
      const values = scatteredIntegers(16);
      const { storage: kept } = await rig.upload(values);
      const launch = rig.step({ slot: 0, offset: 4 }, { storage: kept, offset: { size: 2 } }, { size: 0 }, { size: 1 });
      using plan = rig.engine.record({ launches: [launch], estimatedMicroseconds });
      const property = fc.asyncProperty(fc.nat(8), fc.integer(), fc.nat(8), fc.nat(3), async (count, add, from, to) => {
        const { storage } = await rig.poisoned(12);
        rig.engine.stream.run(plan, { buffers: [{ storage, offset: 4 * to }], sizes: [count, add, 4 * from] });
        const results = values.slice(from, from + count).map((value) => applySteps(value, 1, add));
        expect(await rig.download({ storage })).toEqual(
          Array(12)
            .fill(POISON)
            .toSpliced(to + 1, count, ...results),
        );
        storage.dispose();
      });
      await fc.assert(property, PROPERTY_SETTINGS);
    });

    it('passes scalars of 64 bits', async () => {
      const { rig } = subject;
      const output = await rig.poisoned(6);
      const scalars = [-1, Number.MAX_SAFE_INTEGER, { size: 0 }];
      const launches = [{ kernel: rig.kernels.echo, buffers: [{ slot: 0 }], scalars, groups: [] }];
      using plan = rig.engine.record({ launches, estimatedMicroseconds });
      rig.engine.stream.run(plan, { buffers: [output], sizes: [-(2 ** 40) - 3] });
      const found = new BigInt64Array(await rig.engine.stream.read(output, 24));
      expect([...found]).toEqual([-1n, 2n ** 53n - 1n, -(2n ** 40n) - 3n]);
    });

    it('gives each group local memory of its own', async () => {
      const { rig } = subject;
      const tiles = 24;
      const values = scatteredIntegers(tiles * TILE);
      const buffers = [await rig.poisoned(values.length), await rig.upload(values)];
      const launches = [{ kernel: rig.kernels.reverse, buffers: [{ slot: 0 }, { slot: 1 }], groups: [tiles] }];
      using plan = rig.engine.record({ launches, estimatedMicroseconds });
      rig.engine.stream.run(plan, { buffers });
      expect(await rig.download(buffers[0])).toEqual(values.map((_, at) => values[at ^ (TILE - 1)]));
    });

    it('keeps overlapping runs of one plan apart', async () => {
      const { rig } = subject;
      const [length, runCount] = [50, 12];
      const launches = [0, 1, 2].map((at) => rig.step({ slot: (at + 1) % 2 }, { slot: at % 2 }, length, { size: 0 }));
      using plan = rig.engine.record({ launches, estimatedMicroseconds });
      using second = rig.engine.createStream();
      const inputs = Array.from({ length: runCount }, (_, run) => scatteredIntegers(length, run));
      const bindings = await Promise.all(inputs.map((input) => Promise.all([rig.upload(input), rig.poisoned(length)])));
      rig.occupy();
      const results = bindings.map((buffers, run) => {
        const stream = run % 2 === 0 ? rig.engine.stream : second;
        stream.run(plan, { buffers, sizes: [run] });
        return rig.download(buffers[1], stream);
      });
      const expected = inputs.map((input, run) => input.map((value) => applySteps(value, launches.length, run)));
      expect(await Promise.all(results)).toEqual(expected);
    });

    it('runs a plan without launches', async () => {
      const { engine } = subject.rig;
      using plan = engine.record({ launches: [], estimatedMicroseconds });
      const event = engine.stream.run(plan, { buffers: [] });
      await event;
      expect(event.ended).toBe(true);
    });
  });
}
