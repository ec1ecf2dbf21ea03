// What shader languages make hard: neighbouring bytes, many buffers, and constants that their compilers would refuse.
import { expect, it } from 'vitest';
import { KernelBuilder, laneList } from '../src/index.js';
import { describeOnEngines, poisoned, runKernel, vectorLanes } from './run-kernel.js';

describeOnEngines((engine) => {
  it.each([
    ['u8', Uint8Array],
    ['u16', Uint16Array],
  ] as const)('keeps each %s that other threads and groups store beside it', async (element, array) => {
    const [threads, groups] = [engine().capabilities.schedule === 'work-group' ? 32 : 1, 67];
    const k = new KernelBuilder('neighbours', [threads, 1, 1]);
    const position = k.add(k.mul(k.thread(0), groups), k.group(0, groups));
    k.store(k.buffer(element, 'write'), position, k.mul(k.convert(position, 's32'), 40_503));
    const output = poisoned(new array(threads * groups + 2));
    const expected = output.map((poison, at) => (at > 0 && at <= threads * groups ? (at - 1) * 40_503 : poison));
    await runKernel(engine(), k.finish(), [output], { groups: [groups], offsets: [array.BYTES_PER_ELEMENT] });
    expect(output).toEqual(expected);
  });

  it('reads more buffers, of every type, than WebGPU has bindings', async () => {
    const arrays = { f32: Float32Array, s32: Int32Array, s64: BigInt64Array, s8: Int8Array, u16: Uint16Array };
    const elements = Array.from({ length: 25 }, (_, at) => Object.keys(arrays)[at % 5]);
    const lanes = vectorLanes(engine()).at(-1);
    const k = new KernelBuilder('many');
    const sources = elements.map((element) => k.buffer(element, 'read'));
    const target = k.buffer('f32', 'write');
    for (const [at, source] of sources.entries()) {
      const loaded = k.load(source, lanes, { lanes: source.element === 's64' ? 1 : lanes });
      k.store(target, at * lanes, k.convert(loaded, 'f32'), { lanes });
    }
    const inputs = elements.map((element, at) =>
      arrays[element].from({ length: 2 * lanes + 1 }, (_, position) =>
        (element === 's64' ? BigInt : Number)(7 * position - 5 * at),
      ),
    );
    const output = poisoned(new Float32Array(elements.length * lanes));
    await runKernel(engine(), k.finish(), [...inputs, output]);
    const row = (input, at) =>
      laneList(lanes).map((lane) => Number(input[lanes + (elements[at] === 's64' ? 0 : lane)]));
    expect([...output]).toEqual(inputs.flatMap(row));
  });

  it('takes constants that overflow, and bad ones in code that does not run', async () => {
    const k = new KernelBuilder('overflows');
    const [floats, words, local] = [k.buffer('f32', 'write'), k.buffer('s32', 'write'), k.local('f32', 4)];
    k.store(floats, 0, k.fma(k.constant('f32', 3e38), 2, 3e38));
    k.store(floats, 1, k.bitcast(k.constant('s32', 0xff80_0000), 'f32'));
    k.store(words, 0, k.shiftLeft(k.constant('s32', 0x4000_0003), 30));
    const count = k.scalar(0, 9);
    k.if(k.lt(0, count), () => k.store(floats, k.div(count, 0), k.load(local, 99)));
    const outputs = [poisoned(new Float32Array(2)), poisoned(new Int32Array(1))];
    await runKernel(engine(), k.finish(), outputs, { scalars: [0] });
    expect([...outputs[0], ...outputs[1]]).toEqual([Infinity, -Infinity, -(2 ** 30)]);
  });
});
