// Makes the tarballs from built packages.
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { capture, ROOT } from './commands.js';
import { addCommonJs } from './common-js.js';
import { publishedManifest } from './manifest.js';
import { METAFILE, thirdPartyNotices } from './notices.js';
import { compilePortableAddons, copyHostAddon, hasAddon } from './prebuilds.js';
import type { Package } from './workspace.js';

export interface PackOptions {
  /** Whether the addons are for every supported platform, and not only for machines like this one. */
  readonly portable?: boolean;
  readonly repository?: string;
}

/** Writes a tarball for each of `packages` into `destination`. */
export function pack(packages: readonly Package[], destination: string, options: PackOptions = {}): void {
  const scratch = mkdtempSync(join(tmpdir(), 'tsdnn-pack-'));
  try {
    const folders = packages.map((each, index) => stage(each, packages, join(scratch, String(index)), options));
    mkdirSync(destination, { recursive: true });
    capture(['npm', 'pack', '--pack-destination', destination, ...folders], { cwd: scratch });
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** Fills the folder `staged` with the package as users get it, and returns that folder. */
function stage(source: Package, all: readonly Package[], staged: string, options: PackOptions): string {
  const { folder, manifest } = source;
  for (const part of [...manifest.files, 'README.md', 'CHANGELOG.md']) {
    cpSync(join(folder, part), join(staged, part), { recursive: true, filter: (file) => basename(file) !== METAFILE });
  }
  cpSync(join(ROOT, 'LICENSE'), join(staged, 'LICENSE'));
  const published = publishedManifest(source, all, options.repository);
  writeFileSync(join(staged, 'package.json'), `${JSON.stringify(published, undefined, 2)}\n`);
  addCommonJs(staged, manifest);

  const notices = thirdPartyNotices(folder);
  if (notices) writeFileSync(join(staged, 'THIRD-PARTY-NOTICES.md'), notices);
  if (hasAddon(folder)) (options.portable ? compilePortableAddons : copyHostAddon)(folder, staged);
  return staged;
}
