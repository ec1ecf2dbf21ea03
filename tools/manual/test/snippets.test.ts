// Every block of code in the pages.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openEngine } from 'tsdnn';
import { beforeEach, expect, test } from 'vitest';
import { testEngines } from '../../test/engines.js';
import { scratchFolder } from '../../test/files.js';
import { listPages, partsOf, ROOT } from '../src/pages.js';
import { runSnippet } from './run-snippet.js';
import { adapterModules, commonNames, FILES, SURROUNDINGS } from './surroundings.js';

/** These would take a GPU, or seconds for each problem. */
const LONG_BENCHMARK = /--mode=P|--engine=gpu/;

const ENGINES = ['wasm', ...testEngines.map(({ name }) => name.split(/[/:]/)[0])];

function blocksOf(...languages) {
  return listPages().flatMap((page) =>
    partsOf(page, 'code')
      .filter(({ lang }) => languages.includes(lang))
      .map(({ text }, index) => ({ page, text, number: index + 1 })),
  );
}

const snippets = blocksOf('ts', 'js')
  .map((block) => ({ on: 'wasm', ...SURROUNDINGS.find(({ text }) => block.text.includes(text)), ...block }))
  .filter(({ on }) => ENGINES.includes(on));

const commands = blocksOf('sh').flatMap(({ text }) =>
  text
    .replaceAll('\\\n', '')
    .split('\n')
    .map((line) => line.replace(/ +#.*/, '')),
);

beforeEach(() => {
  process.chdir(scratchFolder(FILES)('.'));
  mkdirSync('models');
  writeFileSync('models/classifier.onnx', FILES['model.onnx']);
  return () => process.chdir(ROOT);
});

test.each(snippets)('snippet $number of $page runs', async ({ text, on, names }) => {
  await using engine = await openEngine(on);
  await runSnippet(text, { ...(await commonNames(engine)), ...(await names?.(engine)) }, adapterModules(engine));
});

test.each(commands.filter((line) => line.startsWith('tsdnn ')))('%s', (line) => {
  const shortened = LONG_BENCHMARK.test(line)
    ? line.replace(/ --(mode|engine)=\S+/g, '').replace('bench', '$& --mode=L')
    : line;
  const [, ...parameters] = shortened.split(/ +/);
  const output = execFileSync(process.execPath, [join(ROOT, 'packages/tsdnn/dist/cli.js'), ...parameters]);
  expect(output.length).toBeGreaterThan(0);
});

test('the pnpm commands name scripts that exist', () => {
  const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const named = commands.flatMap((line) => /pnpm(?:@\S+)? (?:run )?([a-z][\w:-]*)/.exec(line)?.[1] ?? []);
  expect(Object.keys(scripts)).toEqual(expect.arrayContaining(named));
});
