// Installs conda-forge's oneDNN into a cache folder and builds the driver against it, each only once.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildDriver, runTool } from '../build-driver.js';
import { driverPath } from '../settings.js';

export const ONEDNN_VERSION = '3.13';

/** Gives the path of the driver's executable. */
export function installOnednnDriver(): string {
  const installer = driverPath('../../conda-prefix');
  const prefix = runTool(installer, ['onednn', `onednn=${ONEDNN_VERSION}.*=omp*`], 'to install oneDNN').trim();
  const libraries = join(prefix, 'lib');
  const files = readdirSync(driverPath('onednn')).map((name) => driverPath(`onednn/${name}`));
  const linking = ['-L', libraries, '-Xlinker', '-rpath', '-Xlinker', libraries, '-ldnnl'];
  return buildDriver('oneDNN', prefix, files, ['-I', join(prefix, 'include'), ...linking]);
}
