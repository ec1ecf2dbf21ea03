// Makes the root of a clone into an installable package, for `npm install tsdnn@GIT_URL`. Its manifest leads into
// `bundle`, which holds tsdnn with all that it depends on.
import { mkdtempSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { capture, ROOT } from './commands.js';
import { pack } from './pack.js';
import { type Package, withDependencies } from './workspace.js';

export function bundleForGit(all: readonly Package[]): void {
  // In the clone, since a rename cannot leave its file system.
  const scratch = mkdtempSync(join(ROOT, 'node_modules', '.bundle-'));
  const tsdnn = all.filter(({ manifest }) => manifest.name === 'tsdnn');
  pack(withDependencies(tsdnn, all), scratch);
  const tarballs = readdirSync(scratch).map((name) => join(scratch, name));
  capture(['npm', 'install', '--prefix', scratch, '--no-save', '--ignore-scripts', ...tarballs]);
  // `exports` may not lead into a folder called node_modules.
  renameSync(join(scratch, 'node_modules/tsdnn'), join(ROOT, 'bundle'));
  renameSync(join(scratch, 'node_modules'), join(ROOT, 'bundle/node_modules'));
}
