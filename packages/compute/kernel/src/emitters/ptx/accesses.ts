// Loads, gathers and stores. A mask becomes the predicate of an instruction.
import { bufferName, type KernelBuffer, laneList, maskOf, type Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES, LIMIT_32, WORD_BYTES } from '../../ir/operations.js';
import { convert } from './arithmetic.js';
import { type Assembly, FALSE, literal, TRUE } from './assembly.js';
import { joinWord, splitWord } from './fields.js';

/** The most that one instruction moves. */
const WIDEST_BYTES = 16;

/** Some lanes of an access, which one instruction moves. */
interface Piece {
  readonly lanes: readonly number[];
  readonly predicate: string;
  readonly address: string;
}

/** The register that holds a buffer's address: 64 bits for global memory, and 32 for local. */
export function baseRegister(buffer: KernelBuffer): string {
  return `%${bufferName(buffer)}`;
}

/** Takes a `load` or a `gather`. */
export function emitLoad(assembly: Assembly, access: Value): void {
  const buffer = access.buffer as KernelBuffer;
  const type = assembly.typeOf(access.type);
  const zero = literal(type, 0);
  const results = Array<string>(access.lanes).fill(zero);
  // Nothing that the launch writes is read through a read-only buffer, so its loads may skip coherence.
  const opcode = buffer.space === 'local' ? 'ld.shared' : buffer.writable ? 'ld.global' : 'ld.global.nc';
  for (const piece of split(assembly, access)) {
    const perRegister = lanesPerRegister(piece, buffer);
    const registers = laneList(piece.lanes.length / perRegister).map(() =>
      piece.predicate === TRUE ? assembly.register(type) : assembly.compute(type, `mov.${type}`, zero),
    );
    assembly.append(opcodeFor(piece, opcode, buffer), listOf(registers), piece.address);
    const loaded =
      perRegister === 1 ? registers : registers.flatMap((word) => splitWord(assembly, word, buffer.element));
    results.splice(piece.lanes[0], loaded.length, ...loaded);
  }
  assembly.define(access, results);
}

export function emitStore(assembly: Assembly, access: Value): void {
  const buffer = access.buffer as KernelBuffer;
  const values = assembly.lanesOf(access.operands[1]);
  const opcode = buffer.space === 'local' ? 'st.shared' : 'st.global';
  for (const piece of split(assembly, access)) {
    const perRegister = lanesPerRegister(piece, buffer);
    const registers = piece.lanes
      .filter((_, at) => at % perRegister === 0)
      .map((lane) => (perRegister === 1 ? values[lane] : joinWord(assembly, values.slice(lane, lane + perRegister))));
    assembly.append(opcodeFor(piece, opcode, buffer), piece.address, listOf(registers));
  }
}

/** Narrow elements that fill words move as those. */
function lanesPerRegister({ lanes }: Piece, { element }: KernelBuffer): number {
  const perWord = WORD_BYTES / ELEMENT_BYTES[element];
  return perWord > 1 && lanes.length >= perWord ? perWord : 1;
}

function opcodeFor(piece: Piece, opcode: string, buffer: KernelBuffer): string {
  const guard = piece.predicate === TRUE ? '' : `@${piece.predicate} `;
  const perRegister = lanesPerRegister(piece, buffer);
  const registers = piece.lanes.length / perRegister;
  return `${guard}${opcode}${registers > 1 ? `.v${registers}` : ''}.${perRegister > 1 ? 'b32' : buffer.element}`;
}

function listOf(registers: readonly string[]): string {
  return registers.length === 1 ? registers[0] : `{${registers.join(', ')}}`;
}

/** The fewest pieces for a whole access, or one for each lane that may be on if lanes differ in their address or mask. */
function split(assembly: Assembly, access: Value): Piece[] {
  const buffer = access.buffer as KernelBuffer;
  const mask = maskOf(access);
  const predicates = mask ? assembly.lanesOf(mask) : [TRUE];
  const offsets = access.operation === 'gather' ? assembly.lanesOf(access.operands[1]) : undefined;
  const [base, displacement] = locate(assembly, access);
  const lanes = laneList(access.lanes);
  if (!offsets && predicates.every((predicate) => predicate === predicates[0])) {
    const widest = WIDEST_BYTES / ELEMENT_BYTES[buffer.element];
    return laneList(Math.ceil(access.lanes / widest)).map((part) => ({
      lanes: lanes.slice(part * widest, (part + 1) * widest),
      predicate: predicates[0],
      address: `[${base}+${displacement + part * WIDEST_BYTES}]`,
    }));
  }
  return lanes.flatMap((lane) => {
    const predicate = predicates[lane] ?? predicates[0];
    if (predicate === FALSE) return [];
    const address = offsets
      ? `[${advance(assembly, buffer, base, offsets[lane], 's32')}+${displacement}]`
      : `[${base}+${displacement + lane * ELEMENT_BYTES[buffer.element]}]`;
    return { lanes: [lane], predicate, address };
  });
}

/** Takes an `address`. */
export function addressOperand(assembly: Assembly, address: Value): string {
  return `[${locate(assembly, address).join('+')}]`;
}

/** The address of the first lane, before a gather's offsets. */
export function locate(assembly: Assembly, access: Value): [register: string, displacement: number] {
  const buffer = access.buffer as KernelBuffer;
  const [index] = access.operands;
  const elementBytes = ELEMENT_BYTES[buffer.element];
  let base = baseRegister(buffer);
  if (index.constant !== 0) base = advance(assembly, buffer, base, assembly.lanesOf(index)[0], assembly.indexType);
  // An instruction holds a displacement of 32 bits.
  if ((Math.abs(access.immediate) + access.lanes) * elementBytes < LIMIT_32) {
    return [base, access.immediate * elementBytes];
  }
  return [advance(assembly, buffer, base, literal('s64', access.immediate), 's64'), 0];
}

/** The address `count` elements after `base`. */
function advance(assembly: Assembly, buffer: KernelBuffer, base: string, count: string, type: 's32' | 's64'): string {
  const elementBytes = ELEMENT_BYTES[buffer.element];
  if (buffer.space === 'local') {
    return assembly.compute('s32', 'mad.lo.s32', convert(assembly, 's32', type, count), elementBytes, base);
  }
  return assembly.compute('s64', type === 's32' ? 'mad.wide.s32' : 'mad.lo.s64', count, elementBytes, base);
}
