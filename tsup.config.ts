// The build of every package. tsup finds this file from the package's folder; entry points are its arguments.
// It bundles what a package lists only in `devDependencies`. The metafile tells the release whose licences to add.
import { readFileSync } from 'node:fs';
import { defineConfig } from 'tsup';

const WEBGPU_TYPES = '@webgpu/types';

const { dependencies = {} } = JSON.parse(readFileSync('package.json', 'utf8'));

/** The global types that declarations use, which a user's tsconfig.json need not name. Bundling drops such lines. */
const references = ['lib="esnext.disposable"', ...(WEBGPU_TYPES in dependencies ? [`types="${WEBGPU_TYPES}"`] : [])];

export default defineConfig({
  format: 'esm',
  target: 'node20',
  dts: { banner: references.map((reference) => `/// <reference ${reference} />`).join('\n') },
  clean: true,
  metafile: true,
  removeNodeProtocol: false,
  // One build serves Node and browsers, so it takes the form of a library that imports nothing of Node's.
  esbuildOptions: (options) => Object.assign(options, { conditions: ['browser'] }),
});
