// Installs conda-forge's oneDNN into a cache folder and builds the driver against it, each only once.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { driverPath } from '../settings.js';

export const ONEDNN_VERSION = '3.13';

/** Gives the path of the driver's executable. */
export function installOnednnDriver(): string {
  const prefix = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tsdnn', `onednn-${ONEDNN_VERSION}`);
  const libraries = join(prefix, 'lib');
  if (!existsSync(join(libraries, 'libdnnl.so'))) {
    console.error(`Installing oneDNN ${ONEDNN_VERSION} from conda-forge into ${prefix}`);
    const source = ['--override-channels', '--channel', 'conda-forge', `onednn=${ONEDNN_VERSION}.*=omp*`];
    runTool('micromamba', ['create', '--quiet', '--yes', '--prefix', prefix, ...source], 'to install oneDNN');
  }

  const files = readdirSync(driverPath('onednn')).map((name) => driverPath(`onednn/${name}`));
  const hash = files.reduce((partial, file) => partial.update(readFileSync(file)), createHash('sha256'));
  const executable = join(prefix, `driver-${hash.digest('hex')}`);
  if (!existsSync(executable)) {
    // Built under another name, so that a race beside this one never starts half a file.
    const partial = `${executable}.${process.pid}`;
    const linking = ['-L', libraries, '-Xlinker', '-rpath', '-Xlinker', libraries, '-ldnnl'];
    const sources = files.filter((file) => file.endsWith('.cpp'));
    const args = ['-std=c++17', '-O1', '-I', join(prefix, 'include'), ...sources, '-o', partial, ...linking];
    runTool(process.env.CXX || 'c++', args, 'to build the oneDNN driver');
    renameSync(partial, executable);
  }
  return executable;
}

function runTool(command: string, args: readonly string[], purpose: string): void {
  try {
    execFileSync(command, args, { stdio: ['ignore', 2, 2] });
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Error(`${command} ${isMissing ? 'is not on the PATH, and is needed' : 'failed'} ${purpose}`, {
      cause: error,
    });
  }
}
