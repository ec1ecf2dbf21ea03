// A file on the disk, which may stay open so that weights are read only when they are packed. Node's modules are
// looked up only when a path is used, so that the package loads in a browser too.
import type { BigIntStats } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { InvalidModelError, UnavailableError } from '@tsdnn/core';
import { stampOf } from '@tsdnn/primitives/lowering';

/** The most that one system call reads. */
const MAX_READ_BYTES = 2 ** 30;

export const nodeModule = ((name: string): object => {
  const found = globalThis.process?.getBuiltinModule?.(name);
  if (found) return found;
  throw new UnavailableError('this runtime has no file system; pass a URL or bytes');
}) as typeof process.getBuiltinModule;

export class DiskFile {
  /** Node itself would close a forgotten file with a warning or an error. */
  private static readonly finaliser = new FinalizationRegistry<FileHandle>(closeQuietly);

  readonly byteLength: number;
  /** It changes with the contents. */
  readonly stamp: string | undefined;

  private constructor(
    private readonly handle: FileHandle,
    private readonly status: BigIntStats,
  ) {
    this.byteLength = Number(status.size);
    this.stamp = stampOf(status);
    DiskFile.finaliser.register(this, handle, this);
  }

  static async open(path: string): Promise<DiskFile> {
    const { constants, open } = nodeModule('node:fs/promises');
    // Opening a pipe could otherwise wait for ever.
    const handle = await open(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
    try {
      const status = await handle.stat({ bigint: true });
      if (status.isFile()) return new DiskFile(handle, status);
      throw new InvalidModelError('it is not a regular file');
    } catch (error) {
      await closeQuietly(handle);
      throw error;
    }
  }

  async read(offset: number, byteLength: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(byteLength);
    await this.readInto(bytes, offset);
    return bytes;
  }

  /** Fails if the file was written since it was opened. Removing, renaming or replacing it does no harm. */
  async readInto(target: Uint8Array, offset: number): Promise<void> {
    const { handle, status } = this;
    let done = 0;
    for (let count = -1; done < target.length && count !== 0; done += count) {
      const wanted = Math.min(target.length - done, MAX_READ_BYTES);
      count = (await handle.read(target, done, wanted, offset + done)).bytesRead;
    }
    // This needs no disk, and waiting for it would cost a turn of a busy event loop.
    const { mtimeNs } = nodeModule('node:fs').fstatSync(handle.fd, { bigint: true });
    if (done < target.length || mtimeNs !== status.mtimeNs)
      throw new InvalidModelError('it changed after it was opened');
  }

  /** Reads under way still finish. */
  close(): Promise<void> {
    DiskFile.finaliser.unregister(this);
    return closeQuietly(this.handle);
  }
}

/** Nothing was written, so nothing can be lost. */
function closeQuietly(handle: FileHandle): Promise<void> {
  return handle.close().catch(() => undefined);
}
