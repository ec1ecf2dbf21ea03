// Gets a model's bytes, and the files beside it, from a path, a URL or memory.
import { describeValue, InvalidArgumentError, InvalidModelError } from '@tsdnn/core';
import { DiskFile, nodeModule } from './disk-file.js';
import { Interruption, type LoadProgress, report, type Watch } from './progress.js';

export type Bytes = Uint8Array | ArrayBuffer;
export type ModelSource = string | URL | Bytes;

/** A file that holds weights. */
export interface DataFile {
  readonly byteLength: number;
  /** Whether its progress was reported as it arrived. */
  readonly isDownloaded?: boolean;
  /** If present, it changes with the contents. */
  readonly stamp?: string;
  /** The range is inside the file. Nobody else holds the result. */
  read(offset: number, byteLength: number): Promise<Uint8Array>;
}

export interface OpenedSource extends Pick<DataFile, 'stamp'> {
  /** As messages call the model. */
  readonly name: string;
  /** Nobody else holds the bytes. A file is open, and the caller closes it. */
  readonly contents: Uint8Array | DiskFile;
  /** Opens a file in the model's folder, if it has one, by the names on the way there. */
  readonly openBeside?: (names: readonly string[]) => Promise<DataFile>;
}

/** Protocol buffers end here. Larger models keep their weights in other files. */
const MAX_MODEL_BYTES = 2 ** 31 - 1;

/** A larger file stays on the disk, so that its weights are never in memory twice. */
export const MAX_KEPT_BYTES = 8 * 2 ** 20;

/** By the objects' own tags, which unlike `instanceof` also hold across realms. */
export function viewBytes(argument: string, bytes: Bytes, expected = 'a Uint8Array or an ArrayBuffer'): Uint8Array {
  const tag = bytes?.[Symbol.toStringTag];
  if (tag === 'Uint8Array') return bytes as Uint8Array;
  if (tag === 'ArrayBuffer') return new Uint8Array(bytes);
  throw new InvalidArgumentError(argument, `expected ${expected}, got ${describeValue(bytes)}`);
}

/** A single piece is not copied. */
export function joinBytes(pieces: readonly Uint8Array[]): Uint8Array {
  if (pieces.length === 1) return pieces[0];
  const bytes = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const piece of pieces) {
    bytes.set(piece, offset);
    offset += piece.length;
  }
  return bytes;
}

export function fileInMemory(bytes: Uint8Array): DataFile {
  return {
    byteLength: bytes.length,
    read: async (offset, byteLength) => new Uint8Array(bytes.subarray(offset, offset + byteLength)),
  };
}

export async function openSource(source: ModelSource, watch: Watch): Promise<OpenedSource> {
  if (typeof source !== 'string' && !(source instanceof URL)) {
    return { name: 'the model', contents: new Uint8Array(viewBytes('source', source, 'a path, a URL or bytes')) };
  }
  try {
    const isUrl = source instanceof URL || /^(https?|file|data|blob):/i.test(source);
    if (!isUrl) return await openPath(source, watch);
    const url = new URL(source);
    return await (url.protocol === 'file:'
      ? openPath(nodeModule('node:url').fileURLToPath(url), watch)
      : openUrl(url, watch));
  } catch (cause) {
    if (cause instanceof Interruption) throw cause;
    const shown = source instanceof URL ? withoutSecrets(source) : source.replace(/^(https?:[^?]*)\?.*/is, '$1');
    throw new InvalidArgumentError('source', `cannot read ${describeValue(shown)}: ${reasonOf(cause)}`, { cause });
  }
}

export function reasonOf(error: unknown): string {
  const { code, message, cause } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT') return 'there is no such file';
  return cause instanceof Error ? `${message} (${cause.message})` : message;
}

function withoutSecrets({ protocol, host, pathname }: URL): string {
  return `${protocol}//${host}${pathname}`;
}

async function openPath(given: string, watch: Watch): Promise<OpenedSource> {
  const [{ realpath }, path] = [nodeModule('node:fs/promises'), nodeModule('node:path')];
  const folder = path.dirname(path.resolve(given));
  const openBeside = async (names: readonly string[]): Promise<DataFile> => {
    const [target, ...homes] = await Promise.all([
      realpath(path.join(folder, ...names)),
      realpath(folder),
      // Model caches keep links to the model and to its data, which lead into one other folder.
      realpath(given).then(path.dirname),
    ]);
    if (homes.some((home) => target.startsWith(path.join(home, path.sep)))) return DiskFile.open(target);
    throw new InvalidModelError("it is a link that leads out of the model's folder");
  };
  const file = await DiskFile.open(given);
  let contents: OpenedSource['contents'] | undefined;
  try {
    const { byteLength, stamp } = file;
    if (byteLength > MAX_MODEL_BYTES) throw new InvalidModelError('it is over the limit of 2 GiB for an ONNX file');
    report(watch, { stage: 'model', done: 0, total: byteLength });
    contents = byteLength > MAX_KEPT_BYTES ? file : await file.read(0, byteLength);
    return { name: describeValue(path.basename(given)), contents, stamp, openBeside };
  } finally {
    if (contents !== file) await file.close();
  }
}

async function receive({ body, headers }: Response, stage: LoadProgress['stage'], watch: Watch): Promise<Uint8Array> {
  // The length of a compressed body is not that of the file.
  const total = (!headers.has('content-encoding') && Number(headers.get('content-length'))) || undefined;
  const reader = body?.getReader();
  const chunks: Uint8Array[] = [];
  let done = 0;
  try {
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      chunks.push(chunk.value);
      done += chunk.value.length;
      report(watch, { stage, done, total });
    }
  } finally {
    // A body that has failed rejects this with the same error.
    await reader?.cancel();
  }
  return joinBytes(chunks);
}

async function download(url: URL, stage: LoadProgress['stage'], watch: Watch): Promise<Uint8Array> {
  const response = await fetch(url, { signal: watch.signal });
  if (response.ok) return receive(response, stage, watch);
  await response.body?.cancel();
  throw new InvalidModelError(`the server answered ${response.status} ${response.statusText}`.trimEnd());
}

async function openUrl(url: URL, watch: Watch): Promise<OpenedSource> {
  return {
    name: describeValue(withoutSecrets(url)),
    contents: await download(url, 'model', watch),
    openBeside: async (names) => ({
      ...fileInMemory(await download(new URL(names.map(encodeURIComponent).join('/'), url), 'weights', watch)),
      isDownloaded: true,
    }),
  };
}
