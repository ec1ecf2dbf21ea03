// A private, bounded folder of files, which processes share without locks. Browsers load this file too, so it reaches
// Node's modules only at run time. Whatever goes wrong on the disk only costs a compilation.
import { checkInteger } from '@tsdnn/core';

const FOLDER_SETTING = 'TSDNN_CACHE_DIR';
const SIZE_SETTING = 'TSDNN_CACHE_BYTES';

/** Thousands of kernels. */
const DEFAULT_MAX_BYTES = 256 * 2 ** 20;

/** Listing the folder is slow, so each trim makes room for this share of the limit. */
const SLACK = 1 / 8;

/** Entries, and those that a process left half written. Nothing else in the folder is ever removed. */
const OWN_FILE = /^([0-9a-f]{16}|[0-9a-f]{64})\.kernel(\.[0-9a-f-]+)?$/;

const WRITABLE_BY_OTHERS = 0o022;

export class CacheFolder {
  private readonly files = process.getBuiltinModule('node:fs/promises');
  /** What may still be written before the next trim. */
  private room = 0;
  private trimming: Promise<void> = Promise.resolve();

  private constructor(
    private readonly folder: string,
    private readonly maxBytes: number,
  ) {}

  /** The one that the environment names. Nothing outside Node, without a home, or if it is turned off. */
  static fromEnvironment(): CacheFolder | undefined {
    if (!globalThis.process?.getBuiltinModule) return undefined;
    const { [FOLDER_SETTING]: chosen, [SIZE_SETTING]: size, XDG_CACHE_HOME, HOME, LOCALAPPDATA } = process.env;
    if (chosen === 'off') return undefined;
    const maxBytes = size ? checkInteger(SIZE_SETTING, /^\d+$/.test(size) ? Number(size) : size) : DEFAULT_MAX_BYTES;
    const { isAbsolute, join, resolve } = process.getBuiltinModule('node:path');
    const caches = [XDG_CACHE_HOME, LOCALAPPDATA, HOME && join(HOME, '.cache')].find((path) => isAbsolute(path ?? ''));
    const folder = chosen ? resolve(chosen) : caches && join(caches, 'tsdnn', 'kernels');
    return folder ? new CacheFolder(folder, maxBytes) : undefined;
  }

  /** `key` is a digest of 16 or 64 hexadecimal digits. */
  async read(key: string): Promise<Uint8Array | undefined> {
    const path = this.pathOf(`${key}.kernel`);
    try {
      const [folder, entry] = await Promise.all([this.files.stat(this.folder), this.files.lstat(path)]);
      if (!isPrivate(folder) || !isPrivate(entry) || !entry.isFile() || entry.size > this.maxBytes) return undefined;
      // Trimming goes by this time. A folder that is read-only still serves.
      const now = new Date();
      const [bytes] = await Promise.all([this.files.readFile(path), this.files.utimes(path, now, now).catch(ignore)]);
      return bytes;
    } catch {
      return undefined;
    }
  }

  async write(key: string, make: () => Promise<Uint8Array>): Promise<void> {
    await this.put(key, make);
    await this.trimIfDue();
  }

  /** Calls `make` only if the folder can be used. Readers see the whole entry or none. */
  async put(key: string, make: () => Promise<Uint8Array>): Promise<void> {
    const path = this.pathOf(`${key}.kernel`);
    const partial = `${path}.${process.pid}-${Math.random().toString(16).slice(2)}`;
    try {
      await this.makeFolder(this.folder);
      if (!isPrivate(await this.files.stat(this.folder))) return;
      const bytes = await make();
      await this.files.writeFile(partial, bytes, { flag: 'wx', mode: 0o600 });
      await this.files.rename(partial, path);
      this.room -= bytes.length;
    } catch {
      await this.files.unlink(partial).catch(ignore);
    }
  }

  async trimIfDue(): Promise<void> {
    if (this.room >= 0) return;
    this.room = SLACK * this.maxBytes;
    this.trimming = this.trimming.then(() => this.trim()).catch(ignore);
    await this.trimming;
  }

  /** Node's `recursive` never returns where a folder exists and yet answers ENOENT, as /proc does. */
  private async makeFolder(path: string): Promise<void> {
    const make = (): Promise<void> => this.files.mkdir(path, { mode: 0o700 });
    await make().catch(async ({ code }) => {
      const parent = process.getBuiltinModule('node:path').dirname(path);
      if (code !== 'ENOENT' || parent === path) return;
      await this.makeFolder(parent);
      await make().catch(ignore);
    });
  }

  /** Keeps the entries that were used last. */
  private async trim(): Promise<void> {
    const paths = (await this.files.readdir(this.folder))
      .filter((name) => OWN_FILE.test(name))
      .map((name) => this.pathOf(name));
    const found = await Promise.all(
      paths.map((path) =>
        this.files.lstat(path).then(
          ({ size, mtimeMs }) => [{ path, size, mtimeMs }],
          () => [],
        ),
      ),
    );
    let total = 0;
    for (const { path, size } of found.flat().sort((first, second) => second.mtimeMs - first.mtimeMs)) {
      total += size;
      if (total > (1 - SLACK) * this.maxBytes) await this.files.unlink(path).catch(ignore);
    }
  }

  private pathOf(name: string): string {
    return process.getBuiltinModule('node:path').join(this.folder, name);
  }
}

/** Entries are code that will run, so nobody else may have written them. Windows has no such owners and modes. */
function isPrivate({ uid, mode }: { readonly uid: number; readonly mode: number }): boolean {
  return !process.geteuid || (uid === process.geteuid() && (mode & WRITABLE_BY_OTHERS) === 0);
}

function ignore(): void {}
