// The adapter's tests count on the driver to show mistakes. These make each mistake on purpose.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';

const ADAPTERS = fileURLToPath(new URL('../../../packages/xpu', import.meta.url));
const SOURCE = fileURLToPath(new URL('faults.cc', import.meta.url));

describe.runIf(process.env.ZE_ENABLE_ALT_DRIVERS?.includes('ze_test_driver'))('the Level Zero test driver', () => {
  let folder: string;
  const run = (fault: string) => spawnSync(join(folder, 'faults'), [fault], { cwd: folder, encoding: 'utf8' });

  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'tsdnn-ze-faults-'));
    const includes = ['-I', ADAPTERS, '-I', join(ADAPTERS, 'native/include')];
    execFileSync('c++', ['-std=c++20', '-pthread', ...includes, SOURCE, '-o', join(folder, 'faults'), '-ldl']);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  it('keeps the order of commands only where a barrier asks for it', () => {
    expect(run('none')).toMatchObject({ status: 0, stdout: '2' });
    expect(run('no-barrier')).toMatchObject({ status: 0, stdout: '1' });
  });

  it.each([
    ['overrun', 'not inside an allocation'],
    ['free-before', 'memory was destroyed before a command'],
    ['free-in-flight', 'memory was destroyed while the device was using it'],
    ['reset-list', 'a list was reset while'],
    ['reset-event', 'an event was reset while'],
    ['execute-again', 'a list was executed again while'],
  ])('ends the process at the mistake %s', (fault, message) => {
    expect(run(fault)).toMatchObject({ signal: 'SIGABRT', stderr: expect.stringContaining(message) });
  });
});
