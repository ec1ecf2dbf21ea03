import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readProcessorQuota } from '../src/cgroup.js';

function quotaOf(membership: string | undefined, groupFiles: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), 'tsdnn-cgroup-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const files = Object.entries(groupFiles).map(([path, text]) => [`sys/fs/cgroup/${path}`, text]);
  if (membership) files.push(['proc/self/cgroup', membership]);
  for (const [path, text] of files) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${text}\n`);
  }
  return readProcessorQuota(root);
}

describe('the processor quota', () => {
  it('is the tightest on the way to the root, in version 2', () => {
    const files = { 'a/b/cpu.max': 'max 100000', 'a/cpu.max': '150000 100000', 'cpu.max': '400000 100000' };
    expect(quotaOf('0::/a/b', { ...files, 'c/cpu.max': '1000 100000' })).toBe(1.5);
  });

  it('comes from the cpu controller, in version 1', () => {
    const membership = '3:cpuset:/other\n2:cpu,cpuacct:/a:b\n0::/';
    const files = {
      'cpu/a:b/cpu.cfs_quota_us': '150000',
      'cpu/a:b/cpu.cfs_period_us': '50000',
      'cpu/other/cpu.cfs_quota_us': '1000',
      'cpu/other/cpu.cfs_period_us': '50000',
    };
    expect(quotaOf(membership, files)).toBe(3);
  });

  it('is found in a container that mounts its own group as the root', () => {
    const files = { 'cpu/cpu.cfs_quota_us': '50000', 'cpu/cpu.cfs_period_us': '100000' };
    expect(quotaOf('1:cpu:/docker/0123', files)).toBe(0.5);
    expect(quotaOf('0::/../..', { 'cpu.max': '200000 100000' })).toBe(2);
  });

  it.each([
    [undefined, {}],
    ['0::/', {}],
    ['0::/', { 'cpu.max': 'max 100000' }],
    ['0::/', { 'cpu.max': 'nonsense' }],
    ['1:cpu:/', { 'cpu/cpu.cfs_quota_us': '-1', 'cpu/cpu.cfs_period_us': '100000' }],
  ])('is unlimited for %j with %j', (membership, files) => {
    expect(quotaOf(membership, files)).toBe(Number.POSITIVE_INFINITY);
  });
});
