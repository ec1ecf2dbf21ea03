// Runs ONNX's own node tests, and fails if any gives a wrong result. See the package's README.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { testEngines } from '../../../../tools/test/engines.js';
import { type Outcome, runNodeTest } from './run-node-test.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { filter: { type: 'string', default: '' }, every: { type: 'string', default: '1' } },
});
if (positionals.length !== 1) throw new Error('usage: node-tests FOLDER [--filter REGEX] [--every N]');
const [folder] = positionals;
const names = readdirSync(folder)
  .filter((name) => new RegExp(values.filter).test(name))
  .filter((_, at) => at % Number(values.every) === 0);

await using engine = await testEngines[0].open();
const counts = new Map<string, number>();
for (const name of names) {
  const { verdict, reason, isEligible }: Outcome = await runNodeTest(engine, join(folder, name));
  const key = `${isEligible ? 'eligible' : 'other'} ${verdict}`;
  counts.set(key, (counts.get(key) ?? 0) + 1);
  if (verdict === 'wrong' || (verdict === 'refused' && isEligible)) console.log(`${verdict} ${name}: ${reason}`);
  if (verdict === 'wrong') process.exitCode = 1;
}
console.log(testEngines[0].name, Object.fromEntries([...counts].sort()));
