// The state of instruction selection: where each value of the kernel is. An `index`, an `s64` and a scalar `bool`
// (0 or 1) are in general registers. A scalar `f32` or `s32` fills a vector register, so that a splat costs nothing.
import { InvalidArgumentError } from '@tsdnn/core';
import { type KernelBuffer, type KernelFunction, laneList, type Value } from '../../../ir/kernel-function.js';
import type { ElementType } from '../../../ir/operations.js';
import { MachineBuilder } from '../../machine/machine-builder.js';
import {
  Address,
  type Bank,
  FIRST_SOURCE_SLOT,
  GENERAL,
  MASK,
  type MachineBlock,
  type Opcode,
  type Source,
  VECTOR,
  type VirtualRegister,
} from '../../machine/machine-function.js';
import { analyzeUses, type ValueUses } from '../../machine/value-uses.js';
import { fitsInt32, type InstructionSet } from '../instruction-set.js';
import { LANES } from '../opcodes.js';
import { ScalarLoads } from './scalar-loads.js';

const floatView = new Float32Array(1);
const floatBits = new Int32Array(floatView.buffer);

export function isWide({ type }: Value): boolean {
  return type === 'index' || type === 's64';
}

export function elementOf({ operation, buffer }: Value): ElementType {
  return operation === 'loadWord' ? 's32' : (buffer as KernelBuffer).element;
}

export function unsupported({ operation, type, lanes }: Value): InvalidArgumentError {
  return new InvalidArgumentError(
    'kernel',
    `the vector schedule has no ${operation} of ${type}x${lanes} on this device`,
  );
}

export class Selector extends MachineBuilder {
  readonly avx512: boolean;
  readonly lanes: number;
  readonly maskBank: Bank;
  /** The pattern of a mask that is on in every lane. */
  readonly allLanes: number;
  readonly uses: ValueUses;
  readonly scalarLoads: ScalarLoads = new ScalarLoads(this);
  /** The masks that scalar comparisons of `f32` and `s32` came from. */
  readonly scalarMasks = new Map<Value, VirtualRegister>();
  /** What vector loads of `u16` have read, still side by side. Whichever form no user takes is dropped. */
  readonly packedWords = new Map<Value, VirtualRegister>();
  /** By value id. A load that is left for its user to do is an address. */
  private readonly sources: (Source | undefined)[];
  private readonly blocks: MachineBlock[];

  constructor(kernel: KernelFunction, { avx512, lanes }: InstructionSet) {
    super();
    this.avx512 = avx512;
    this.lanes = lanes;
    this.maskBank = avx512 ? MASK : VECTOR;
    this.allLanes = 2 ** lanes - 1;
    this.uses = analyzeUses(kernel);
    this.sources = new Array(kernel.valueCount).fill(undefined);
    this.blocks = new Array(kernel.valueCount).fill(this.block);
  }

  define({ id }: Value, source: Source): void {
    this.sources[id] = source;
    this.blocks[id] = this.block;
  }

  blockOf({ id }: Value): MachineBlock {
    return this.blocks[id];
  }

  /** Whether a value is made anew in each iteration of the current loop. */
  varies(value: Value): boolean {
    return this.blockOf(value).loopDepth === this.block.loopDepth;
  }

  source(value: Value): Source {
    return this.sources[value.id] ?? this.defineConstant(value);
  }

  register(value: Value): VirtualRegister {
    const source = this.source(value);
    return source instanceof Address ? this.load(source) : source;
  }

  load(address: Address): VirtualRegister {
    return this.compute(address.broadcast ? LANES.broadcast : LANES.load, VECTOR, [address]);
  }

  /** A vector operation on the operands of `value`. It reads one of them from memory if it can. */
  arithmetic(opcode: Opcode, { operands }: Value, immediate = 0): VirtualRegister {
    const sources = new Array<Source>(operands.length);
    let memorySlots = opcode.memorySlots;
    for (let at = operands.length - 1; at >= 0; at--) {
      const source = this.scalarLoads.use(operands[at]) ?? this.source(operands[at]);
      sources[at] = source;
      if (!(source instanceof Address)) continue;
      if ((memorySlots >> (FIRST_SOURCE_SLOT + at)) & 1) memorySlots = 0;
      else sources[at] = this.load(source);
    }
    return this.compute(opcode, VECTOR, sources, immediate);
  }

  integer(value: number | bigint): VirtualRegister {
    if (typeof value === 'number' && fitsInt32(value)) return this.constant(GENERAL, [value | 0, value >> 31]);
    const exact = BigInt(value);
    return this.constant(GENERAL, [Number(BigInt.asIntN(32, exact)), Number(BigInt.asIntN(32, exact >> 32n))]);
  }

  /** A vector with the same bits in every lane. */
  uniform(bits: number): VirtualRegister {
    return this.constant(VECTOR, [bits | 0]);
  }

  byLane(wordOf: (lane: number) => number): VirtualRegister {
    return this.constant(VECTOR, laneList(this.lanes).map(wordOf));
  }

  mask(pattern: number): VirtualRegister {
    return this.avx512 ? this.constant(MASK, [pattern]) : this.byLane((lane) => -((pattern >> lane) & 1) | 0);
  }

  /** The lanes of a `bool` vector as bits, if they are known. */
  patternOf({ operation, immediate }: Value): number | undefined {
    if (operation === 'lanePattern') return immediate & this.allLanes;
    return operation === 'constant' ? immediate * this.allLanes : undefined;
  }

  private defineConstant(value: Value): VirtualRegister {
    const { operation, type, lanes, immediate } = value;
    if (operation !== 'constant') throw new InvalidArgumentError('kernel', `uses a ${operation} outside its block`);
    let register: VirtualRegister;
    if (type === 'f32') {
      floatView[0] = immediate;
      register = this.uniform(floatBits[0]);
    } else if (type === 'f64') {
      const words = new Int32Array(Float64Array.of(immediate).buffer);
      register = this.byLane((lane) => words[lane % 2]);
    } else if (type === 's32') register = this.uniform(immediate);
    else register = lanes === 1 ? this.integer(immediate) : this.mask(immediate * this.allLanes);
    this.sources[value.id] = register;
    return register;
  }
}
