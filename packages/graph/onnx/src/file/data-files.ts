// The files that a model's weights lie in. Those with large weights stay open for as long as a plan may read them.
import { describeValue, InvalidModelError, TsdnnError } from '@tsdnn/core';
import type { ConstantSource, FileRange } from '@tsdnn/graph/lowering';
import { DiskFile } from './disk-file.js';
import { Interruption } from './progress.js';
import { type Bytes, type DataFile, fileInMemory, type OpenedSource, reasonOf, viewBytes } from './source.js';

/** The contents of the files, by the locations that the model gives for them. */
export type ExternalData = Readonly<Record<string, Bytes>> | ReadonlyMap<string, Bytes>;

/** Some exporters write a file for each tensor, and a process may have only so many open. */
const MAX_OPEN_FILES = 16;

/** No external file can have this location. */
const MODEL_FILE = '';

export class DataFiles {
  /** Of all that were opened, by location. */
  readonly stamps: Map<string, DataFile['stamp']> = new Map();
  private readonly kept = new Map<string, DiskFile>();
  private readonly ranges = new WeakMap<ConstantSource, FileRange>();
  private readonly given: ReadonlyMap<string, Bytes>;

  constructor(
    readonly model: OpenedSource,
    given: ExternalData,
  ) {
    this.given = new Map(given instanceof Map ? given : Object.entries(given));
  }

  /** Those that are open, which the caller closes in the end. */
  get open(): DiskFile[] {
    const { contents } = this.model;
    return [...this.kept.values(), ...(contents instanceof DiskFile ? [contents] : [])];
  }

  isOpen(location: string): boolean {
    return this.kept.has(location);
  }

  /** Lends the file to `use`, and names it in any failure. With `keep`, one on the disk stays open if it can. */
  async with(location: string, keep: boolean, use?: (file: DataFile) => Promise<void>): Promise<void> {
    let file: DataFile | undefined = this.kept.get(location);
    try {
      file ??= await this.find(location);
      this.stamps.set(location, file.stamp);
      if (keep && file instanceof DiskFile && this.kept.size < MAX_OPEN_FILES) this.kept.set(location, file);
      await use?.(file);
    } catch (cause) {
      throw explained(cause, this.describeExternal(location));
    } finally {
      if (file instanceof DiskFile && !this.isOpen(location)) await file.close();
    }
  }

  /** For a model whose own file stays on the disk. */
  modelSourceAt(offset: number, byteLength: number): ConstantSource {
    return this.sourceAt({ file: MODEL_FILE, offset, byteLength });
  }

  /** The range is in a file that is open. */
  sourceAt(range: FileRange): ConstantSource {
    const { file, offset } = range;
    const source =
      file === MODEL_FILE
        ? sourceIn(this.model.contents as DiskFile, offset, this.model.name)
        : sourceIn(this.kept.get(file) as DiskFile, offset, this.describeExternal(file));
    this.ranges.set(source, range);
    return source;
  }

  contentsAt(range: FileRange): Uint8Array | ConstantSource {
    const [{ file, offset, byteLength }, { contents }] = [range, this.model];
    const isInMemory = file === MODEL_FILE && !(contents instanceof DiskFile);
    return isInMemory ? contents.subarray(offset, offset + byteLength) : this.sourceAt(range);
  }

  locate(part: Uint8Array | ConstantSource): FileRange | undefined {
    if ('read' in part) return this.ranges.get(part);
    const { contents } = this.model;
    if (contents instanceof DiskFile || part.buffer !== contents.buffer) return undefined;
    return { file: MODEL_FILE, offset: part.byteOffset - contents.byteOffset, byteLength: part.length };
  }

  private describeExternal(location: string): string {
    return `the external data ${describeValue(location)} of ${this.model.name}`;
  }

  private async find(location: string): Promise<DataFile> {
    const { given, model } = this;
    if (given.has(location)) return fileInMemory(viewBytes('options.externalData', given.get(location) as Bytes));
    const names = location.split(/[/\\]/);
    if (names[0] === '' || names.includes('..') || /^[a-z]:|\0/i.test(location)) {
      throw new InvalidModelError("it must be a relative path inside the model's folder");
    }
    if (model.openBeside) return model.openBeside(names);
    throw new InvalidModelError('a model given as bytes has no folder; pass the file in options.externalData');
  }
}

/** It holds on to nothing but the file. */
function sourceIn(file: DiskFile, start: number, subject: string): ConstantSource {
  const fail = (cause: unknown): Promise<never> => Promise.reject(explained(cause, subject));
  return { read: (target, offset) => file.readInto(target, start + offset).catch(fail) };
}

/** Says which file a failure is about, unless it is the caller's own or has another cause. */
function explained(cause: unknown, subject: string): unknown {
  const isOther = cause instanceof TsdnnError && !(cause instanceof InvalidModelError);
  if (isOther || cause instanceof Interruption) return cause;
  return new InvalidModelError(`cannot read ${subject}: ${reasonOf(cause)}`, { cause });
}
