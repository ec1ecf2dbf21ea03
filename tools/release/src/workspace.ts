// The packages that are published.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { capture } from './commands.js';

/** An entry of `exports`: a file, or a choice by conditions. */
export type ExportTarget = string | { readonly [condition: string]: ExportTarget };

export interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly exports: Readonly<Record<string, ExportTarget>>;
  readonly files: readonly string[];
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly [field: string]: unknown;
}

export interface Package {
  readonly folder: string;
  readonly manifest: Manifest;
}

export function readManifest(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}

/** Each package comes after those that it depends on, which is the order to publish them in. */
export function listPackages(): Package[] {
  const projects: { path: string; private: boolean }[] = JSON.parse(
    capture(['pnpm', 'list', '--recursive', '--json', '--depth', '-1']),
  );
  const all = projects.filter((project) => !project.private).map(({ path }) => toPackage(path));
  return withDependencies(all, all);
}

/** `wanted` and all of the workspace that they need, dependencies first. */
export function withDependencies(wanted: readonly Package[], all: readonly Package[]): Package[] {
  const ordered = wanted.flatMap((each) => {
    const needed = all.filter(({ manifest }) => each.manifest.dependencies?.[manifest.name]);
    return [...withDependencies(needed, all), each];
  });
  return [...new Set(ordered)];
}

/** The name that `npm pack` gives. */
export function tarballName({ manifest: { name, version } }: Package): string {
  return `${name.replace('@', '').replace('/', '-')}-${version}.tgz`;
}

function toPackage(folder: string): Package {
  return { folder, manifest: readManifest(folder) };
}
