// What all commands share, `tsdnn bench`, and the executable as a process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import manifest from '../package.json';
import { tsdnn } from './fixtures.js';

test.each([
  [['--help'], 'devices'],
  [['help', 'run'], '--output-dir'],
  [['run', '-h'], '--output-dir'],
  [['bench', '--help'], 'Options of --conv'],
])('%j gives help', async (args, expected) => {
  expect(await tsdnn(...args)).toEqual({ status: 0, output: expect.stringContaining(expected), errors: '' });
});

test.each([
  [[], /^Usage: tsdnn/],
  [['device'], /^Error: unknown command 'device' \(Did you mean devices\?\)$/],
  [['run'], /^Error: missing required argument 'model'$/],
  [['devices', '--xml'], /^Error: unknown option '--xml'$/],
])('%j is refused', async (args, expected) => {
  expect(await tsdnn(...args)).toEqual({ status: 1, output: '', errors: expect.stringMatching(expected) });
});

describe('tsdnn bench', () => {
  test('keeps the order of options and problems', async () => {
    const { status, output } = await tsdnn('bench', '-v1', '--matmul', '3x5:5x7', '--attr-post-ops=relu', '2x2:2x2');
    expect(status).toBe(0);
    expect(output).toMatch(
      /0:PASSED .* --matmul 3x5:5x7\n.*\n1:PASSED .* --attr-post-ops=relu 2x2:2x2\ntests:2 passed:2/,
    );
  });

  test.each([
    [['--matmul', '2x2:3x3'], 1],
    [['--engine=cuda:99', '--matmul', '2x2:2x2'], 2],
    [['--version'], 2],
    [['--', '--matmul', '2x2:2x2'], 2],
  ])('%j reaches it, and its status comes back', async (args, status) => {
    expect(await tsdnn('bench', ...args)).toMatchObject({ status });
  });
});

describe('the executable', () => {
  const start = (...args: string[]) =>
    spawn(process.execPath, ['--conditions=@tsdnn/source', '--import=tsx', 'src/cli.ts', ...args], {
      cwd: fileURLToPath(new URL('..', import.meta.url)),
    });
  const finish = async (child: ReturnType<typeof start>) => {
    const [errors, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    return { status, errors };
  };

  test("prints the package's version", async () => {
    expect(await text(start('--version').stdout)).toBe(`${manifest.version}\n`);
  });

  test('fails without a stack', async () => {
    expect(await finish(start('run', 'a.onnx', '--engine=x'))).toEqual({
      status: 1,
      errors: expect.stringMatching(/^Error: engine: .*\n$/),
    });
  });

  test('stops quietly when its reader leaves', async () => {
    const child = start('bench', '--repeats-per-prb=1000000', '--matmul', '2x2:2x2');
    await once(child.stdout, 'data');
    child.stdout.destroy();
    expect(await finish(child)).toEqual({ status: 141, errors: '' });
  });
});
