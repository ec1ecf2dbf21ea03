// SHA-256 by Web Crypto, which browsers have too, and which works off the JavaScript thread.
import { type KernelCode, UnimplementedError } from '@tsdnn/core';

export const DIGEST_BYTES = 32;

export async function digest(data: Uint8Array | string): Promise<Uint8Array> {
  const bytes = typeof data === 'string' ? new TextEncoder().encode(data) : new Uint8Array(data);
  return new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** It changes with any change of a generator or an emitter that matters, and with no other. */
export async function hashCode(code: KernelCode): Promise<string> {
  if (code.format === 'ir') throw new UnimplementedError('the kernel IR has no binary form');
  const body = toHex(await digest('source' in code ? code.source : code.bytes));
  const defines = Object.entries(('defines' in code && code.defines) || {}).map((pair) => pair.map(String));
  return toHex(await digest(JSON.stringify([code.format, code.kernels, defines, body])));
}
