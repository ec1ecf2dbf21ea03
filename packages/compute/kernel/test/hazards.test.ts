// What shader languages make hard: neighbouring bytes, and constants that their compilers would refuse.
import { expect, it } from 'vitest';
import { KernelBuilder } from '../src/index.js';
import { describeOnEngines, poisoned, runKernel } from './run-kernel.js';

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
