// The built package in a browser's bundle, as Vite and esbuild make it with no configuration.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build as buildWithEsbuild } from 'esbuild';
import { build as buildWithVite, createLogger } from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import * as browser from '../src/browser.js';
import * as node from '../src/index.js';
import { reluModel } from './fixtures.js';

const MOST_GZIPPED_BYTES = 400_000;

/** It keeps every export, so that none is shaken out. */
const PROGRAM = `
import * as tsdnn from 'tsdnn';
globalThis.tsdnn = tsdnn;
tsdnn.loadOnnx(Uint8Array.of(${reluModel([2]).join()})).then(async (model) => {
  const outputs = await model.run({ x: { shape: [2], data: Float32Array.of(-1, 2) } });
  console.log(model.engine.name, Object.values(outputs)[0].data.join());
});`;

let root: string;

beforeAll(() => {
  root = mkdtempSync(join(tmpdir(), 'tsdnn-bundle-'));
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(fileURLToPath(new URL('..', import.meta.url)), join(root, 'node_modules/tsdnn'));
  writeFileSync(join(root, 'main.js'), PROGRAM);
  writeFileSync(join(root, 'index.html'), '<script type="module" src="./main.js"></script>');
});

afterAll(() => rmSync(root, { recursive: true }));

test('esbuild makes one small file, which runs a model', async () => {
  const options = { entryPoints: [join(root, 'main.js')], bundle: true, minify: true, write: false };
  // esbuild gives these only for files outside node_modules, as the linked packages here are.
  const logOverride = { 'empty-import-meta': 'silent', 'ignored-bare-import': 'silent' };
  const { outputFiles, warnings } = await buildWithEsbuild({ ...options, logOverride });
  expect(warnings).toEqual([]);
  expect(outputFiles).toHaveLength(1);
  const [{ text }] = outputFiles;
  expect(gzipSync(text).length).toBeLessThan(MOST_GZIPPED_BYTES);
  const env = { PATH: process.env.PATH };
  expect(execFileSync(process.execPath, { input: text, encoding: 'utf8', cwd: root, env })).toBe('wasm 0,2\n');
});

test("Vite makes small scripts and nothing else, and meets none of Node's modules", async () => {
  const warnings = [];
  const customLogger = { ...createLogger('silent'), warn: (message) => warnings.push(message) };
  const { output } = await buildWithVite({ root, configFile: false, customLogger, build: { write: false } });
  expect(warnings).toEqual([]);
  expect(output.filter(({ type }) => type !== 'chunk').map(({ fileName }) => fileName)).toEqual(['index.html']);
  const sizes = output.map(({ code = '' }) => gzipSync(code).length);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(MOST_GZIPPED_BYTES);
});

test("browsers get Node's exports, and are told which engines need Node", async () => {
  expect(Object.keys(browser).sort()).toEqual(Object.keys(node).sort());
  await expect(browser.openEngine('cuda:0')).rejects.toThrow(node.UnavailableError);
  await expect(browser.openEngine('webgpu', { threads: 0 })).rejects.toThrow(node.InvalidArgumentError);
});
