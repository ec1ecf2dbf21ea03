// Keys, values and queries in local memory, as a matrix unit reads them.
import {
  type Input,
  type LocalBuffer,
  type LocalTile,
  MATRIX_ELEMENT_BYTES,
  SWIZZLE_ALIGNMENT,
} from '@tsdnn/kernel/lean';
import type { AttentionContext } from '../row-block.js';
import { bytesPerKey, type MatrixPlan, type Operand } from './plan.js';

/** Room for the keys or the values of some steps, or for queries, which lie as keys do. */
export class OperandStages {
  readonly bytes: number;
  private readonly length: number;
  private readonly buffer: LocalBuffer;

  constructor(
    private readonly context: AttentionContext,
    private readonly plan: MatrixPlan,
    readonly operand: Operand,
    stages: number,
    private readonly lines: number = plan.keysPerStep,
  ) {
    this.bytes = bytesPerKey(operand) * lines;
    this.length = this.bytes / MATRIX_ELEMENT_BYTES[plan.type];
    this.buffer = context.builder.local(plan.type === 'tf32' ? 'f32' : 'u16', stages * this.length, SWIZZLE_ALIGNMENT);
  }

  tile(stage: Input): LocalTile {
    const { plan, operand } = this;
    return {
      buffer: this.buffer,
      start: this.context.builder.mul(stage, this.length),
      element: plan.type,
      runsAlongSum: operand.inner === 'depth',
      lineBytes: operand.lineBytes,
      panelBytes: operand.lineBytes * this.lines,
      isSwizzled: true,
    };
  }
}
