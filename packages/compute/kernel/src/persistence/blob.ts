// Cache blobs: compiled kernels as bytes, with what it takes to refuse damaged and foreign ones before a driver sees
// them. A blob is a checksum, the length of a JSON header, that header, and the binaries.
import {
  checkArrayLength,
  checkEngine,
  checkOwner,
  describeValue,
  type Engine,
  InvalidArgumentError,
  type Kernel,
  type KernelCode,
  type KernelSignature,
} from '@tsdnn/core';
import { DIGEST_BYTES, digest, hashCode, toHex } from './digest.js';

/** It changes with the layout. */
const FORMAT = 'tsdnn kernels 1';
const HEADER_START = DIGEST_BYTES + Uint32Array.BYTES_PER_ELEMENT;

interface Entry {
  readonly signature: KernelSignature;
  /** Its module's binary, counted from the end of the header. */
  readonly start: number;
  readonly end: number;
  /** Of the code that it was compiled from, if that is known. */
  readonly hash?: string;
}

interface Header {
  readonly format: string;
  readonly target: string;
  readonly entries: readonly Entry[];
}

/** All that decides whether a binary suits an engine. Devices of one model share it. */
export function targetOf({ name, device, capabilities }: Engine): string {
  return JSON.stringify([name, device.vendor, device.name, device.driver, capabilities.features]);
}

/** A blob of kernels of one engine, for `loadKernels`. */
export async function saveKernels(kernels: readonly Kernel[]): Promise<Uint8Array> {
  const engine = checkArrayLength('kernels', kernels, 1)[0]?.engine;
  for (const [at, kernel] of kernels.entries()) checkOwner(`kernels[${at}]`, kernel, checkEngine('kernels[0]', engine));
  return packBlob(engine, kernels);
}

/** The kernels of a blob, in order. A blob holds code that will run: take it only from a source that you trust. */
export async function loadKernels(engine: Engine, blob: Uint8Array): Promise<Kernel[]> {
  return (await KernelBlob.read(engine, blob, 'blob')).loadAll();
}

/** With the `codes` that the kernels came from, the blob can stand in for compiling those. */
export async function packBlob(
  engine: Engine,
  kernels: readonly Kernel[],
  codes?: readonly KernelCode[],
): Promise<Uint8Array> {
  const binaries = await Promise.all(kernels.map((kernel) => kernel.binary()));
  const modules = new Map<string, { readonly binary: Uint8Array; readonly start: number }>();
  const entries: Entry[] = [];
  let bodyBytes = 0;
  for (const [at, binary] of binaries.entries()) {
    const key = toHex(await digest(binary));
    const start = modules.get(key)?.start ?? bodyBytes;
    modules.set(key, { binary, start });
    const end = start + binary.length;
    bodyBytes = Math.max(bodyBytes, end);
    entries.push({ signature: kernels[at].signature, start, end, hash: codes && (await hashCode(codes[at])) });
  }
  const header = new TextEncoder().encode(JSON.stringify({ format: FORMAT, target: targetOf(engine), entries }));
  const blob = new Uint8Array(HEADER_START + header.length + bodyBytes);
  new DataView(blob.buffer).setUint32(DIGEST_BYTES, header.length, true);
  blob.set(header, HEADER_START);
  for (const { binary, start } of modules.values()) blob.set(binary, HEADER_START + header.length + start);
  blob.set(await digest(blob.subarray(DIGEST_BYTES)));
  return blob;
}

/** A blob that is whole, and was made for its engine. */
export class KernelBlob {
  private constructor(
    private readonly engine: Engine,
    private readonly entries: readonly Entry[],
    private readonly body: Uint8Array,
  ) {}

  /** `argument` is what errors call the bytes. */
  static async read(engine: Engine, given: Uint8Array, argument: string): Promise<KernelBlob> {
    checkEngine('engine', engine);
    if (!(given instanceof Uint8Array)) {
      throw new InvalidArgumentError(argument, `expected a Uint8Array, got ${describeValue(given)}`);
    }
    const bytes = new Uint8Array(given);
    const isWhole = toHex(bytes.subarray(0, DIGEST_BYTES)) === toHex(await digest(bytes.subarray(DIGEST_BYTES)));
    const parts = isWhole ? splitBlob(bytes) : undefined;
    if (!parts) throw new InvalidArgumentError(argument, 'expected a whole cache blob of this version of tsdnn');
    if (parts.header.target !== targetOf(engine)) {
      const { name, driver } = engine.device;
      throw new InvalidArgumentError(argument, `expected a blob made for ${name} with ${driver}, got another device's`);
    }
    return new KernelBlob(engine, parts.header.entries, parts.body);
  }

  async holds(code: KernelCode): Promise<boolean> {
    return (await this.find(code)) !== undefined;
  }

  /** What compiling `code`, which has one kernel, would give. Nothing if the blob lacks it. */
  async restore(code: KernelCode): Promise<Kernel | undefined> {
    const entry = await this.find(code);
    return entry && (await this.loadModule([entry]))[0];
  }

  async loadAll(): Promise<Kernel[]> {
    const loaded = new Map<Entry, Kernel>();
    try {
      for (const entry of this.entries) {
        if (loaded.has(entry)) continue;
        const siblings = this.entries.filter(({ start }) => start === entry.start);
        for (const [at, kernel] of (await this.loadModule(siblings)).entries()) loaded.set(siblings[at], kernel);
      }
    } catch (error) {
      for (const kernel of loaded.values()) kernel.dispose();
      throw error;
    }
    return this.entries.map((entry) => loaded.get(entry) as Kernel);
  }

  private async find(code: KernelCode): Promise<Entry | undefined> {
    const hash = await hashCode(code);
    return this.entries.find((entry) => entry.hash === hash);
  }

  private loadModule(entries: readonly Entry[]): Promise<Kernel[]> {
    const bytes = this.body.subarray(entries[0].start, entries[0].end);
    return this.engine.load({ format: 'binary', bytes, kernels: entries.map(({ signature }) => signature) });
  }
}

function splitBlob(bytes: Uint8Array): { header: Header; body: Uint8Array } | undefined {
  try {
    const bodyStart = HEADER_START + new DataView(bytes.buffer).getUint32(DIGEST_BYTES, true);
    const header: Header = JSON.parse(new TextDecoder().decode(bytes.subarray(HEADER_START, bodyStart)));
    return header.format === FORMAT ? { header, body: bytes.subarray(bodyStart) } : undefined;
  } catch {
    return undefined;
  }
}
