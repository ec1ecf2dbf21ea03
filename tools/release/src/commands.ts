// Runs other programs. Arguments go as they are, without a shell.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const ROOT: string = fileURLToPath(new URL('../../..', import.meta.url));

export interface CommandOptions {
  /** Default: the repository. */
  readonly cwd?: string;
  /** Default: this process's. */
  readonly env?: NodeJS.ProcessEnv;
}

/** Gives the standard output. A program that fails has its output in the error. */
export function capture([program, ...parameters]: readonly string[], { cwd = ROOT, env }: CommandOptions = {}): string {
  return execFileSync(program, parameters, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });
}

/** Shows the output as it comes. */
export function run([program, ...parameters]: readonly string[], { cwd = ROOT, env }: CommandOptions = {}): void {
  execFileSync(program, parameters, { cwd, env, stdio: ['ignore', 'inherit', 'inherit'] });
}
