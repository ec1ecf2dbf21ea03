// Loads, gathers and stores in SPIR-V, which has neither masks nor gathers of its own.
import { type KernelBuffer, laneList, maskOf, patternHasLane, type Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../ir/operations.js';
import { MemoryAccess, Op, StorageClass } from './enumerants.js';
import { type FunctionWriter, scalarOf } from './function-writer.js';
import type { Id } from './module-writer.js';

const ADDRESS = scalarOf('s64');

/** The pointer type of `buffer`, for accesses of `lanes` elements. */
export function bufferPointerType(writer: FunctionWriter, buffer: KernelBuffer, lanes = 1): Id {
  const storageClass = buffer.space === 'global' ? StorageClass.CrossWorkgroup : StorageClass.Workgroup;
  return writer.pointerType(storageClass, writer.type({ type: buffer.element, lanes }));
}

/** One `load`, `gather` or `store`. It goes lane by lane if lanes differ in their address or their mask. */
export class Access {
  private readonly buffer: KernelBuffer;
  /** The lanes of each access that SPIR-V sees, and the first lane of each. */
  private readonly width: number;
  private readonly pieces: number[];

  /** `base` points to the buffer's first element. */
  constructor(
    private readonly writer: FunctionWriter,
    private readonly access: Value,
    private readonly base: Id,
  ) {
    this.buffer = access.buffer as KernelBuffer;
    const isWhole = access.operation !== 'gather' && (maskOf(access)?.lanes ?? 1) === 1;
    this.width = isWhole ? access.lanes : 1;
    this.pieces = isWhole ? [0] : laneList(access.lanes);
  }

  load(): Id {
    const parts = this.pieces.map((lane) => this.loadPiece(lane));
    return parts.length === 1 ? parts[0] : this.writer.compute(Op.CompositeConstruct, this.access, ...parts);
  }

  store(): void {
    const { writer, buffer, width } = this;
    const source = this.access.operands[1];
    for (const lane of this.pieces) {
      const store = (): void => {
        const value = width === source.lanes ? writer.idOf(source) : writer.extract(source, lane);
        const stored = writer.resize(value, source.type, { type: buffer.element, lanes: width });
        writer.perform(Op.Store, this.pointer(lane), stored, ...this.alignment());
      };
      const condition = this.condition(lane);
      if (condition === true) store();
      else if (condition !== false) writer.branch(condition, store);
    }
  }

  private loadPiece(lane: number): Id {
    const { writer, buffer, width } = this;
    const type = { type: this.access.type, lanes: width };
    let result = writer.constant(type, 0);
    const load = (): void => {
      const stored = { type: buffer.element, lanes: width };
      const loaded = writer.compute(Op.Load, stored, this.pointer(lane), ...this.alignment());
      result = writer.resize(loaded, buffer.element, type);
    };
    const condition = this.condition(lane);
    if (typeof condition === 'boolean') {
      if (condition) load();
      return result;
    }
    const skipped = [result, writer.block];
    const taken = writer.branch(condition, load);
    return writer.compute(Op.Phi, type, result, taken, ...skipped);
  }

  /** A boolean where it is known already. */
  private condition(lane: number): Id | boolean {
    const mask = maskOf(this.access);
    if (!mask) return true;
    if (mask.operation === 'lanePattern') return patternHasLane(mask, lane);
    return mask.lanes === 1 ? this.writer.idOf(mask) : this.writer.extract(mask, lane);
  }

  /** Terms are added in 64 bits: range analysis does not see a gather's offsets, and a constant joins the address. */
  private pointer(lane: number): Id {
    const { writer, access, buffer, width } = this;
    const [index, offsets] = access.operands;
    const isGather = access.operation === 'gather';
    const fixed = access.immediate + (isGather ? 0 : lane);
    const terms = [writer.resize(writer.idOf(index), 'index', ADDRESS)];
    if (isGather) terms.push(writer.resize(writer.extract(offsets, lane), 's32', ADDRESS));
    if (fixed !== 0) terms.push(writer.constant(ADDRESS, fixed));
    const position = terms.reduce((sum, term) => writer.compute(Op.IAdd, ADDRESS, sum, term));
    const elementType = bufferPointerType(writer, buffer);
    const element = writer.module.define('body', Op.InBoundsPtrAccessChain, elementType, this.base, position);
    if (width === 1) return element;
    return writer.module.define('body', Op.Bitcast, bufferPointerType(writer, buffer, width), element);
  }

  private alignment(): number[] {
    return [MemoryAccess.Aligned, ELEMENT_BYTES[this.buffer.element] * this.width];
  }
}
