// Local memory with a line for each key, depth or sharer, in which every thread has the places of its own rows.
import { type Input, type KernelBuilder, type LocalBuffer, laneList, type Value } from '@tsdnn/kernel/lean';
import { partOf, scalarsOf } from '../../../lanes.js';
import { WIDEST_LANES } from '../../device.js';
import type { AttentionTiling } from './tiling.js';

/** Lines are aligned only for the usual vectors, so a thread's rows may move in several. */
export class RowLines {
  constructor(
    private readonly builder: KernelBuilder,
    private readonly tiling: AttentionTiling,
    private readonly firstRow: Value,
    readonly local: LocalBuffer,
  ) {}

  load(line: Input): Value {
    const { builder } = this;
    const parts = laneList(this.tiling.lanes / WIDEST_LANES).map((part) =>
      builder.load(this.local, this.indexOf(line), { lanes: WIDEST_LANES, offset: part * WIDEST_LANES }),
    );
    return parts.length === 1 ? parts[0] : builder.pack(parts.flatMap((part) => scalarsOf(builder, part)));
  }

  store(line: Input, rows: Value): void {
    const { builder } = this;
    for (let offset = 0; offset < rows.lanes; offset += WIDEST_LANES) {
      builder.store(this.local, this.indexOf(line), partOf(builder, rows, offset, WIDEST_LANES), { offset });
    }
  }

  private indexOf(line: Input): Value {
    return this.builder.add(this.builder.mul(line, this.tiling.rowPitch), this.firstRow);
  }
}
