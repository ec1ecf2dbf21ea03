// Races benchdnn's problems against a peer that takes them in its own form.
import { type BenchCase, type Problem, parseCases } from '@tsdnn/bench';
import { race } from '../race.js';
import type { Measurement, Results } from '../results.js';
import { nodeProgram, type Settings } from '../settings.js';
import { DeclinedError, Side } from '../side.js';

export interface PrimitivePeer {
  readonly side: Side;
  /** Gives the implementation's name. Throws a `DeclinedError` for what the side cannot do. */
  load(problem: Problem): Promise<string>;
}

/** Whether a problem counts, by what is known of the peer's side: first its implementation, and then also its time. */
export type Admission = (peer: Measurement) => boolean;

export function readCases(args: readonly string[], filter?: RegExp): BenchCase[] {
  const cases = [...parseCases(args)];
  // What a reproducer holds before its driver are the common options that say how to run.
  const misplaced = cases.find(({ driver, reproducer }) => reproducer[0] !== `--${driver.name}`);
  if (misplaced) {
    throw new Error(`${misplaced.reproducer[0]} does not apply to a race, whose own options go before the --`);
  }
  return cases.filter(
    ({ common, reproducer }, index) => index >= common.start && (filter?.test(reproducer.join(' ')) ?? true),
  );
}

export async function racePrimitives(
  cases: readonly BenchCase[],
  peer: PrimitivePeer,
  settings: Settings,
  results: Results,
  admits: Admission = () => true,
  yardstick?: PrimitivePeer,
): Promise<void> {
  await using ours = new Side(nodeProgram('tsdnn-primitive', settings));
  for (const { problem, reproducer, lacking } of cases) {
    await results.add(reproducer.join(' '), async () => {
      if (lacking.length > 0) throw new DeclinedError(`tsdnn: no support for ${lacking.join(' ')}`);
      // Ours loads first, because it says best what is wrong with a problem.
      const ourImplementation = await ours.load(JSON.stringify(reproducer));
      const peerImplementation = await peer.load(problem);
      if (!admits({ implementation: peerImplementation })) return undefined;
      await yardstick?.load(problem);
      const sides = [ours, peer.side, ...(yardstick ? [yardstick.side] : [])];
      const [ourTime, peerTime, yardstickTime] = await race(sides, settings);
      if (!admits({ milliseconds: peerTime })) return undefined;
      return {
        operations: problem.operations,
        ours: { milliseconds: ourTime, implementation: ourImplementation },
        peer: { milliseconds: peerTime, implementation: peerImplementation },
        ...(yardstick && { yardstick: { milliseconds: yardstickTime } }),
      };
    });
  }
}
