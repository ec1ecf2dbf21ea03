// Events, dependencies and the order of a stream.
import { describe, expect, it } from 'vitest';
import { createGate, nextTurn, POISON, type Subject } from './subject.js';

export function describeEvents(subject: Subject): void {
  describe('events', () => {
    it('end without being awaited', async () => {
      const event = subject.rig.occupy();
      await expect.poll(() => event.ended, { interval: 1, timeout: 60_000 }).toBe(true);
    });

    it('give the same result to all who await them', async () => {
      const { rig } = subject;
      const binding = await rig.upload([3]);
      const earlier = rig.occupy();
      const event = rig.engine.stream.read(binding, 4);
      const [first, second] = await Promise.all([event, event]);
      expect([earlier.ended, event.ended]).toEqual([true, true]);
      expect(second).toBe(first);
      expect(await event).toBe(first);
    });

    it('have all ended after finish', async () => {
      const { rig } = subject;
      const binding = await rig.poisoned(1);
      const events = [rig.occupy(), rig.engine.stream.fill(binding, 0, 4, [nextTurn()]), rig.occupy()];
      await rig.engine.stream.finish();
      expect(events.map((event) => event.ended)).toEqual([true, true, true]);
    });

    it.each(['submitted', 'held back'])('order two streams when the first command is %s', async (state) => {
      const { rig } = subject;
      const [source, destination] = [await rig.poisoned(2), await rig.poisoned(2)];
      using second = rig.engine.createStream();
      rig.occupy();
      const written = rig.engine.stream.write(source, Int32Array.of(1, 2), state === 'held back' ? [nextTurn()] : []);
      second.copy(destination, source, 8, [written]);
      expect(await rig.download(destination, second)).toEqual([1, 2]);
    });

    it('order two engines', async () => {
      const { rig, other } = subject;
      const binding = await rig.poisoned(1);
      const foreign = other.occupy();
      await rig.engine.stream.fill(binding, 0, 4, [foreign]);
      expect(foreign.ended).toBe(true);
      expect(await rig.download(binding)).toEqual([0]);
    });

    it('hold a stream, and no other, behind a promise', async () => {
      const { rig } = subject;
      const binding = await rig.poisoned(2);
      using held = rig.engine.createStream();
      const gate = createGate();
      const data = Int32Array.of(1, 2);
      const first = held.write(binding, data, [gate.promise]);
      const second = held.write(binding, data.fill(3).subarray(1));
      data.fill(0);
      await nextTurn();
      expect(await rig.download(binding)).toEqual([POISON, POISON]);
      expect([first.ended, second.ended]).toEqual([false, false]);
      gate.open();
      expect(await rig.download(binding, held)).toEqual([3, 2]);
    });

    it('pass an error on to their dependents, and the stream goes on', async () => {
      const { rig, other } = subject;
      const [binding, foreignBinding] = [await rig.poisoned(2), await other.poisoned(1)];
      using second = rig.engine.createStream();
      const gate = createGate();
      const error = new Error('the input never came');
      const failed = rig.engine.stream.fill(binding, 0, 4, [gate.promise]);
      const dependents = [
        rig.engine.stream.fill(binding, 0, 4, [failed]),
        second.fill(binding, 0, 4, [failed]),
        other.engine.stream.fill(foreignBinding, 0, 4, [failed]),
      ];
      rig.engine.stream.write({ ...binding, offset: 4 }, Int32Array.of(5));
      gate.fail(error);
      for (const event of dependents) await expect(event).rejects.toBe(error);
      await expect(second.fill(binding, 0, 4, [failed])).rejects.toBe(error);
      expect(failed.ended).toBe(true);
      expect(await rig.download(binding)).toEqual([POISON, 5]);
      expect(await other.download(foreignBinding)).toEqual([POISON]);
    });

    it('leave the first error that nobody awaited to finish, once', async () => {
      const { rig } = subject;
      const binding = await rig.poisoned(1);
      using stream = rig.engine.createStream();
      const errors = ['awaited', 'first', 'second'].map((message) => new Error(message));
      const [awaited] = errors.map((error) => stream.fill(binding, 0, 4, [Promise.reject(error)]));
      await nextTurn();
      await expect(awaited).rejects.toBe(errors[0]);
      await expect(stream.finish()).rejects.toBe(errors[1]);
      await expect(stream.finish()).resolves.toBeUndefined();
    });
  });
}
