// Turns a workspace's package.json into the one that is published.
import { relative } from 'node:path';
import { ROOT } from './commands.js';
import type { ExportTarget, Manifest, Package } from './workspace.js';

/** Leads tests and the type checker to the sources, which are not published. */
const SOURCE_CONDITION = '@tsdnn/source';

/** `repository` is the git URL, which npm needs for provenance and for the links in a README. */
export function publishedManifest(
  { folder, manifest }: Package,
  all: readonly Package[],
  repository?: string,
): Manifest {
  const { scripts: _scripts, devDependencies: _devDependencies, ...kept } = manifest;
  const versions = new Map(all.map((each) => [each.manifest.name, `^${each.manifest.version}`]));
  const entries = Object.entries(manifest.exports);
  return {
    ...kept,
    exports: {
      ...Object.fromEntries(entries.map(([path, target]) => [path, publishedTarget(target)])),
      './package.json': './package.json',
    },
    // For TypeScript's `moduleResolution: node10`, the default in CommonJS projects, which does not read `exports`.
    main: commonJsName(fileOf(manifest.exports['.'])),
    types: commonJsName(fileOf(manifest.exports['.'], 'types')),
    typesVersions: {
      '*': Object.fromEntries(
        entries
          .filter(([path]) => path !== '.')
          .map(([path, target]) => [path.slice('./'.length), [commonJsName(fileOf(target, 'types'))]]),
      ),
    },
    files: [...manifest.files, 'prebuilds', '*.md'],
    dependencies: Object.fromEntries(
      Object.entries(manifest.dependencies ?? {}).map(([name, range]) => [name, versions.get(name) ?? range]),
    ),
    publishConfig: { access: 'public' },
    repository: repository && { type: 'git', url: repository, directory: relative(ROOT, folder) },
  };
}

/** The file that Node, or with `types` the type checker, takes for an entry of `exports`. */
export function fileOf(target: ExportTarget, condition: 'default' | 'types' = 'default'): string {
  return typeof target === 'string' ? target : fileOf(target[condition]);
}

/** What a module or a declaration file is called for CommonJS. */
export function commonJsName(file: string): string {
  return file.replace(/\.([jt]s)$/, '.c$1');
}

function publishedTarget(target: ExportTarget): ExportTarget {
  if (typeof target === 'string') return target;
  const { [SOURCE_CONDITION]: _source, types, default: file, browser } = target;
  const { [SOURCE_CONDITION]: _browserSource, ...forBrowsers } = typeof browser === 'object' ? browser : {};
  return {
    ...(browser && { browser: forBrowsers }),
    require: { types: commonJsName(fileOf(types)), default: commonJsName(fileOf(file)) },
    default: { types, default: file },
  };
}
