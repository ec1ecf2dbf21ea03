// Writes the body of a SPIR-V function in the IR's terms: its types, constants, values and branches.
import { type KernelFunction, laneList, type Value } from '../../ir/kernel-function.js';
import { type ElementType, isFloat, type ScalarType } from '../../ir/operations.js';
import { FLOAT64_CAPABILITY, Op, StorageClass } from './enumerants.js';
import { type Id, ModuleWriter } from './module-writer.js';

export interface ValueType {
  readonly type: ScalarType | ElementType;
  readonly lanes: number;
}

export function scalarOf(type: ValueType['type']): ValueType {
  return { type, lanes: 1 };
}

/** In the kernel flavour integer types have no sign: each instruction says how it reads them. */
const NO_SIGN = 0;

export class FunctionWriter {
  readonly module = new ModuleWriter();
  /** The imported OpenCL.std instructions. */
  readonly library = this.module.newId();
  /** The label of the block that is being written. */
  block = this.module.newId();
  private hasDoubles = false;
  private readonly ids: Uint32Array;
  private readonly bits: Readonly<Record<ValueType['type'], number>>;

  constructor({ valueCount, indexBits }: KernelFunction) {
    this.ids = new Uint32Array(valueCount);
    this.bits = { bool: 1, s8: 8, u8: 8, u16: 16, f16: 16, s32: 32, f32: 32, f64: 64, s64: 64, index: indexBits };
  }

  type({ type, lanes }: ValueType): Id {
    const { module } = this;
    if (lanes > 1) return module.type(Op.TypeVector, this.type(scalarOf(type)), lanes);
    if (type === 'bool') return module.type(Op.TypeBool);
    if (type === 'f64' && !this.hasDoubles) {
      this.hasDoubles = true;
      module.write('capabilities', Op.Capability, FLOAT64_CAPABILITY);
    }
    if (isFloat(type)) return module.type(Op.TypeFloat, this.bits[type]);
    return module.type(Op.TypeInt, this.bits[type], NO_SIGN);
  }

  pointerType(storageClass: number, pointee: Id): Id {
    return this.module.type(Op.TypePointer, storageClass, pointee);
  }

  /** `value` may differ from lane to lane. */
  constant({ type, lanes }: ValueType, value: number | ((lane: number) => number)): Id {
    const parts = laneList(lanes).map((lane) => this.literal(type, typeof value === 'number' ? value : value(lane)));
    return lanes === 1 ? parts[0] : this.module.constant(Op.ConstantComposite, this.type({ type, lanes }), ...parts);
  }

  idOf(value: Value): Id {
    if (value.operation === 'constant') this.ids[value.id] ||= this.constant(value, value.immediate);
    return this.ids[value.id];
  }

  bind(value: Value, id: Id): void {
    this.ids[value.id] = id;
  }

  compute(opcode: number, result: ValueType, ...operands: number[]): Id {
    return this.module.define('body', opcode, this.type(result), ...operands);
  }

  perform(opcode: number, ...operands: number[]): void {
    this.module.write('body', opcode, ...operands);
  }

  /** Sign-extends or wraps an integer. SPIR-V has no conversion between equal widths. */
  resize(id: Id, from: ValueType['type'], to: ValueType): Id {
    if (this.bits[from] === this.bits[to.type]) return id;
    return this.compute(from === 'u8' || from === 'u16' ? Op.UConvert : Op.SConvert, to, id);
  }

  extract(vector: Value, lane: number): Id {
    return this.compute(Op.CompositeExtract, scalarOf(vector.type), this.idOf(vector), lane);
  }

  /** A pointer to a new private variable. Every driver's compiler turns these into registers. */
  variable(type: ValueType): Id {
    const pointer = this.pointerType(StorageClass.Function, this.type(type));
    return this.module.define('functionStart', Op.Variable, pointer, StorageClass.Function);
  }

  startBlock(label: Id): void {
    this.perform(Op.Label, label);
    this.block = label;
  }

  /** Returns the label of the block in which `then` ends. */
  branch(condition: Id, then: () => void, otherwise?: () => void): Id {
    const [taken, join] = [this.module.newId(), this.module.newId()];
    const skipped = otherwise ? this.module.newId() : join;
    const writeArm = (label: Id, arm: () => void): Id => {
      this.startBlock(label);
      arm();
      this.perform(Op.Branch, join);
      return this.block;
    };
    this.perform(Op.BranchConditional, condition, taken, skipped);
    const lastTaken = writeArm(taken, then);
    if (otherwise) writeArm(skipped, otherwise);
    this.startBlock(join);
    return lastTaken;
  }

  private literal(type: ValueType['type'], value: number): Id {
    const typeId = this.type(scalarOf(type));
    if (type === 'bool') return this.module.constant(value ? Op.ConstantTrue : Op.ConstantFalse, typeId);
    const { buffer } = isFloat(type)
      ? (type === 'f32' ? Float32Array : Float64Array).of(value)
      : BigInt64Array.of(BigInt(value));
    return this.module.constant(Op.Constant, typeId, ...new Uint32Array(buffer, 0, this.bits[type] === 64 ? 2 : 1));
  }
}
