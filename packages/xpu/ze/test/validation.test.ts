// Runs the conformance suite in a process of its own, and reads what the loader's validation layer says of it.
import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { hasTestDriver } from './drivers.js';

const ROOT = fileURLToPath(new URL('../../../..', import.meta.url));

/** tools/with-runtimes has turned on the layer, its parameter checks and its handle tracking. */
const REPORTING = {
  TSDNN_TEST_ENGINES: 'ze',
  ZEL_ENABLE_BASIC_LEAK_CHECKER: '1',
  ZEL_ENABLE_LOADER_LOGGING: '1',
  ZEL_LOADER_LOG_CONSOLE: '1',
  // The layer logs a refused call at this level only.
  ZEL_LOADER_LOGGING_LEVEL: 'trace',
};

function runNode(...parameters: string[]) {
  // Node makes a pipe non-blocking, and the layer falls silent once that is full.
  const folder = mkdtempSync(join(tmpdir(), 'tsdnn-ze-validation-'));
  const file = openSync(join(folder, 'stderr'), 'w');
  const options = { cwd: ROOT, env: { ...process.env, ...REPORTING }, encoding: 'utf8' } as const;
  const { status, stdout } = spawnSync(process.execPath, parameters, { ...options, stdio: ['ignore', 'pipe', file] });
  closeSync(file);
  const stderr = readFileSync(join(folder, 'stderr'), 'utf8');
  rmSync(folder, { recursive: true });
  const lines = stderr.split('\n');
  const count = (name: string) => Number(new RegExp(`${name} = (\\d+)`).exec(stderr)?.[1]);
  // The layer also calls it an error that an event has not been signalled yet.
  const messages = lines.filter((line) => /ERROR \((?!ZE_RESULT_NOT_READY)|\[(warn|error|critical)/.test(line));
  return { status, stdout, count, messages, leaks: lines.filter((line) => line.includes('LEAK')) };
}

function runScript(body: string) {
  const start = "import { openZeEngine } from '@tsdnn/ze'; const engine = await openZeEngine();";
  return runNode('--input-type=module', '-e', start + body);
}

describe.runIf(hasTestDriver)('the validation layer', () => {
  it('has nothing to say of the conformance suite and of recorded plans, and finds no leak', () => {
    const files = ['tools/conformance/test/adapters.test.ts', 'packages/xpu/ze/test/recording.test.ts'];
    // The leak checker reports when the process exits, and vitest kills the processes of its default pool.
    const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--pool=threads', '--no-file-parallelism'];
    const { status, stdout, count, messages, leaks } = runNode(...vitest, '-t', '^(ze|a plan) ', ...files);
    expect({ status, messages, leaks }, stdout).toEqual({ status: 0, messages: [], leaks: [] });
    for (const name of ['zeMemAllocShared', 'zeCommandListCreate', 'zeFenceCreate']) {
      expect(count(name), name).toBeGreaterThan(0);
    }
  });

  it('would show a leak', () => {
    const { leaks } = runScript('engine.allocate(4); process.exit();');
    expect(leaks).toContainEqual(expect.stringMatching(/zeMemFree.*LEAK = 1/));
  });

  it('would show a wrong handle', () => {
    const { messages } = runScript('await engine.stream.importEvent(engine.native.context).then(null, () => {});');
    expect(messages).toEqual([expect.stringMatching(/INVALID_NULL_HANDLE.*zeCommandListAppendWaitOnEvents/)]);
  });
});
