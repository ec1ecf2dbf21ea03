// A kernel of the operations that the schedules use too seldom for the sample to be sure of them.
import { KernelBuilder, type KernelFunction } from '@tsdnn/kernel';

const LANES = [1, 2, 4];

/** It is only compiled, so its results mean nothing. They are all stored, so that no compiler drops them. */
export function buildRareOperations(): KernelFunction {
  const builder = new KernelBuilder('rare_operations');
  const [input, output] = [builder.buffer('s32', 'read'), builder.buffer('s32', 'write')];
  const count = builder.scalar(0, 100);
  for (const lanes of LANES) {
    const numbers = builder.load(input, 0, { lanes, mask: builder.firstLanes(count, lanes) });
    const parity = builder.variable(builder.not(builder.eq(numbers, 0)));
    builder.loop(0, count, lanes, (at) => {
      builder.write(parity, builder.xor(builder.read(parity), builder.lt(builder.load(input, at, { lanes }), 0)));
    });
    const mask = builder.read(parity);
    const swapped = lanes === 1 ? numbers : builder.swapLanes(builder.gather(input, 0, numbers, { mask }), 1);
    builder.store(output, lanes, builder.add(swapped, builder.laneNumbers(lanes)), { mask });
  }
  return builder.finish();
}
