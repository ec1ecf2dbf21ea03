// The root's `prepare` script. npm runs it in a clone when it installs tsdnn from a git URL, and then takes what it
// has put into `bundle`. Where pnpm has installed the workspace, it has nothing to do.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';

/** Settings of the user's install that are not meant for this build. */
const USER_SETTINGS = /^(npm_config_(global|prefix|local_prefix|omit)|NODE_ENV)$/;

if (!existsSync('node_modules/.pnpm')) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !USER_SETTINGS.test(name)));
  // Without a compiler, the user still gets the engines that need no addon.
  if (!env.CXX && spawnSync('c++', ['--version']).error) env.CXX = 'none';
  const { packageManager } = JSON.parse(readFileSync('package.json', 'utf8'));
  const pnpm = (...parameters) => execFileSync('npx', ['-y', packageManager, ...parameters], { env, stdio: 'inherit' });

  rmSync('node_modules', { recursive: true, force: true });
  pnpm('install', '--frozen-lockfile');
  pnpm('exec', 'turbo', 'run', 'build', '--filter=tsdnn...', '--output-logs=errors-only');
  pnpm('run', 'release', 'bundle');
}
