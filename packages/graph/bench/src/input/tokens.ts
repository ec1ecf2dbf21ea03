// Turns a command line into one flat list of tokens, with each batch file's in place of its --batch option.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeValue, InvalidArgumentError } from '@tsdnn/core';
import { BATCH_FOLDER } from '../batches.js';

const BATCH_OPTION = '--batch=';

/** All are far above what oneDNN's own suites need. They stop files that multiply by including each other. */
const MAX_DEPTH = 32;
const MAX_INCLUSIONS = 10_000;
const MAX_TOTAL_BYTES = 32 * 2 ** 20;

export interface Token {
  readonly text: string;
  /** `FILE:LINE`, or `command line`. */
  readonly place: string;
}

/** Runs `read`, and puts the token and its place in front of any complaint about the input. */
export function blaming<Result>(token: Token, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InvalidArgumentError)) throw error;
    throw new InvalidArgumentError(`${token.place}: ${describeValue(token.text)}`, error.message, { cause: error });
  }
}

export function readTokens(args: readonly string[], files = new BatchFiles()): Token[] {
  const tokens: Token[] = [];

  function expand(items: readonly Token[], including: readonly string[]): void {
    for (const token of items) {
      if (token.text.startsWith(BATCH_OPTION)) {
        const file = blaming(token, () => files.open(token.text.slice(BATCH_OPTION.length), including));
        expand(tokenize(file), [...including, file.identity]);
      } else {
        tokens.push(token);
      }
    }
  }
  const commandLine = args.map((text): Token => ({ text, place: 'command line' }));
  expand(commandLine, []);
  return tokens;
}

interface BatchFile {
  readonly path: string;
  /** The same for every path to the file. */
  readonly identity: string;
  readonly text: string;
}

/** Graph files are looked for like batch files, and count toward the same limits. */
export class BatchFiles {
  private readonly folders = new Set<string>();
  private inclusions = 0;
  private bytes = 0;

  /** `including` holds the identities of the files that are being read. */
  open(name: string, including: readonly string[]): BatchFile {
    if (including.length >= MAX_DEPTH) refuse(`is nested more than ${MAX_DEPTH} deep`);
    if (++this.inclusions > MAX_INCLUSIONS) refuse(`is over the limit of ${MAX_INCLUSIONS} inclusions`);
    const path = this.locate(name, including);
    const stats = statSync(path);
    if (!stats.isFile()) refuse(`${path} is not a regular file`);
    this.bytes += stats.size;
    if (this.bytes > MAX_TOTAL_BYTES) refuse(`takes the input over the limit of ${MAX_TOTAL_BYTES / 2 ** 20} MiB`);
    const identity = realpathSync(path);
    if (including.includes(identity)) refuse(`${path} includes itself`);
    this.folders.add(dirname(path));
    return { path, identity, text: readText(path) };
  }

  /** The name as given, beside the including file, in the folder of each batch file so far, then among our own. */
  private locate(name: string, including: readonly string[]): string {
    if (name === '') refuse('expected the name of a file');
    const folders = [...new Set([...including.slice(-1).map(dirname), ...this.folders, BATCH_FOLDER])];
    const candidates = [name, ...folders.map((folder) => join(folder, name))];
    return (
      candidates.find((path) => existsSync(path)) ??
      refuse(`not found; looked in the working folder, ${folders.join(', ')}`)
    );
  }
}

function readText(path: string): string {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    return refuse(`cannot be read: ${(error as Error).message}`);
  }
  return text.includes('\0') ? refuse(`${path} holds NUL bytes, as UTF-16 does; expected UTF-8 text`) : text;
}

function refuse(problem: string): never {
  throw new InvalidArgumentError('batch file', problem);
}

/** A word that starts with `#` ends its line. A backslash at the end of a word, or alone, joins its two neighbours. */
function tokenize({ path, text }: BatchFile): Token[] {
  const tokens: Token[] = [];
  let continued = false;
  for (const [index, line] of text.split(/\r\n|\r|\n/).entries()) {
    for (const word of line.match(/\S+/g) ?? []) {
      if (word.startsWith('#')) break;
      const start: Token | undefined = continued ? tokens.pop() : undefined;
      continued = word.endsWith('\\');
      const joined = (start?.text ?? '') + (continued ? word.slice(0, -1) : word);
      if (joined !== '') tokens.push({ text: joined, place: start?.place ?? `${path}:${index + 1}` });
    }
  }
  return tokens;
}
