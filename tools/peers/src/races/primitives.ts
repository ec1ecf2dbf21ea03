// Races benchdnn's problems against a peer that takes them in its own form.
import { type BenchCase, type Problem, parseCases } from '@tsdnn/bench';
import { type DescriptorOptions, MemoryDescriptor, type Shape } from '@tsdnn/core';
import { race } from '../race.js';
import type { Results } from '../results.js';
import { nodeProgram, type Settings } from '../settings.js';
import { DeclinedError, type Program, Side } from '../side.js';

export interface PrimitivePeer {
  readonly program: Program;
  /** The description that its side loads. Throws a `DeclinedError` for what the side cannot express. */
  describe(driver: string, problem: Problem): string;
}

/** A tensor as the peers' drivers take it. Null strides mean `any`. */
export function plainLayout(options: DescriptorOptions): { shape: Shape; strides: readonly number[] | null } {
  const { shape, strides, blocks, isAny, dtype, tag } = MemoryDescriptor.from(options);
  if (dtype === 'f32' && blocks.length === 0) return { shape, strides: isAny ? null : strides };
  throw new DeclinedError(`the peer's driver takes f32 with any or a plain layout, not ${dtype} ${tag}`);
}

export function readCases(args: readonly string[]): BenchCase[] {
  const cases = [...parseCases(args)];
  // What a reproducer holds before its driver are the common options that say how to run.
  const misplaced = cases.find(({ driver, reproducer }) => reproducer[0] !== `--${driver.name}`);
  if (misplaced) {
    throw new Error(`${misplaced.reproducer[0]} does not apply to a race, whose own options go before the --`);
  }
  return cases.filter(({ common }, index) => index >= common.start);
}

export async function racePrimitives(
  cases: readonly BenchCase[],
  { program, describe }: PrimitivePeer,
  settings: Settings,
  results: Results,
): Promise<void> {
  await using ours = new Side(nodeProgram('tsdnn-primitive', settings));
  await using peer = new Side(program);
  for (const { driver, problem, reproducer, lacking } of cases) {
    await results.add(reproducer.join(' '), async () => {
      if (lacking.length > 0) throw new DeclinedError(`tsdnn: no support for ${lacking.join(' ')}`);
      // Ours loads first, because it says best what is wrong with a problem.
      const ourImplementation = await ours.load(JSON.stringify(reproducer));
      const peerImplementation = await peer.load(describe(driver.name, problem));
      const [ourTime, peerTime] = await race([ours, peer], settings);
      return {
        operations: problem.operations,
        ours: { milliseconds: ourTime, implementation: ourImplementation },
        peer: { milliseconds: peerTime, implementation: peerImplementation },
      };
    });
  }
}
