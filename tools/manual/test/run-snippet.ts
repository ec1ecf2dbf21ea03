// Runs a block of TypeScript from a page, and compares what it prints with its comments.
import { transform } from 'esbuild';
import { expect } from 'vitest';

const AsyncFunction = (async () => {}).constructor;

const COMMENTED_LOG = /console\.log\((.*)\); \/\/ (.*)$/gm;
const IMPORT = /^import (\{[^}]*\}) from (".*");$/gm;
const NUMBER = /NaN|-?\d+(\.\d+)?/g;

/** `names` are in scope, and `modules` take the place of imports. */
export async function runSnippet(source: string, names: object, modules: object) {
  const printed = new Map<string, unknown[]>();
  const record = (comment, ...values) => printed.set(comment, [...(printed.get(comment) ?? []), ...values]);
  const load = (name) => modules[name] ?? import(/* @vite-ignore */ name);
  const scope = { ...names, record, load, console: { log() {}, error() {} }, process: {} };

  const recording = source.replace(COMMENTED_LOG, (_, values, text) => `record(${JSON.stringify(text)}, ${values});`);
  const { code } = await transform(recording, { loader: 'ts', target: 'node20', format: 'esm' });
  // In a block of its own, so that it may declare a name again.
  const body = `{${code.replace(IMPORT, 'const $1 = await load($2);')}}`;
  await AsyncFunction(...Object.keys(scope), body)(...Object.values(scope));

  expect(scope.process.exitCode ?? 0).toBe(0);
  expect(printed.size).toBe(new Set([...source.matchAll(COMMENTED_LOG)].map(([, , text]) => text)).size);
  for (const [comment, values] of printed) {
    if (typeof values[0] === 'string') expect(values.join(' ')).toBe(comment);
    else if (/^[-\d[]/.test(comment)) expect(values.join().match(NUMBER)).toEqual(comment.match(NUMBER));
  }
}
