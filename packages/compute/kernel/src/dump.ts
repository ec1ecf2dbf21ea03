// Writes kernels into a folder; all generated ones if TSDNN_DUMP_KERNELS names it. Browsers load this file too, so it
// reaches Node's modules only at run time.
import { InvalidArgumentError, type Kernel, type KernelCode, UnavailableError } from '@tsdnn/core';
import type { KernelFunction } from './ir/kernel-function.js';
import { printKernel } from './ir/print-kernel.js';

const SETTING = 'TSDNN_DUMP_KERNELS';

/** Enough to keep millions of kernels apart. */
const HASH_DIGITS = 12;

const EXTENSIONS = { 'opencl-c': 'cl', ptx: 'ptx', spirv: 'spv', wasm: 'wasm', wgsl: 'wgsl', x64: 'bin' } as const;

export function isDumping(): boolean {
  return Boolean(globalThis.process?.env?.[SETTING]);
}

/**
 * Writes the listing at once, so that it exists even if the emitter fails, and returns what writes the code beside it.
 * Returns nothing if no dump is asked for.
 */
export function startDump(kernel: KernelFunction): ((code: KernelCode) => void) | undefined {
  const folder = globalThis.process?.env?.[SETTING];
  if (!folder) return undefined;
  const listing = printKernel(kernel);
  const stem = stemOf(kernel.signature.name, listing);
  writeFile(folder, `${stem}.ir`, listing);
  return (code) => {
    if (code.format === 'ir' || code.format === 'binary') return;
    writeFile(folder, `${stem}.${EXTENSIONS[code.format]}`, 'source' in code ? code.source : code.bytes);
  };
}

/** Writes the binary of a loaded kernel's module into `folder`, and returns the file's path. */
export async function dumpKernel(kernel: Kernel, folder: string): Promise<string> {
  if (!globalThis.process?.getBuiltinModule) throw new UnavailableError('dumping a kernel needs the files of Node');
  const binary = await kernel.binary();
  return writeFile(folder, `${stemOf(kernel.name, binary)}.bin`, binary, 'folder');
}

/** Names that follow from the contents let threads and processes share a folder, and two folders be compared. */
function stemOf(name: string, contents: string | Uint8Array): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256').update(contents).digest('hex');
  return `${name}-${hash.slice(0, HASH_DIGITS)}`;
}

function writeFile(folder: string, name: string, contents: string | Uint8Array, argument = SETTING): string {
  const files = process.getBuiltinModule('node:fs');
  try {
    const path = process.getBuiltinModule('node:path').join(folder, name);
    files.mkdirSync(folder, { recursive: true });
    files.writeFileSync(path, contents);
    return path;
  } catch (cause) {
    throw new InvalidArgumentError(argument, `expected a folder that can be written: ${cause}`, { cause });
  }
}
