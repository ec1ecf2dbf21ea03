// A folder for the files that pass between the sides of a race.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export class ScratchFolder {
  readonly path: string = mkdtempSync(join(tmpdir(), 'tsdnn-peers-'));

  [Symbol.dispose](): void {
    rmSync(this.path, { recursive: true });
  }
}
