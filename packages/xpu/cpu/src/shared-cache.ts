// The size of the cache that a core shares with its neighbours. On AMD, the C library gives the sum of all such caches.
import { readFileSync } from 'node:fs';

const LEVEL3_SIZE = '/sys/devices/system/cpu/cpu0/cache/index3/size';

/** Nothing if there is none, or Linux does not tell. */
export function readLevel3Bytes(): number | undefined {
  try {
    return Number.parseInt(readFileSync(LEVEL3_SIZE, 'utf8'), 10) * 2 ** 10 || undefined;
  } catch {
    return undefined;
  }
}
