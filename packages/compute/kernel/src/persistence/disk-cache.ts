// Keeps compiled kernels between processes. An entry is a blob of one kernel, named after its device, driver and code.
import type { Engine, Kernel, KernelCode } from '@tsdnn/core';
import { KernelBlob, packBlob, targetOf } from './blob.js';
import { CacheFolder } from './cache-folder.js';
import { digest, hashCode, toHex } from './digest.js';

export class DiskCache {
  private constructor(
    private readonly engine: Engine,
    private readonly folder: CacheFolder,
  ) {}

  /** Nothing where reading a kernel would be no faster than compiling it. */
  static for(engine: Engine): DiskCache | undefined {
    const folder = engine.hasBinaries && engine.capabilities.slowCompilation && CacheFolder.fromEnvironment();
    return folder ? new DiskCache(engine, folder) : undefined;
  }

  /** Nothing if there is no entry, or it is damaged or foreign, or the driver refuses it. */
  async restore(code: KernelCode): Promise<Kernel | undefined> {
    const bytes = await this.folder.read(await this.keyOf(code));
    if (!bytes) return undefined;
    try {
      return await (await KernelBlob.read(this.engine, bytes, 'entry')).restore(code);
    } catch {
      return undefined;
    }
  }

  async keep(code: KernelCode, kernel: Kernel): Promise<void> {
    await this.folder.write(await this.keyOf(code), () => packBlob(this.engine, [kernel], [code]));
  }

  private async keyOf(code: KernelCode): Promise<string> {
    return toHex(await digest(`${targetOf(this.engine)}\n${this.engine.device.id}\n${await hashCode(code)}`));
  }
}
