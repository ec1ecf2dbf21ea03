#!/usr/bin/env node
// Usage: tsdnn-build-addon NAME [FOLDER]. Compiles native/*.cc into FOLDER/NAME.node, by default in build/.
// It calls the C++ compiler directly, so a build needs no Python, no make and no download.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FLAGS = [
  ...['-std=c++20', '-O2', '-Wall', '-Wextra', '-shared', '-fPIC', '-pthread', '-fvisibility=hidden'],
  // Node would unload the addon with the last worker that uses it, and a driver with it.
  '-Wl,-z,nodelete',
  // Node exports its own copies of the standard library's templates, from another compiler, which would replace ours.
  '-Wl,-Bsymbolic',
  ...['-DNAPI_VERSION=8', '-DNAPI_CPP_EXCEPTIONS', '-DNODE_ADDON_API_DISABLE_DEPRECATED'],
  // A worker that is being terminated cannot take an exception, which would otherwise abort the process.
  '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
];

function fail(message) {
  console.error(`tsdnn-build-addon: ${message}`);
  process.exit(1);
}

function leaveOut(name, reason) {
  console.warn(`tsdnn-build-addon: ${name} is left out, because ${reason}`);
}

function words(text = '') {
  return text.split(/\s+/).filter(Boolean);
}

function build(name, folder) {
  const require = createRequire(import.meta.url);
  const includes = [
    ...['-I', fileURLToPath(new URL('../include', import.meta.url))],
    ...['-isystem', dirname(require.resolve('node-addon-api'))],
    ...['-isystem', require('node-api-headers').include_dir],
  ];
  const sources = readdirSync('native')
    .filter((file) => file.endsWith('.cc'))
    .map((file) => join('native', file));
  const output = join(folder, `${name}.node`);
  // Renamed when it is whole, since a running process may have the old file mapped.
  const partial = `${output}.${process.pid}`;
  const [compiler = 'c++', ...compilerFlags] = words(process.env.CXX);
  const flags = [...compilerFlags, ...FLAGS, ...includes, ...words(process.env.CXXFLAGS)];
  mkdirSync(folder, { recursive: true });
  const { error, status } = spawnSync(compiler, [...flags, ...sources, '-o', partial, '-ldl'], { stdio: 'inherit' });
  if (error) {
    const remedy = 'Install g++ 10 or later, or set CXX to a C++20 compiler, or to none for a build without addons.';
    fail(`cannot run ${compiler} (${error.code}). ${remedy}`);
  }
  if (status !== 0) fail(`${compiler} failed. The addons need a C++20 compiler, such as g++ 10 or later.`);
  renameSync(partial, output);
}

const [name, folder = 'build'] = process.argv.slice(2);
if (!name) fail('expected the name of the addon');
if (process.platform !== 'linux') leaveOut(name, 'the addons run only on Linux');
else if (process.env.CXX === 'none') leaveOut(name, 'CXX is none');
else build(name, folder);
