// A user's project, outside the repository, that has installed some of tsdnn and nothing else.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { capture } from '../commands.js';

const PROGRAMS = fileURLToPath(new URL('../../programs', import.meta.url));

export class EmptyProject {
  readonly #folder: string;

  /** `installs` are the arguments of `npm install`. */
  constructor(folder: string, installs: readonly string[]) {
    this.#folder = folder;
    writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
    capture(['npm', 'install', '--no-audit', '--no-fund', ...installs], { cwd: folder });
    cpSync(PROGRAMS, folder, { recursive: true });
  }

  installedBytes(): number {
    return 1024 * Number.parseInt(capture(['du', '-sk', 'node_modules'], { cwd: this.#folder }), 10);
  }

  /** Runs this Node with no PATH, so with no compiler or other program, and gives what it prints. */
  node(...parameters: string[]): string {
    const env = { PATH: '', TSDNN_CACHE_DIR: 'off' };
    return capture([process.execPath, ...parameters], { cwd: this.#folder, env }).trim();
  }
}
