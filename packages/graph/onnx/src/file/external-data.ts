// Reads the weights that a model keeps in other files, which must lie in its own folder. Large ones stay in a
// file on the disk until a plan packs them.
import { describeValue, InvalidModelError, OutOfMemoryError } from '@tsdnn/core';
import { isLarge } from '@tsdnn/graph/lowering';
import type { DataFiles } from './data-files.js';
import { describeImpostor, SNIFFED_BYTES } from './decode.js';
import { report, type Watch } from './progress.js';
import type { TensorProto } from './proto.js';
import type { DataFile } from './source.js';
import { checkByteLength, headerOf } from './tensors.js';

interface Reference {
  readonly tensor: TensorProto;
  readonly isLarge: boolean;
  readonly offset: number;
  readonly byteLength: number;
}

function referenceOf(tensor: TensorProto): Reference & { readonly location: string } {
  const header = headerOf(tensor);
  const entries = new Map(tensor.externalData.map(({ key, value }) => [key, value]));
  const count = (key: string, fallback: number): number => {
    const text = entries.get(key) ?? String(fallback);
    if (/^\d{1,15}$/.test(text)) return Number(text);
    throw new InvalidModelError(`${header.owner} has the external ${key} ${describeValue(text)}; expected a count`);
  };
  checkByteLength(header, count('length', header.byteLength));
  return {
    tensor,
    isLarge: isLarge(header.dtype, header.shape),
    location: entries.get('location') ?? '',
    offset: count('offset', 0),
    byteLength: header.byteLength,
  };
}

async function checkLength(file: DataFile, references: readonly Reference[]): Promise<void> {
  for (const { tensor, offset, byteLength } of references) {
    if (offset + byteLength <= file.byteLength) continue;
    const impostor = describeImpostor(await file.read(0, Math.min(file.byteLength, SNIFFED_BYTES)));
    const shortfall = `tensor ${describeValue(tensor.name)} ends at byte ${offset + byteLength} of ${file.byteLength}`;
    throw new InvalidModelError(impostor ? `it is ${impostor}` : `it is truncated: ${shortfall}`);
  }
}

async function readAll(file: DataFile, references: readonly Reference[]): Promise<void> {
  const contents = await Promise.all(references.map(({ offset, byteLength }) => file.read(offset, byteLength)));
  for (const [at, { tensor }] of references.entries()) tensor.rawData = contents[at];
}

/** Fills in the `rawData` or `source` of the external tensors, and gives their bytes, which may be `maxBytes`. */
export async function loadExternalData(
  tensors: readonly TensorProto[],
  files: DataFiles,
  maxBytes: number,
  watch: Watch,
): Promise<number> {
  const byLocation = new Map<string, Reference[]>();
  let total = 0;
  for (const tensor of tensors) {
    if (!tensor.isExternal) continue;
    const reference = referenceOf(tensor);
    const references = byLocation.get(reference.location) ?? [];
    byLocation.set(reference.location, references);
    references.push(reference);
    total += reference.byteLength;
  }
  if (total > maxBytes) {
    throw new OutOfMemoryError(`${files.model.name} has ${total} bytes of weights, and the device only ${maxBytes}`);
  }
  let done = 0;
  const count = (references: readonly Reference[]): void => {
    for (const { byteLength } of references) done += byteLength;
    report(watch, { stage: 'weights', done, total });
  };
  for (const [location, references] of byLocation) {
    const large = references.filter((reference) => reference.isLarge);
    const small = references.filter((reference) => !reference.isLarge);
    await files.with(location, large.length > 0, async (file) => {
      await checkLength(file, references);
      // Reading the small ones in turn would take a round of the event loop for each.
      await readAll(file, small);
      if (!file.isDownloaded && small.length > 0) count(small);
      for (const reference of large) {
        const { tensor, offset, byteLength } = reference;
        if (files.isOpen(location)) tensor.source = files.sourceAt({ file: location, offset, byteLength });
        else await readAll(file, [reference]);
        if (!file.isDownloaded) count([reference]);
      }
    });
  }
  return total;
}
