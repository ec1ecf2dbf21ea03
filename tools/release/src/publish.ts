// Sends tarballs to the registry: the very files that were checked.
import { join } from 'node:path';
import { capture, run } from './commands.js';
import { type Package, tarballName } from './workspace.js';

/** Leaves out the versions that the registry has, so that a release that broke off can be run again. */
export function publish(packages: readonly Package[], tarballs: string, { dryRun = false }): void {
  for (const each of packages) {
    const version = `${each.manifest.name}@${each.manifest.version}`;
    if (isPublished(version)) console.log(`${version} is published already`);
    // Provenance is signed with the workflow's identity, which a dry run lacks.
    else run(['npm', 'publish', join(tarballs, tarballName(each)), '--quiet', dryRun ? '--dry-run' : '--provenance']);
  }
  // The workflow pushes the tags that this prints, and makes a release of each.
  if (!dryRun) run(['pnpm', 'exec', 'changeset', 'tag']);
}

function isPublished(version: string): boolean {
  try {
    return capture(['npm', 'view', version, 'version']).trim() !== '';
  } catch (error) {
    if (String((error as { stderr?: string }).stderr).includes('E404')) return false;
    throw error;
  }
}
