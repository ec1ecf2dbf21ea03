// Keys, values and queries in local memory, as a matrix unit reads them.
import { type Input, type LocalBuffer, type LocalTile, SWIZZLE_ALIGNMENT } from '@tsdnn/kernel/lean';
import type { AttentionContext } from '../row-block.js';
import { HALF_BYTES } from './operands.js';
import { bytesPerKey, type MatrixPlan, type Operand } from './plan.js';

/** Room for the keys or the values of some steps, or for queries, which lie as keys do. */
export class OperandStages {
  readonly bytes: number;
  private readonly buffer: LocalBuffer;

  constructor(
    private readonly context: AttentionContext,
    private readonly plan: MatrixPlan,
    readonly operand: Operand,
    stages: number,
    private readonly lines: number = plan.keysPerStep,
  ) {
    this.bytes = bytesPerKey(operand) * lines;
    this.buffer = context.builder.local('u16', (stages * this.bytes) / HALF_BYTES, SWIZZLE_ALIGNMENT);
  }

  tile(stage: Input): LocalTile {
    const { plan, operand } = this;
    return {
      buffer: this.buffer,
      start: this.context.builder.mul(stage, this.bytes / HALF_BYTES),
      element: plan.type,
      runsAlongSum: operand.inner === 'depth',
      lineBytes: operand.lineBytes,
      panelBytes: operand.lineBytes * this.lines,
      isSwizzled: true,
    };
  }
}
