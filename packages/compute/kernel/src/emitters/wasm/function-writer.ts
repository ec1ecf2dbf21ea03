// The function that is being written: its code, and the locals that hold the kernel's values.
import { type KernelFunction, laneList, type Value } from '../../ir/kernel-function.js';
import type { ScalarType } from '../../ir/operations.js';
import { Analysis } from './analysis.js';
import { BinaryWriter, bitsOfFloat } from './binary-writer.js';
import { PARAMETERS } from './module.js';
import { CONVERSIONS, LANES, type Shape, type ValueType } from './opcodes.js';

/** Locals are used again once their value is dead: their number is limited, and compilers copy them all at a branch. */
export class FunctionWriter {
  readonly code = new BinaryWriter();
  readonly analysis: Analysis;
  /** The types of the locals after the parameters. */
  readonly locals: ValueType[] = [];
  /** The local that holds the address of each global buffer. */
  readonly bufferLocals: readonly number[];
  private readonly unused: Record<ValueType, number[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
  private readonly homes: number[];

  constructor(
    readonly kernel: KernelFunction,
    readonly hasRelaxedSimd: boolean,
  ) {
    this.analysis = new Analysis(kernel);
    this.homes = new Array(kernel.valueCount);
    this.bufferLocals = kernel.buffers.map(() => this.acquire('i32'));
  }

  /** A `bool` is 0 or 1 as a scalar, and all zeros or all ones in a lane. */
  scalarShapeOf(type: ScalarType): Exclude<ValueType, 'v128'> {
    if (type === 'f32' || type === 'f64') return type;
    return type === 's64' || (type === 'index' && this.kernel.indexBits === 64) ? 'i64' : 'i32';
  }

  shapeOf({ type, lanes }: Value): Shape {
    if (lanes === 1) return this.scalarShapeOf(type);
    return type === 'f32' ? 'f32x4' : 'i32x4';
  }

  typeOf(value: Value): ValueType {
    return value.lanes > 1 || this.analysis.isBroadcast(value) ? 'v128' : this.scalarShapeOf(value.type);
  }

  acquire(type: ValueType): number {
    return this.unused[type].pop() ?? PARAMETERS.count + this.locals.push(type) - 1;
  }

  release(local: number): void {
    this.unused[this.locals[local - PARAMETERS.count]].push(local);
  }

  /** Takes the top of the stack into a new local, as `value`. */
  define(value: Value): void {
    this.homes[value.id] = this.acquire(this.typeOf(value));
    this.code.set(this.homes[value.id]);
  }

  homeOf(value: Value): number {
    return this.homes[value.id];
  }

  push(...values: Value[]): BinaryWriter {
    for (const value of values) {
      const { operation, type, lanes, immediate } = value;
      if (operation !== 'constant') this.code.get(this.homeOf(value));
      else if (lanes === 1) this.code.scalar(this.scalarShapeOf(type), immediate);
      else this.pushLanes(() => (type === 'f32' ? bitsOfFloat(immediate) : type === 'bool' ? -immediate : immediate));
    }
    return this.code;
  }

  pushAs(value: Value, shape: Shape): BinaryWriter {
    const conversion = CONVERSIONS[this.shapeOf(value)][shape];
    this.push(value);
    return conversion === undefined ? this.code : this.code.instruction(conversion);
  }

  pushLanes(bitsOf: (lane: number) => number): BinaryWriter {
    return this.code.vector(laneList(LANES).map(bitsOf));
  }
}
