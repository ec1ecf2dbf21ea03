// Reads the weights that a model keeps in other files, which must lie in its own folder. Large ones stay in a
// file on the disk until a plan packs them.
import { describeValue, InvalidModelError, OutOfMemoryError, TsdnnError } from '@tsdnn/core';
import { type ConstantSource, isLarge } from '@tsdnn/graph/lowering';
import { describeImpostor } from './decode.js';
import { DiskFile } from './disk-file.js';
import { Interruption, report, type Watch } from './progress.js';
import type { TensorProto } from './proto.js';
import { type Bytes, type DataFile, fileInMemory, type OpenedSource, reasonOf, viewBytes } from './source.js';
import { checkByteLength, headerOf } from './tensors.js';

/** The contents of the files, by the locations that the model gives for them. */
export type ExternalData = Readonly<Record<string, Bytes>>;

/** A pointer or an error page is no longer than this at its telling start. */
const SNIFFED_BYTES = 256;

/** Some exporters write a file for each tensor, and a process may have only so many open. */
const MAX_OPEN_FILES = 16;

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

async function open(location: string, { openBeside }: OpenedSource, given: ExternalData): Promise<DataFile> {
  if (Object.hasOwn(given, location)) return fileInMemory(viewBytes('options.externalData', given[location]));
  const names = location.split(/[/\\]/);
  if (names[0] === '' || names.includes('..') || /^[a-z]:|\0/i.test(location)) {
    throw new InvalidModelError("it must be a relative path inside the model's folder");
  }
  if (openBeside) return openBeside(names);
  throw new InvalidModelError('a model given as bytes has no folder; pass the file in options.externalData');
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

/** Says which file a failure is about, unless it is the caller's own or has another cause. */
function explained(cause: unknown, location: string, modelName: string): unknown {
  if (cause instanceof Interruption || (cause instanceof TsdnnError && !(cause instanceof InvalidModelError)))
    return cause;
  const message = `cannot read the external data ${describeValue(location)} of ${modelName}: ${reasonOf(cause)}`;
  return new InvalidModelError(message, { cause });
}

function sourceIn(file: DiskFile, start: number, location: string, modelName: string): ConstantSource {
  return {
    read: (target, offset) =>
      file.readInto(target, start + offset).catch((cause) => Promise.reject(explained(cause, location, modelName))),
  };
}

/**
 * Fills in the `rawData` or `source` of the external tensors, which together may take `maxBytes`. It adds the files
 * that the sources read to `openFiles`, for the caller to close, and gives the stamps of all files.
 */
export async function loadExternalData(
  tensors: readonly TensorProto[],
  source: OpenedSource,
  given: ExternalData,
  maxBytes: number,
  watch: Watch,
  openFiles: DiskFile[],
): Promise<DataFile['stamp'][]> {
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
    throw new OutOfMemoryError(`${source.name} has ${total} bytes of weights, and the device only ${maxBytes}`);
  }
  const stamps: DataFile['stamp'][] = [];
  let done = 0;
  const count = (references: readonly Reference[]): void => {
    for (const { byteLength } of references) done += byteLength;
    report(watch, { stage: 'weights', done, total });
  };
  for (const [location, references] of byLocation) {
    let file: DataFile | undefined;
    try {
      file = await open(location, source, given);
      stamps.push(file.stamp);
      await checkLength(file, references);
      const mayStayOpen = openFiles.length < MAX_OPEN_FILES && references.some((reference) => reference.isLarge);
      const kept = mayStayOpen && file instanceof DiskFile ? file : undefined;
      if (kept) openFiles.push(kept);
      const isKept = (reference: Reference): boolean => kept !== undefined && reference.isLarge;
      for (const { tensor, offset } of references.filter(isKept)) {
        tensor.source = sourceIn(kept as DiskFile, offset, location, source.name);
      }
      // Reading the small ones in turn would take a round of the event loop for each.
      const small = references.filter((reference) => !reference.isLarge);
      for (const group of [small, ...references.filter((reference) => reference.isLarge).map((one) => [one])]) {
        await readAll(
          file,
          group.filter((reference) => !isKept(reference)),
        );
        if (!file.isDownloaded && group.length > 0) count(group);
      }
    } catch (cause) {
      throw explained(cause, location, source.name);
    } finally {
      if (file instanceof DiskFile && !openFiles.includes(file)) await file.close();
    }
  }
  return stamps;
}
