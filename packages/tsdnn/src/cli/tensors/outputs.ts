// Summarises a model's outputs, and saves them.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { HostTensor } from '@tsdnn/core';
import { blaming } from './files.js';
import { encodeNpy } from './npy.js';
import { decoded } from './values.js';

/** File systems allow 255 bytes. The rest is for a number and the extension. */
const MAX_STEM_BYTES = 200;

const SIGNIFICANT_DIGITS = 6;

export interface Output {
  readonly name: string;
  readonly tensor: Required<HostTensor>;
}

/** NaNs are counted apart, so that one does not hide the range of the rest. */
export function summarize(tensor: Required<HostTensor>): string {
  const { data } = decoded(tensor);
  let [least, greatest, sum, count]: [number | bigint, number | bigint, number, number] = [Infinity, -Infinity, 0, 0];
  for (const value of data) {
    if (Number.isNaN(value)) continue;
    if (value < least) least = value;
    if (value > greatest) greatest = value;
    sum += Number(value);
    count++;
  }
  const parts = count > 0 ? [`min ${rounded(least)}`, `max ${rounded(greatest)}`, `mean ${rounded(sum / count)}`] : [];
  if (count < data.length) parts.push(`${data.length - count} NaN`);
  return parts.join(', ') || 'empty';
}

function rounded(value: number | bigint): number | bigint {
  return typeof value === 'bigint' || Number.isSafeInteger(value)
    ? value
    : Number(value.toPrecision(SIGNIFICANT_DIGITS));
}

/** Returns each output's path. */
export async function saveOutputs(folder: string, outputs: readonly Output[]): Promise<string[]> {
  await blaming(folder, 'make the output folder', mkdir(folder, { recursive: true }));
  const paths = fileNamesFor(outputs.map(({ name }) => name)).map((file) => join(folder, file));
  for (const [at, path] of paths.entries()) {
    await blaming(path, 'write it', writeFile(path, encodeNpy(outputs[at].tensor)));
  }
  return paths;
}

/** A file name for each tensor name: inside the folder, and distinct even where the file system ignores case. */
export function fileNamesFor(names: readonly string[]): string[] {
  const stems = names.map(stemOf);
  const files: string[] = [];
  const taken = new Set<string>();
  // A name that needs no change chooses first, so that its file never holds another tensor.
  const isChanged = (at: number): number => Number(stems[at] !== names[at]);
  for (const at of [...names.keys()].sort((first, second) => isChanged(first) - isChanged(second))) {
    let stem = stems[at];
    for (let copy = 2; taken.has(stem.toLowerCase()); copy++) stem = `${stems[at]}-${copy}`;
    taken.add(stem.toLowerCase());
    files[at] = `${stem}.npy`;
  }
  return files;
}

/** A leading dot would hide the file, and a leading dash would make it look like an option. */
function stemOf(name: string): string {
  const safe = name.normalize().replace(/^[.-]|[^\p{L}\p{N}_.-]/gu, '_');
  const { read } = new TextEncoder().encodeInto(safe, new Uint8Array(MAX_STEM_BYTES));
  return safe.slice(0, read) || 'output';
}
