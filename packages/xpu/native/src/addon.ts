// Loads an addon when it is first needed, so that importing an adapter never fails.
import { createRequire } from 'node:module';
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

/** Returns a function that gives the addon in `file`, or throws an UnavailableError that says how to get it. */
export function lazyAddon<Addon>(engineName: string, file: URL): () => Addon {
  let addon: (Addon & AddonBase) | undefined;
  return () => {
    if (addon) return addon;
    if (process.platform !== 'linux') {
      throw new UnavailableError(`the ${engineName} engine runs only on Linux, and this is ${process.platform}`);
    }
    try {
      addon = createRequire(file)(fileURLToPath(file)) as Addon & AddonBase;
    } catch (cause) {
      const reason = (cause as Error).message.split('\n')[0];
      throw new UnavailableError(
        `the addon of the ${engineName} engine did not load (${reason}). ` +
          'Build it with `pnpm build` in the tsdnn repository, which needs a C++20 compiler.',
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
