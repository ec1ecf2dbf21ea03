// The physical registers of one bank during allocation: what each holds, and the transfers that change that.
import { IN_MEMORY, NONE, type VirtualRegister } from './machine-function.js';

export interface BankDescription {
  /** The registers that may be allocated, as sets of bits. An earlier set is used up first. */
  readonly tiers: readonly number[];
  /** The most registers that reloads for one typical instruction take. */
  readonly reloadRegisters: number;
  /** The size of a stack slot, a power of two. */
  readonly slotBytes: number;
}

/** A move, load or store that goes before the instruction at `position`. It must leave the flags alone. */
export interface Transfer {
  readonly position: number;
  readonly register: VirtualRegister;
  readonly from: number;
  readonly to: number;
}

/** What the files of all banks write to. */
export interface Journal {
  position: number;
  readonly transfers: Transfer[];
  readonly spilled: VirtualRegister[];
}

/** By physical register. */
export type Holders = (VirtualRegister | undefined)[];

/** A value that needs no store is evicted before one whose next use is up to this many times as far away. */
const CLEAN_BIAS = 2;
/** A value that the loop must have back in its register by the next iteration is evicted last. */
const RESIDENT_BIAS = 2 ** -20;

export class RegisterFile {
  readonly size: number;
  readonly holders: Holders;
  /** What the registers held on entering the innermost loop. */
  residents: Holders = [];
  /** Sets of bits: the registers that the current instruction needs, and those that were ever written. */
  locked = 0;
  used = 0;
  private free = 0;

  constructor(
    readonly description: BankDescription,
    private readonly journal: Journal,
  ) {
    for (const tier of description.tiers) this.free |= tier;
    let size = 0;
    for (let rest = this.free; rest !== 0; rest &= rest - 1) size++;
    this.size = size;
    this.holders = new Array(32 - Math.clz32(this.free)).fill(undefined);
  }

  isAvailable(physical: number): boolean {
    return physical >= 0 && (this.free & ~this.locked & (1 << physical)) !== 0;
  }

  /** Finds an empty register that is not locked, if need be by evicting a value. */
  take(hint: number): number {
    if (this.isAvailable(hint)) return hint;
    const { tiers } = this.description;
    for (let at = 0; at < tiers.length; at++) {
      const candidates = tiers[at] & this.free & ~this.locked;
      if (candidates !== 0) return 31 - Math.clz32(candidates & -candidates);
    }
    const victim = this.chooseVictim();
    const { physical } = victim;
    this.evict(victim);
    return physical;
  }

  assign(register: VirtualRegister, physical: number): void {
    register.physical = physical;
    this.holders[physical] = register;
    this.free &= ~(1 << physical);
    this.used |= 1 << physical;
  }

  /** Forgets that a value is in a register, if it is. */
  release(register: VirtualRegister): void {
    if (register.physical === IN_MEMORY) return;
    this.holders[register.physical] = undefined;
    this.free |= 1 << register.physical;
    register.physical = IN_MEMORY;
  }

  /** Takes a value out of its register, and keeps it in memory. */
  evict(register: VirtualRegister): void {
    this.keepInMemory(register);
    if (register.dirty) this.copy(register, IN_MEMORY);
    register.dirty = false;
    this.release(register);
  }

  /** Brings a value to an empty register, from wherever it is. */
  place(register: VirtualRegister, physical: number): void {
    this.copy(register, physical);
    this.release(register);
    this.assign(register, physical);
  }

  copy(register: VirtualRegister, to: number): void {
    const { position, transfers } = this.journal;
    transfers.push({ position, register, from: register.physical, to });
  }

  /** The value that is needed latest, by Belady's rule, allowing for what its eviction costs. */
  chooseVictim(): VirtualRegister {
    const { holders, residents, locked } = this;
    let victim: VirtualRegister | undefined;
    let best = -1;
    for (let physical = 0; physical < holders.length; physical++) {
      const holder = holders[physical];
      if (!holder || (locked >>> physical) & 1) continue;
      let score = holder.nextUse - this.journal.position;
      if (holder.constant || (holder.spilled && !holder.dirty)) score *= CLEAN_BIAS;
      if (residents[physical] === holder) score *= RESIDENT_BIAS;
      if (score > best) {
        best = score;
        victim = holder;
      }
    }
    return victim as VirtualRegister;
  }

  /** Releases the values that are not used after the current position. */
  releaseDead(): void {
    for (const holder of this.holders) if (holder && holder.nextUse <= this.journal.position) this.release(holder);
  }

  /** Marks a place that several paths reach, on any of which a mutable value may have been written. */
  settle(): void {
    for (const holder of this.holders) {
      if (!holder?.mutable) continue;
      holder.dirty = true;
      holder.hint = holder.physical;
    }
  }

  /** Goes back to an earlier state without any transfer, to follow another path from there. */
  rewind(earlier: Holders): void {
    for (const holder of this.holders) {
      if (!holder) continue;
      holder.dirty = false;
      this.release(holder);
    }
    earlier.forEach((holder, physical) => {
      if (holder) this.assign(holder, physical);
    });
    this.releaseDead();
    this.settle();
  }

  /** Joins a path that ended in the state `other`. An immutable value stays in a register only if both agree. */
  merge(other: Holders): void {
    this.releaseDead();
    for (let physical = 0; physical < other.length; physical++) {
      const holder = other[physical];
      if (!holder || holder.physical === physical) continue;
      const isAlive = holder.nextUse > this.journal.position;
      if (isAlive && holder.mutable) continue;
      if (isAlive) this.keepInMemory(holder);
      other[physical] = undefined;
    }
    this.conform(other);
  }

  /** Makes the transfers that lead to the state `target`. */
  conform(target: Holders): void {
    const { holders } = this;
    for (let physical = 0; physical < holders.length; physical++) {
      const holder = holders[physical];
      if (holder && holder !== target[physical] && !target.includes(holder)) this.evict(holder);
    }
    for (let physical = 0; physical < holders.length; physical++) this.fill(target, physical, NONE);
    this.settle();
  }

  /** Gives a register its value in `target`, after moving on what it holds. `origin` is where that chain began. */
  private fill(target: Holders, physical: number, origin: number): void {
    const wanted = target[physical];
    const holder = this.holders[physical];
    if (!wanted || wanted === holder) return;
    if (holder) {
      const next = target.indexOf(holder);
      // A cycle is broken through memory, since there may be no register to spare.
      if (next === origin) this.evict(holder);
      else this.fill(target, next, origin === NONE ? physical : origin);
    }
    this.place(wanted, physical);
  }

  private keepInMemory(register: VirtualRegister): void {
    if (register.constant || register.spilled) return;
    register.spilled = true;
    this.journal.spilled.push(register);
  }
}
