// The processor time that Linux control groups allow. Threads beyond it would only get the process throttled.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

/** The tightest quota of the process's groups and their ancestors, in processors. Infinity if there is none. */
export function readProcessorQuota(root = '/'): number {
  let quota = Number.POSITIVE_INFINITY;
  for (const line of readText(join(root, 'proc/self/cgroup')).split('\n')) {
    const [, controllers, group] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    const isVersion2 = controllers === '';
    if (!isVersion2 && !controllers?.split(',').includes('cpu')) continue;
    const mount = join(root, 'sys/fs/cgroup', isVersion2 ? '' : 'cpu');
    // A container often has its own group mounted as the root, which the last step then finds.
    for (const ancestor of withAncestors(posix.normalize(group))) {
      quota = Math.min(quota, readLimit(join(mount, ancestor), isVersion2));
    }
  }
  return quota;
}

function withAncestors(group: string): string[] {
  return group === '/' ? [group] : [group, ...withAncestors(posix.dirname(group))];
}

/** No limit is spelt `max` in version 2 and -1 in version 1. */
function readLimit(folder: string, isVersion2: boolean): number {
  const [time, period] = isVersion2
    ? readText(join(folder, 'cpu.max')).split(' ')
    : ['cpu.cfs_quota_us', 'cpu.cfs_period_us'].map((file) => readText(join(folder, file)));
  const limit = Number(time) / Number(period);
  return limit > 0 ? limit : Number.POSITIVE_INFINITY;
}

/** A file that is missing or unreadable sets no limit. */
function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
