// On a CPU, the approximated functions stay within a few roundings, which is far less than the references allow.
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { onEngines } from '../../../../tools/test/suites.js';
import { describeEltwise } from '../src/index.js';
import { runTyped, tensorOf } from './check-typed.js';

onEngines([...testEngines.filter(({ name }) => name.startsWith('cpu')), interpreterEngines[0]], (engine) => {
  test.each([
    ['tanh', 3e-7, 0],
    ['elu', 3e-7, 0],
    ['soft_relu', 4e-7, 0],
    ['gelu_erf', 2e-7, 1e-7],
  ] as const)('%s is accurate on a fine grid', async (algorithm, relative, absolute) => {
    const src = tensorOf(
      [8192],
      Float32Array.from({ length: 8192 }, (_, at) => ((at - 4096) / 2048) ** 3),
    );
    const { dst } = await runTyped(describeEltwise(engine(), { algorithm, alpha: 1, src: { shape: src.shape } }), {
      src,
    });
    const { data: exact } = reference.evaluate(reference.eltwise({ algorithm, alpha: 1, src }));
    const excess = exact.map((value, at) => Math.abs(dst.data[at] - value) - relative * Math.abs(value) - absolute);
    expect(Math.max(...excess)).toBeLessThanOrEqual(0);
  });
});
