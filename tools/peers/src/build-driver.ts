// Builds a C++ driver into the cache folder, once for each version of its sources.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export function cacheFolder(name: string): string {
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tsdnn', name);
}

/** Gives the path of the executable. `flags` follow the sources. */
export function buildDriver(name: string, folder: string, files: readonly string[], flags: readonly string[]): string {
  const hash = files.reduce((partial, file) => partial.update(readFileSync(file)), createHash('sha256'));
  const executable = join(folder, `driver-${hash.digest('hex')}`);
  if (existsSync(executable)) return executable;
  mkdirSync(folder, { recursive: true });
  // Built under another name, so that a race beside this one never starts half a file.
  const partial = `${executable}.${process.pid}`;
  const sources = files.filter((file) => file.endsWith('.cpp'));
  const args = ['-std=c++17', '-O1', ...sources, '-o', partial, ...flags];
  runTool(process.env.CXX || 'c++', args, `to build the ${name} driver`);
  renameSync(partial, executable);
  return executable;
}

/** Gives the standard output. */
export function runTool(command: string, args: readonly string[], purpose: string): string {
  try {
    return execFileSync(command, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Error(`${command} ${isMissing ? 'is not on the PATH, and is needed' : 'failed'} ${purpose}`, {
      cause: error,
    });
  }
}
