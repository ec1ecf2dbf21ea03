// Writes generated kernels into the folder that TSDNN_DUMP_KERNELS names. Browsers load this file too, so it reaches
// Node's modules only at run time.
import { InvalidArgumentError, type KernelCode } from '@tsdnn/core';
import type { KernelFunction } from './ir/kernel-function.js';
import { printKernel } from './ir/print-kernel.js';

const SETTING = 'TSDNN_DUMP_KERNELS';

/** Enough to keep millions of kernels apart. */
const HASH_DIGITS = 12;

/**
 * Writes the listing at once, so that it exists even if the emitter fails, and returns what writes the code beside it.
 * Returns nothing if no dump is asked for.
 */
export function startDump(kernel: KernelFunction): ((code: KernelCode) => void) | undefined {
  const folder = globalThis.process?.env?.[SETTING];
  if (!folder) return undefined;
  const listing = printKernel(kernel);
  // Names that follow from the contents let threads and processes share a folder, and two folders be compared.
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256').update(listing).digest('hex');
  const stem = `${kernel.signature.name}-${hash.slice(0, HASH_DIGITS)}`;
  writeFile(folder, `${stem}.ir`, listing);
  return (code) => {
    if (code.format === 'opencl-c') writeFile(folder, `${stem}.cl`, code.source);
    if (code.format === 'ptx') writeFile(folder, `${stem}.ptx`, code.source);
    if (code.format === 'spirv') writeFile(folder, `${stem}.spv`, code.bytes);
    if (code.format === 'wasm') writeFile(folder, `${stem}.wasm`, code.bytes);
    if (code.format === 'wgsl') writeFile(folder, `${stem}.wgsl`, code.source);
    if (code.format === 'x64') writeFile(folder, `${stem}.bin`, code.bytes);
  };
}

function writeFile(folder: string, name: string, contents: string | Uint8Array): void {
  const files = process.getBuiltinModule('node:fs');
  try {
    files.mkdirSync(folder, { recursive: true });
    files.writeFileSync(process.getBuiltinModule('node:path').join(folder, name), contents);
  } catch (cause) {
    throw new InvalidArgumentError(SETTING, `expected a folder that can be written: ${cause}`, { cause });
  }
}
