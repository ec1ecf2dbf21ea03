// A scalar that was loaded a while ago is loaded again. Merging loads makes the overlapping windows of a convolution
// share them, but each then fills a whole vector register, and a spill costs more than the load that it saves.
import type { Value } from '../../../ir/kernel-function.js';
import type { MachineBuilder } from '../../machine/machine-builder.js';
import { type Address, type MachineBlock, VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { throughViews } from '../../machine/value-uses.js';
import { LANES } from '../opcodes.js';

/** In instructions. It is more than the rows or columns of a register tile, within which a scalar is best kept. */
const LONGEST_IDLE_TIME = 12;

interface ScalarLoad {
  readonly address: Address;
  readonly block: MachineBlock;
  register: VirtualRegister;
  /** The length of the block at that time. */
  lastUse: number;
}

export class ScalarLoads {
  /** The loads since the last store, after which memory may hold something else. */
  private readonly loads = new Map<Value, ScalarLoad>();

  constructor(private readonly builder: MachineBuilder) {}

  add(load: Value, address: Address, register: VirtualRegister): void {
    const { block } = this.builder;
    this.loads.set(load, { address, block, register, lastUse: block.instructions.length });
  }

  forgetAll(): void {
    if (this.loads.size > 0) this.loads.clear();
  }

  /** Where `value` can be read again, if it is one of the loads and was made in the current block. */
  addressOf(value: Value): Address | undefined {
    const load = this.loads.get(value);
    return load?.block === this.builder.block ? load.address : undefined;
  }

  /** The register to use now, if `value` is one of the loads and was made in the current block. */
  use(value: Value): VirtualRegister | undefined {
    const origin = throughViews(value);
    const load = origin.lanes === 1 ? this.loads.get(origin) : undefined;
    if (load?.block !== this.builder.block) return undefined;
    const now = load.block.instructions.length;
    if (now - load.lastUse > LONGEST_IDLE_TIME) {
      load.register = this.builder.compute(LANES.broadcast, VECTOR, [load.address]);
    }
    load.lastUse = now;
    return load.register;
  }
}
