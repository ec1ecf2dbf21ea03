// Wraps the code of one function in a module that follows the `wasm` code format.
import { BinaryWriter } from './binary-writer.js';
import { VALUE_TYPES, type ValueType } from './opcodes.js';

/** The kernel's parameters, which are its first locals. */
export const PARAMETERS = { arguments: 0, firstGroupAxis: 1, localMemory: 4, count: 5 };

const MAGIC_AND_VERSION = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const SECTIONS = { type: 1, import: 2, function: 3, export: 7, code: 10 };
const KINDS = { function: 0, memory: 2 };
const FUNCTION_TYPE = 0x60;
const LIMITS = { bounded: 1, boundedAndShared: 3 };

/** 4 GiB, so that a memory with any maximum fits the import. */
const MAX_PAGES = 65_536;

export interface FunctionCode {
  readonly name: string;
  /** Those after the parameters. */
  readonly locals: readonly ValueType[];
  readonly instructions: Uint8Array;
}

export function encodeModule({ name, locals, instructions }: FunctionCode, isMemoryShared: boolean): Uint8Array {
  const body = new BinaryWriter().unsigned(locals.length);
  for (const type of locals) body.append([1, VALUE_TYPES[type]]);
  body.append(instructions);

  const module = new BinaryWriter().append(MAGIC_AND_VERSION);
  const sectionOfOne = (id: number, write: (entry: BinaryWriter) => BinaryWriter): void => {
    module.unsigned(id).sized(write(new BinaryWriter().unsigned(1)).finish());
  };
  const text = (value: string): Uint8Array => new TextEncoder().encode(value);
  const parameters = Array<number>(PARAMETERS.count).fill(VALUE_TYPES.i32);
  const limits = isMemoryShared ? LIMITS.boundedAndShared : LIMITS.bounded;
  sectionOfOne(SECTIONS.type, (entry) => entry.unsigned(FUNCTION_TYPE).sized(parameters).sized([]));
  sectionOfOne(SECTIONS.import, (entry) =>
    entry.sized(text('tsdnn')).sized(text('memory')).append([KINDS.memory, limits, 0]).unsigned(MAX_PAGES),
  );
  sectionOfOne(SECTIONS.function, (entry) => entry.unsigned(0));
  sectionOfOne(SECTIONS.export, (entry) => entry.sized(text(name)).append([KINDS.function, 0]));
  sectionOfOne(SECTIONS.code, (entry) => entry.sized(body.finish()));
  return module.finish();
}
