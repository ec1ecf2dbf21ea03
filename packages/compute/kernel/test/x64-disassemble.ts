// Reads machine code back with objdump, which comes with the C++ compiler that the addons need.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Line {
  readonly offset: number;
  /** In Intel's syntax, without the sizes of memory operands. */
  readonly text: string;
}

const OPTIONS = ['-D', '-b', 'binary', '-m', 'i386:x86-64', '-M', 'intel', '--no-show-raw-insn'];

export function disassemble(bytes: Uint8Array): Line[] {
  const folder = mkdtempSync(join(tmpdir(), 'tsdnn-x64-'));
  try {
    const file = join(folder, 'code.bin');
    writeFileSync(file, bytes);
    const listing = execFileSync('objdump', [...OPTIONS, file], { encoding: 'utf8', maxBuffer: 2 ** 26 });
    return Array.from(listing.matchAll(/^ *([0-9a-f]+):\t(.*)$/gm), ([, offset, text]) => ({
      offset: Number.parseInt(offset, 16),
      text: tidy(text),
    }));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Versions of objdump differ in how they mark EVEX and broadcasts. */
function tidy(text: string): string {
  const marked = text.replace(/DWORD BCST (\[.*?\])/, '$1{1to16}').replace('{evex}', '');
  return marked
    .replace(/\w+ PTR /, '')
    .replace(/\s+/g, ' ')
    .trim();
}
