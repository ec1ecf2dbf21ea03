// Disposal, above all while work is in flight.
import { DisposedError } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { applySteps, kernelCode } from './kernels.js';
import { nextTurn, type Subject, scatteredIntegers } from './subject.js';

export function describeDisposal(subject: Subject): void {
  describe('disposal', () => {
    it.each(['in flight', 'held back'])('leaves a run that is %s all that it uses', async (state) => {
      const { rig } = subject;
      const { engine } = rig;
      const values = scatteredIntegers(1000);
      const [kept, scratch, output] = [await rig.upload(values), await rig.poisoned(1000), await rig.poisoned(1000)];
      const [kernel] = await engine.load(kernelCode('step', engine.capabilities));
      const launches = [rig.step({ slot: 0 }, kept, 1000, 1), rig.step({ slot: 1 }, { slot: 0 }, 1000, 1)];
      const plan = engine.record({ launches: launches.map((launch) => ({ ...launch, kernel })) });
      kernel.dispose();
      kept.storage.dispose();
      const stream = engine.createStream();
      rig.occupy(stream);
      stream.run(plan, { buffers: [scratch, output] }, state === 'held back' ? [nextTurn()] : []);
      const result = rig.download(output, stream);
      for (const resource of [plan, scratch.storage, output.storage, stream]) resource.dispose();
      // These would take the place of what was freed too early.
      await Promise.all([1, 2, 3].map(() => rig.poisoned(1000)));
      expect(await result).toEqual(values.map((value) => applySteps(value, 2, 1)));
    });

    it('of an engine takes all that it made, after their work', async () => {
      const rig = await subject.open();
      const { engine } = rig;
      const binding = await rig.upload([1, 2]);
      const children = [binding.storage, rig.kernels.step, engine.record({ launches: [] }), engine.createStream()];
      const events = [rig.occupy(), engine.stream.fill(binding, 0, 4, [nextTurn()])];
      const read = engine.stream.read(binding, 8);
      const closed = engine[Symbol.asyncDispose]();
      for (const resource of [engine, engine.stream, ...children]) expect(resource.disposed).toBe(true);
      await closed;
      for (const event of [...events, read]) expect(event.ended).toBe(true);
      expect([...new Int32Array(await read)]).toEqual([0, 2]);
      for (const resource of [engine, ...children]) resource.dispose();
      expect(() => engine.allocate(4)).toThrow(DisposedError);
      expect(() => engine.createStream()).toThrow(DisposedError);
      expect(() => engine.record({ launches: [] })).toThrow(DisposedError);
    });

    it('of an engine fails the loads under way', async () => {
      const { engine } = await subject.open();
      const loading = expect(engine.load(kernelCode('echo', engine.capabilities))).rejects.toThrow(DisposedError);
      await engine[Symbol.asyncDispose]();
      await loading;
    });
  });
}
