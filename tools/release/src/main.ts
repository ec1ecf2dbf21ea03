// The commands behind the root's `pack:all` and `release:*` scripts. They expect a finished build.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { checkGitUrl, checkTarballs } from './checks/index.js';
import { bundleForGit } from './git-install.js';
import { type PackOptions, pack } from './pack.js';
import { publish } from './publish.js';
import { listPackages } from './workspace.js';

const PORTABLE = [
  '--portable',
  'compile the addons for every supported platform, with a toolchain from conda-forge',
] as const;

/** pnpm runs scripts in the root, but a path is meant from where the user stands. */
function userPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}

const program = new Command('release');

program
  .command('pack')
  .description("write every package's tarball")
  .argument('<folder>', 'where they go', userPath)
  .option(...PORTABLE)
  .option('--repository <url>', 'the git URL that the packages name as their source')
  .action((folder: string, options: PackOptions) => {
    pack(listPackages(), folder, options);
    console.log(`Wrote the tarballs to ${folder}`);
  });

program
  .command('check')
  .description('lint the tarballs, and install and use them in empty projects')
  .argument('<folder>', 'where they are', userPath)
  .action((folder: string) => checkTarballs(listPackages(), folder));

program.command('check-git').description('install and use the current commit from its git URL').action(checkGitUrl);

program
  .command('publish')
  .description('publish the tarballs, with provenance')
  .argument('<folder>', 'where they are', userPath)
  .action((folder: string) => publish(listPackages(), folder, {}));

program
  .command('dry-run')
  .description('pack and check, and go through publishing without sending anything')
  .option(...PORTABLE)
  .action((options: PackOptions) => {
    const [packages, folder] = [listPackages(), mkdtempSync(join(tmpdir(), 'tsdnn-release-'))];
    try {
      pack(packages, folder, options);
      checkTarballs(packages, folder);
      publish(packages, folder, { dryRun: true });
    } finally {
      rmSync(folder, { recursive: true });
    }
  });

program
  .command('bundle')
  .description('prepare this clone for an install from its git URL')
  .action(() => bundleForGit(listPackages()));

program.parse();
