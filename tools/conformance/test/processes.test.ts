// How the adapters behave as part of a Node process. Each scenario runs in its own, on the built packages.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { serialize } from 'node:v8';
import { beforeAll, describe, expect, it } from 'vitest';
import { testEngines } from '../../test/engines.js';
import { applySteps, kernelCode } from '../src/kernels.js';

const SCRIPT = fileURLToPath(new URL('fixtures/scenarios.mjs', import.meta.url));
const MEBIBYTE = 2 ** 20;

/** Dawn says so of some drivers' limits, and has no switch for it. */
const DAWN_WARNING = /^Warning: .* artificially reduced .*\n/gm;

/** The instruction set makes no difference here. */
const engines = testEngines.filter(({ name }) => name !== 'cpu/avx512');

describe.each(engines)('$name in a process', ({ open }) => {
  let input: Buffer;

  beforeAll(async () => {
    await using engine = await open();
    input = serialize({ device: engine.device.engine, code: kernelCode('step', engine.capabilities) });
  });

  /** Returns what the scenario reported, after checking that the process ended by itself and cleanly. */
  function play(scenario: string, status = 0) {
    const child = spawnSync(process.execPath, ['--expose-gc', SCRIPT, scenario], { input, timeout: 100_000 });
    expect({ status: child.status, signal: child.signal, errors: `${child.stderr}`.replace(DAWN_WARNING, '') }).toEqual(
      {
        status,
        signal: null,
        errors: '',
      },
    );
    return JSON.parse(`${child.stdout}`);
  }

  it('stays alive for an awaited run, and no longer', () => {
    expect(play('awaitRun')).toBe(applySteps(0, 20_000_000, 1));
  });

  it('leaves the event loop free during a run', () => {
    expect(play('turnDuringRun')).toEqual({ endedAtFirstTurn: false });
  });

  it('rests when it is idle', () => {
    expect(play('idle').share).toBeLessThan(0.5);
  });

  it('ends with work that nobody awaits', () => {
    expect(play('abandonRun')).toBe('enqueued');
  });

  it.each(['exitDuringRun', 'exitDuringLoad'])('survives %s', (scenario) => {
    expect(play(scenario, 7)).toBe('enqueued');
  });

  it('serves two workers at once, and then the main thread', () => {
    expect(play('shareWithWorkers')).toEqual([1, 2, 3].map((increment) => applySteps(0, 100_000, increment)));
  });

  it('survives the termination of workers at work', () => {
    expect(play('terminateWorkers')).toBe(applySteps(0, 10, 1));
  });

  it('keeps the signal handlers that WebAssembly and the program rely on', () => {
    expect(play('keepSignals')).toEqual({ trap: 'RuntimeError', signal: 'SIGUSR2' });
  });

  it('frees what is disposed', () => {
    const { usedBytes, grownBytes } = play('loadAndDispose');
    expect(usedBytes).toBeGreaterThan(1000 * MEBIBYTE);
    expect(grownBytes).toBeLessThan(usedBytes / 10);
  });

  it('stops the threads of an engine that is forgotten', () => {
    const { before, open, after } = play('forgetEngine');
    expect(open).toBeGreaterThan(before);
    expect(after).toBe(before);
  });
});
