// The binary form of a SPIR-V module: result ids, sections in their required order, and unique types and constants.
import { ByteBuffer } from '../machine/byte-buffer.js';
import { Op } from './enumerants.js';

/** What an instruction defines. */
export type Id = number;

const MAGIC_NUMBER = 0x07230203;
/** 1.0, which every consumer takes. */
const VERSION = 0x00010000;
/** A generator without a registered number. */
const GENERATOR = 0;
const WORD_BYTES = 4;

/** A function's variables must open its first block, but are found while its body is written. */
const SECTIONS = [
  'capabilities',
  'preamble',
  'entryPoint',
  'decorations',
  'declarations',
  'imports',
  'functionStart',
  'body',
] as const;

export type Section = (typeof SECTIONS)[number];

export class ModuleWriter {
  /** After the 1 of the major version. */
  minorVersion = 0;
  private lastId = 0;
  private readonly sections = Object.fromEntries(SECTIONS.map((name) => [name, [] as number[]]));
  private readonly declared = new Map<string, Id>();

  newId(): Id {
    return ++this.lastId;
  }

  write(section: Section, opcode: number, ...operands: number[]): void {
    this.sections[section].push(((operands.length + 1) << 16) | opcode, ...operands);
  }

  /** Writes an instruction that has a result of the given type. */
  define(section: Section, opcode: number, type: Id, ...operands: number[]): Id {
    const id = this.newId();
    this.write(section, opcode, type, id, ...operands);
    return id;
  }

  decorate(target: Id, decoration: number, ...operands: number[]): void {
    this.write('decorations', Op.Decorate, target, decoration, ...operands);
  }

  type(opcode: number, ...operands: number[]): Id {
    return this.declareOnce(opcode, [], operands);
  }

  constant(opcode: number, type: Id, ...operands: number[]): Id {
    return this.declareOnce(opcode, [type], operands);
  }

  finish(): Uint8Array {
    const header = [MAGIC_NUMBER, VERSION | (this.minorVersion << 8), GENERATOR, this.lastId + 1, 0];
    const bytes = new ByteBuffer();
    for (const words of [header, ...Object.values(this.sections)]) for (const word of words) bytes.word(word);
    return bytes.finish();
  }

  private declareOnce(opcode: number, beforeId: number[], afterId: number[]): Id {
    const key = `${opcode} ${beforeId} ${afterId}`;
    let id = this.declared.get(key);
    if (id === undefined) {
      id = this.newId();
      this.declared.set(key, id);
      this.write('declarations', opcode, ...beforeId, id, ...afterId);
    }
    return id;
  }
}

/** A literal string: its bytes and at least one zero, in whole words. */
export function stringWords(text: string): number[] {
  const encoded = new TextEncoder().encode(text);
  const words = new Uint32Array(Math.floor(encoded.length / WORD_BYTES) + 1);
  new Uint8Array(words.buffer).set(encoded);
  return Array.from(words);
}
