// Turns a buffer and an index into `[base + index * scale + displacement]`. The terms of the index that the current
// loop does not change are added to the base in front of it, and accesses share every sum that they can.
import type { KernelBuffer, Value } from '../../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../../ir/operations.js';
import { splitIndex, type Term } from '../../machine/index-terms.js';
import { Address, GENERAL, type MachineBlock, type VirtualRegister } from '../../machine/machine-function.js';
import { INTEGER } from '../opcodes.js';
import { addConstant, addScaled, isScale, multiply } from './integers.js';
import type { Selector } from './selector.js';

/**
 * An index with more uses than this gets a pointer of its own. That shortens each access, and on Intel it keeps an
 * arithmetic instruction with a memory operand in one piece. An unrolled row of a tile has no more, and needs none.
 */
const MAX_INDEXED_USES = 8;

/** Offsets are split at multiples of this, so that a displacement fits in 32 bits with room for a vector. */
const DISPLACEMENT_SPAN = 2 ** 31;

/** A register that is usable while its block is open, and the sums that were made by adding a term to it. */
interface Sum {
  readonly register: VirtualRegister | undefined;
  readonly block: MachineBlock;
  readonly extensions: Map<string, Sum>;
}

/** An address without the access's own offset. */
interface Position {
  readonly block: MachineBlock;
  readonly base: Sum;
  readonly index: VirtualRegister | undefined;
  readonly scale: number;
  readonly bytes: number;
}

interface BufferState {
  readonly start: Sum;
  readonly positions: Map<Value, Position>;
}

export class Addresses {
  private readonly buffers = new Map<KernelBuffer, BufferState>();
  private readonly zero: Sum;

  constructor(private readonly selector: Selector) {
    this.zero = this.sumOf(undefined);
  }

  /** `start` is the address of the buffer, or for a local one that of the local memory. */
  declare(buffer: KernelBuffer, start: VirtualRegister): void {
    this.buffers.set(buffer, { start: this.sumOf(start), positions: new Map() });
  }

  of(access: Value, broadcast = false): Address {
    const buffer = access.buffer as KernelBuffer;
    const { start, positions } = this.buffers.get(buffer) as BufferState;
    const elementBytes = ELEMENT_BYTES[buffer.element];
    const index = access.operands[0];
    let position = positions.get(index);
    if (!position || !this.isCurrent(position.block)) {
      position = this.locate(start, index, elementBytes);
      positions.set(index, position);
    }
    let { base } = position;
    const bytes = position.bytes + access.immediate * elementBytes + (buffer.space === 'local' ? buffer.byteOffset : 0);
    const far = Math.round(bytes / DISPLACEMENT_SPAN) * DISPLACEMENT_SPAN;
    if (far !== 0) {
      base = this.extend(base, `${far}`, 0, (register) => addConstant(this.selector, register as VirtualRegister, far));
    }
    return new Address(base.register as VirtualRegister, position.index, position.scale, (bytes - far) | 0, broadcast);
  }

  /** The same place with no index register, so that one can be added. */
  withoutIndex(address: Address): Address {
    if (!address.index) return address;
    return new Address(this.selector.compute(INTEGER.lea, GENERAL, [address]), undefined, 1, 0, address.broadcast);
  }

  private isCurrent(block: MachineBlock): boolean {
    return this.selector.isOpen(block) && block.loopDepth === this.selector.block.loopDepth;
  }

  private locate(start: Sum, index: Value, elementBytes: number): Position {
    const { selector } = this;
    const { block } = selector;
    const terms = splitIndex(index, (value) => selector.varies(value));
    // With nothing to hoist, an index of several terms is best used as the kernel computes it.
    const isWhole = terms.invariant.length === 0 && terms.varying.length > 1;
    const varying = isWhole ? [{ value: index, factor: 1 }] : terms.varying;
    const bytes = isWhole ? 0 : terms.constant * elementBytes;

    terms.invariant.sort((a, b) => selector.blockOf(a.value).depth - selector.blockOf(b.value).depth);
    const base = this.addTerms(start, terms.invariant, elementBytes);
    if (varying.length === 0 || selector.uses.counts[index.id] > MAX_INDEXED_USES) {
      return { block, base: this.addTerms(base, varying, elementBytes), index: undefined, scale: 1, bytes };
    }
    const [{ value, factor }] = varying;
    if (varying.length === 1 && isScale(factor * elementBytes)) {
      return { block, base, index: selector.register(value), scale: factor * elementBytes, bytes };
    }
    return { block, base, index: this.addTerms(this.zero, varying, 1).register, scale: elementBytes, bytes };
  }

  private addTerms(start: Sum, terms: readonly Term[], unit: number): Sum {
    const { selector } = this;
    let sum = start;
    for (const term of terms) {
      const factor = term.factor * unit;
      sum = this.extend(sum, `${term.value.id}*${factor}`, selector.blockOf(term.value).depth, (base) => {
        const register = selector.register(term.value);
        if (base) return addScaled(selector, base, register, factor);
        return factor === 1 ? register : multiply(selector, register, factor);
      });
    }
    return sum;
  }

  /** Finds or makes the sum of `sum` and the term `key`, which is known in the open block at `depth`. */
  private extend(sum: Sum, key: string, depth: number, add: (base?: VirtualRegister) => VirtualRegister): Sum {
    const known = sum.extensions.get(key);
    if (known && this.selector.isOpen(known.block)) return known;
    const made = this.selector.hoist(Math.max(depth, sum.block.depth), () => this.sumOf(add(sum.register)));
    sum.extensions.set(key, made);
    return made;
  }

  private sumOf(register: VirtualRegister | undefined): Sum {
    return { register, block: this.selector.block, extensions: new Map() };
  }
}
