// Loads an addon when it is first needed, so that importing an adapter never fails.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  BuildError,
  DeviceError,
  InvalidArgumentError,
  OutOfMemoryError,
  type TsdnnError,
  UnavailableError,
  UnimplementedError,
} from '@tsdnn/core';

interface AddonBase {
  setErrorFactory(factory: typeof createError): void;
}

/**
 * Returns a function that gives the addon in `file`, or throws an UnavailableError that says how to get it. A published
 * package lacks the folder of `file`, and has `prebuilds/PLATFORM-ARCHITECTURE` in its place.
 */
export function lazyAddon<Addon>(engineName: string, file: URL): () => Addon {
  let addon: (Addon & AddonBase) | undefined;
  return () => {
    if (addon) return addon;
    if (process.platform !== 'linux') {
      throw new UnavailableError(`the ${engineName} engine runs only on Linux, and this is ${process.platform}`);
    }
    const prebuilt = new URL(`../prebuilds/linux-${process.arch}/${basename(file.pathname)}`, file);
    try {
      addon = createRequire(file)(fileURLToPath(existsSync(prebuilt) ? prebuilt : file)) as Addon & AddonBase;
    } catch (cause) {
      const reason = (cause as Error).message.split('\n')[0];
      throw new UnavailableError(
        `the addon of the ${engineName} engine did not load on linux-${process.arch} (${reason}). ` +
          'The wasm engine needs none. To build one, run `pnpm build` in the tsdnn repository, with a C++20 compiler.',
        { cause },
      );
    }
    addon.setErrorFactory(createError);
    return addon;
  };
}

/** What `list` returns, or nothing if the machine lacks the addon or the driver. */
export function listIfAvailable<Item>(list: () => Item[]): Item[] {
  try {
    return list();
  } catch (error) {
    if (error instanceof UnavailableError) return [];
    throw error;
  }
}

/** The codes are those of include/tsdnn/error.h. */
function createError(code: string, message: string, log: string): TsdnnError {
  if (code === 'unavailable') return new UnavailableError(message);
  if (code === 'unimplemented') return new UnimplementedError(message);
  if (code === 'invalid-argument') return new InvalidArgumentError(log, message);
  if (code === 'out-of-memory') return new OutOfMemoryError(message);
  if (code === 'build-failed') return new BuildError(message, log);
  return new DeviceError(message);
}
