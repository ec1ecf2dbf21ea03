// Loads, gathers and stores. A mask becomes the predicate of an instruction.
import { bufferName, type KernelBuffer, laneList, maskOf, type Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES, LIMIT_32 } from '../../ir/operations.js';
import { convert } from './arithmetic.js';
import { type Assembly, FALSE, literal, TRUE } from './assembly.js';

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
    for (const lane of piece.lanes) {
      results[lane] = piece.predicate === TRUE ? assembly.register(type) : assembly.compute(type, `mov.${type}`, zero);
    }
    assembly.append(opcodeFor(piece, opcode, buffer), listLanes(piece, results), piece.address);
  }
  assembly.define(access, results);
}

export function emitStore(assembly: Assembly, access: Value): void {
  const buffer = access.buffer as KernelBuffer;
  const values = assembly.lanesOf(access.operands[1]);
  const opcode = buffer.space === 'local' ? 'st.shared' : 'st.global';
  for (const piece of split(assembly, access)) {
    assembly.append(opcodeFor(piece, opcode, buffer), piece.address, listLanes(piece, values));
  }
}

function opcodeFor({ lanes, predicate }: Piece, opcode: string, { element }: KernelBuffer): string {
  const guard = predicate === TRUE ? '' : `@${predicate} `;
  const width = lanes.length > 1 ? `.v${lanes.length}` : '';
  return `${guard}${opcode}${width}.${element}`;
}

function listLanes({ lanes }: Piece, operands: readonly string[]): string {
  return lanes.length === 1 ? operands[lanes[0]] : `{${operands.join(', ')}}`;
}

/** One piece for a whole access, or one for each lane that may be on if lanes differ in their address or mask. */
function split(assembly: Assembly, access: Value): Piece[] {
  const buffer = access.buffer as KernelBuffer;
  const mask = maskOf(access);
  const predicates = mask ? assembly.lanesOf(mask) : [TRUE];
  const offsets = access.operation === 'gather' ? assembly.lanesOf(access.operands[1]) : undefined;
  const [base, displacement] = locate(assembly, access);
  const lanes = laneList(access.lanes);
  if (!offsets && predicates.every((predicate) => predicate === predicates[0])) {
    return [{ lanes, predicate: predicates[0], address: `[${base}+${displacement}]` }];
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

/** The address of the first lane, before a gather's offsets. */
function locate(assembly: Assembly, access: Value): [register: string, displacement: number] {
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
