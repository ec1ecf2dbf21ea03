// Reads the weights that a model keeps in other files, which must lie in its own folder.
import { describeValue, InvalidModelError, OutOfMemoryError, TsdnnError } from '@tsdnn/core';
import { describeImpostor } from './decode.js';
import { Interruption, report, type Watch } from './progress.js';
import type { TensorProto } from './proto.js';
import { type Bytes, type DataFile, fileInMemory, type OpenedSource, reasonOf, viewBytes } from './source.js';
import { checkByteLength, headerOf } from './tensors.js';

/** The contents of the files, by the locations that the model gives for them. */
export type ExternalData = Readonly<Record<string, Bytes>>;

/** A pointer or an error page is no longer than this at its telling start. */
const SNIFFED_BYTES = 256;

interface Reference {
  readonly tensor: TensorProto;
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
  return { tensor, location: entries.get('location') ?? '', offset: count('offset', 0), byteLength: header.byteLength };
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

async function readFrom(
  file: DataFile,
  references: readonly Reference[],
  count: (bytes: number) => void,
): Promise<void> {
  for (const { tensor, offset, byteLength } of references) {
    if (offset + byteLength <= file.byteLength) continue;
    const impostor = describeImpostor(await file.read(0, Math.min(file.byteLength, SNIFFED_BYTES)));
    const shortfall = `tensor ${describeValue(tensor.name)} ends at byte ${offset + byteLength} of ${file.byteLength}`;
    throw new InvalidModelError(impostor ? `it is ${impostor}` : `it is truncated: ${shortfall}`);
  }
  for (const { tensor, offset, byteLength } of references) {
    tensor.rawData = await file.read(offset, byteLength);
    if (!file.isDownloaded) count(byteLength);
  }
}

/** Fills in the `rawData` of the external tensors, which together may take `maxBytes`. */
export async function loadExternalData(
  tensors: readonly TensorProto[],
  source: OpenedSource,
  given: ExternalData,
  maxBytes: number,
  watch: Watch,
): Promise<void> {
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
  let done = 0;
  const count = (bytes: number): void => {
    done += bytes;
    report(watch, { stage: 'weights', done, total });
  };
  for (const [location, references] of byLocation) {
    let file: DataFile | undefined;
    try {
      file = await open(location, source, given);
      await readFrom(file, references, count);
    } catch (cause) {
      if (cause instanceof Interruption) throw cause;
      if (cause instanceof TsdnnError && !(cause instanceof InvalidModelError)) throw cause;
      const message = `cannot read the external data ${describeValue(location)} of ${source.name}: ${reasonOf(cause)}`;
      throw new InvalidModelError(message, { cause });
    } finally {
      await file?.close?.();
    }
  }
}
