// What may befall the cache on disk, in real processes of the built command.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, watch } from 'node:fs';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { testEngines } from '../../../tools/test/engines.js';
import { onnxModel, scratchFolder } from './fixtures.js';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));

const MODEL = onnxModel(
  [['x', 'FLOAT', [8, 8]]],
  [
    ['MatMul', ['x', 'x'], 'product'],
    ['Softmax', ['product'], 'y'],
  ],
  [['y', 'FLOAT', [8, 8]]],
);

/** One keeps plans there, and the other kernels. */
const ENGINES = ['cpu', 'ocl'].filter((engine) => testEngines.some(({ name }) => name.startsWith(engine)));

describe.each(ENGINES)('on %s', (engine) => {
  function start(path, settings) {
    const env = { ...process.env, XDG_CACHE_HOME: undefined, TSDNN_CACHE_DIR: undefined, ...settings };
    return spawn(process.execPath, [CLI, 'run', path('model.onnx'), '--engine', engine], { env });
  }

  async function outcomeOf(child) {
    const [report, errors, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { output: /^output.*/m.exec(report)?.[0], errors, status };
  }

  const CLEAN = { output: expect.stringContaining('mean 0.125'), errors: '', status: 0 };

  test('a process that is killed as it writes harms no later one', async () => {
    const path = scratchFolder({ 'model.onnx': MODEL });
    const settings = { TSDNN_CACHE_DIR: path('cache') };
    mkdirSync(path('cache'), { mode: 0o700 });
    const victim = start(path, settings);
    const watcher = watch(path('cache'), () => victim.kill('SIGKILL'));
    await once(victim, 'exit');
    watcher.close();
    expect(readdirSync(path('cache'))).not.toEqual([]);

    const mending = await outcomeOf(start(path, settings));
    expect(mending).toEqual(CLEAN);
    expect(await outcomeOf(start(path, settings))).toEqual(mending);
  });

  test('a home folder that cannot be written only costs time', async () => {
    const path = scratchFolder({ 'model.onnx': MODEL });
    mkdirSync(path('home'));
    chmodSync(path('home'), 0o555);
    // Modes do not stop root, but nobody can make a folder in /proc.
    const HOME = process.getuid?.() === 0 ? '/proc' : path('home');
    expect(await outcomeOf(start(path, { HOME }))).toEqual(CLEAN);
  });
});
