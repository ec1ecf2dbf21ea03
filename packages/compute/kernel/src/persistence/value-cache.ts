// Keeps values that took long to work out, such as whole plans, between processes. An entry serves only the device
// and the very files of tsdnn that made it. Browsers load this file too, so it reaches Node's modules only at run time.
import type { BigIntStats } from 'node:fs';
import type { Engine } from '@tsdnn/core';
import { isDumping } from '../dump.js';
import { targetOf } from './blob.js';
import { CacheFolder } from './cache-folder.js';

const CHECKSUM_BYTES = 4;

/** A tick of a file system's clock: the kernel's, or where times are whole seconds, FAT's. */
const FINE_TICK_MILLISECONDS = 20;
const COARSE_TICK_MILLISECONDS = 2000;

/** A text that changes with the file's contents. Nothing for a file so new that a write could leave its times alone. */
export function stampOf({ dev, ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): string | undefined {
  const tick = ctimeNs % 1_000_000_000n === 0n ? COARSE_TICK_MILLISECONDS : FINE_TICK_MILLISECONDS;
  return Math.abs(Date.now() - Number(ctimeMs)) > tick ? `${dev}:${ino}:${size}:${mtimeNs}:${ctimeNs}` : undefined;
}

/** A built module is written along with the rest of its package. One that runs from its source stands for all files under `src`. */
function stampModule(url: string): string | undefined {
  const { readdirSync, statSync } = process.getBuiltinModule('node:fs');
  try {
    const sources = url.endsWith('.ts') && new URL(url.slice(0, url.lastIndexOf('/src/') + '/src/'.length));
    const names = sources ? readdirSync(sources, { recursive: true, encoding: 'utf8' }) : [url];
    const stamps = names.map((name) => {
      const status = statSync(new URL(name, sources || url), { bigint: true });
      // A process goes on running the code that it loaded, whatever has become of the file since.
      return status.ctimeMs < performance.timeOrigin ? stampOf(status) : undefined;
    });
    return stamps.includes(undefined) ? undefined : stamps.join();
  } catch {
    // A bundler may leave no URL, or one of no file.
    return undefined;
  }
}

let writing: Promise<void> = Promise.resolve();

export class ValueCache {
  private constructor(
    private readonly folder: CacheFolder,
    /** What the values depend on, wherever they are used. */
    private readonly makers: string,
    private readonly scope: string,
  ) {}

  /**
   * `modules` are the URLs of the other packages whose code decides the values. Nothing if there is no folder, if the
   * modules cannot be told from other versions, or if kernels must be generated to be dumped.
   */
  static for(engine: Engine, modules: readonly string[]): ValueCache | undefined {
    const folder = !isDumping() && CacheFolder.fromEnvironment();
    if (!folder) return undefined;
    const stamps = [import.meta.url, ...modules].map(stampModule);
    if (stamps.includes(undefined)) return undefined;
    const makers = JSON.stringify([targetOf(engine), engine.capabilities, process.versions.v8, stamps]);
    return new ValueCache(folder, makers, '');
  }

  /** For the values that also depend on what `scope` stands for. */
  within(scope: string): ValueCache {
    return new ValueCache(this.folder, this.makers, `${this.scope}${JSON.stringify(scope)}`);
  }

  /** For the values that depend on their names alone. */
  get root(): ValueCache {
    return new ValueCache(this.folder, this.makers, '');
  }

  /** A structured clone of what was written. Nothing if there is no entry, or it is damaged or another's. */
  async read<Value>(name: string): Promise<Value | undefined> {
    const key = this.keyOf(name);
    const bytes = await this.folder.read(fileNameOf(key));
    if (!bytes || bytes.length <= CHECKSUM_BYTES) return undefined;
    const body = bytes.subarray(CHECKSUM_BYTES);
    if (new DataView(bytes.buffer, bytes.byteOffset).getUint32(0) !== checksumOf(body)) return undefined;
    const [ownKey, value] = process.getBuiltinModule('node:v8').deserialize(body);
    return ownKey === key ? value : undefined;
  }

  /** It never fails, and ends after all earlier writes. `value` must not change until then. */
  async write(name: string, value: unknown): Promise<void> {
    const key = this.keyOf(name);
    const putting = this.folder.put(fileNameOf(key), async () => {
      const body = process.getBuiltinModule('node:v8').serialize([key, value]);
      const bytes = new Uint8Array(CHECKSUM_BYTES + body.length);
      new DataView(bytes.buffer).setUint32(0, checksumOf(body));
      bytes.set(body, CHECKSUM_BYTES);
      return bytes;
    });
    writing = writing.then(() => putting);
    await writing;
    void this.folder.trimIfDue();
  }

  private keyOf(name: string): string {
    return `${this.makers}${this.scope} ${name}`;
  }
}

function checksumOf(data: Uint8Array | string): number {
  return process.getBuiltinModule('node:zlib').crc32(data);
}

/** An entry holds its whole key, so two that share a name cost only time. Node's hashes take longer to set up. */
function fileNameOf(key: string): string {
  return checksumOf(key).toString(16).padStart(8, '0') + key.length.toString(16).padStart(8, '0');
}
