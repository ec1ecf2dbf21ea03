// Adds entry points for `require`. They hand out the ES module itself, which Node can do from 20.19 on, so a program
// that loads a package both ways still has one copy of each class and cache.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { commonJsName, fileOf } from './manifest.js';
import type { Manifest } from './workspace.js';

const RELATIVE_IMPORT = /(?<=from |import |import\()'\.\.?\/[^']+(?=')/g;

export function addCommonJs(folder: string, { exports }: Manifest): void {
  for (const file of Object.values(exports).map((target) => fileOf(target))) {
    writeFileSync(join(folder, commonJsName(file)), `module.exports = require('./${basename(file)}');\n`);
  }
  // TypeScript before 5.8 refuses to let CommonJS refer to an ES module's declarations.
  const files = readdirSync(join(folder, 'dist'), { recursive: true, encoding: 'utf8' });
  for (const file of files.filter((name) => name.endsWith('.d.ts')).map((name) => join(folder, 'dist', name))) {
    writeFileSync(commonJsName(file), readFileSync(file, 'utf8').replace(RELATIVE_IMPORT, commonJsName));
  }
}
