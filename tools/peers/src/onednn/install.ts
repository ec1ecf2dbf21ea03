// Installs conda-forge's oneDNN into a cache folder and builds the driver against it, each only once.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildDriver, cacheFolder, runTool } from '../build-driver.js';
import { driverPath } from '../settings.js';

export const ONEDNN_VERSION = '3.13';

/** Gives the path of the driver's executable. */
export function installOnednnDriver(): string {
  const prefix = cacheFolder(`onednn-${ONEDNN_VERSION}`);
  const libraries = join(prefix, 'lib');
  if (!existsSync(join(libraries, 'libdnnl.so'))) {
    console.error(`Installing oneDNN ${ONEDNN_VERSION} from conda-forge into ${prefix}`);
    const source = ['--override-channels', '--channel', 'conda-forge', `onednn=${ONEDNN_VERSION}.*=omp*`];
    runTool('micromamba', ['create', '--quiet', '--yes', '--prefix', prefix, ...source], 'to install oneDNN');
  }

  const files = readdirSync(driverPath('onednn')).map((name) => driverPath(`onednn/${name}`));
  const linking = ['-L', libraries, '-Xlinker', '-rpath', '-Xlinker', libraries, '-ldnnl'];
  return buildDriver('oneDNN', prefix, files, ['-I', join(prefix, 'include'), ...linking]);
}
