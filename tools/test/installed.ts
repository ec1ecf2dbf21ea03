// Tests that need a program or a header which the machine may lack.
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { describe, expect, it } from 'vitest';

/** Takes a program's name or a file's absolute path. */
export function isInstalled(name: string): boolean {
  if (isAbsolute(name)) return existsSync(name);
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, name)));
}

/**
 * Declares `suite` if `name` is installed. Otherwise it says what was left out and where that comes from, which with
 * CI=true is a failure unless the check is `optional`.
 */
export function describeIfInstalled(name: string, source: string, suite: () => void, { optional = false } = {}): void {
  if (isInstalled(name)) {
    describe(`with ${name}`, suite);
    return;
  }
  const advice = `Left out the checks with ${name}: install ${source}`;
  if (optional || process.env.CI !== 'true') process.stderr.write(`${advice}\n`);
  else it(`finds ${name}`, () => expect(isInstalled(name), advice).toBe(true));
}
