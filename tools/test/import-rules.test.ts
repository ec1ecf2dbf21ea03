// Shows that .dependency-cruiser.cjs catches what it is meant to, on small workspaces made for the purpose.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const PACKAGES = ['core', 'xpu/cpu', 'xpu/ocl', 'compute/kernel', 'compute/reference', 'graph/graph'];

/** Files under packages/, each with its one import and the rule that it breaks. */
const IMPORTS = [
  ['graph/graph/src/down.ts', '@tsdnn/core', undefined],
  ['graph/graph/test/adapter.ts', '@tsdnn/cpu', undefined],
  ['compute/kernel/src/up.ts', '@tsdnn/graph', 'only-lower-tiers'],
  ['xpu/cpu/src/sideways.ts', '@tsdnn/ocl', 'only-lower-tiers'],
  ['graph/graph/src/adapter.ts', '@tsdnn/cpu', 'no-adapter-in-compute-or-graph'],
  ['compute/reference/src/shared.ts', '@tsdnn/kernel', 'references-stay-independent'],
  ['core/src/files.ts', 'node:fs', 'core-runs-anywhere'],
  ['xpu/cpu/src/relative.ts', '../../../core/src/index.js', 'only-public-entry-points'],
  ['xpu/cpu/src/deep.ts', '@tsdnn/core/src/index.js', 'resolvable'],
  ['stray/src/index.ts', '@tsdnn/core', 'package-has-a-tier'],
  ['core/src/chicken.ts', './egg.js', 'no-cycles'],
  ['core/src/egg.ts', './chicken.js', undefined],
] as const;

it('reports each broken import rule, and nothing else', () => {
  const workspace = mkdtempSync(join(tmpdir(), 'tsdnn-imports-'));
  onTestFinished(() => rmSync(workspace, { recursive: true }));
  const write = (path: string, text: string) => {
    const file = join(workspace, 'packages', path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  };
  mkdirSync(join(workspace, 'node_modules/@tsdnn'), { recursive: true });
  for (const folder of PACKAGES) {
    write(`${folder}/package.json`, JSON.stringify({ exports: { '.': { '@tsdnn/source': './src/index.ts' } } }));
    write(`${folder}/src/index.ts`, '');
    symlinkSync(join(workspace, 'packages', folder), join(workspace, 'node_modules/@tsdnn', basename(folder)));
  }
  for (const [path, specifier] of IMPORTS) write(path, `import '${specifier}';`);

  const options = ['--config', join(ROOT, '.dependency-cruiser.cjs'), '--output-type', 'json'];
  const { stdout } = spawnSync(join(ROOT, 'node_modules/.bin/depcruise'), [...options, 'packages'], { cwd: workspace });
  const violations: { from: string; rule: { name: string } }[] = JSON.parse(`${stdout}`).summary.violations;
  const expected = IMPORTS.filter(([, , rule]) => rule).map(([path, , rule]) => `packages/${path}: ${rule}`);
  expect(violations.map(({ from, rule }) => `${from}: ${rule.name}`).sort()).toEqual(expected.sort());
});
