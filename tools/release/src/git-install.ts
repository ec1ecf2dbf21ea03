// Makes the root of a clone into an installable package, for `npm install tsdnn@GIT_URL`. Its manifest leads into
// `bundle`, which holds tsdnn with all that it depends on.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { capture, ROOT } from './commands.js';
import { pack } from './pack.js';
import { type Package, withDependencies } from './workspace.js';

export function bundleForGit(all: readonly Package[]): void {
  const tarballs = mkdtempSync(join(tmpdir(), 'tsdnn-git-'));
  const bundle = join(ROOT, 'bundle');
  try {
    pack(
      withDependencies(
        all.filter(({ manifest }) => manifest.name === 'tsdnn'),
        all,
      ),
      tarballs,
    );
    const files = readdirSync(tarballs).map((name) => join(tarballs, name));
    capture(['npm', 'install', '--prefix', bundle, '--global=false', '--no-save', '--ignore-scripts', ...files]);
  } finally {
    rmSync(tarballs, { recursive: true });
  }
}
