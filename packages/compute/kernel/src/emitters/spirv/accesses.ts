// Loads, gathers and stores in SPIR-V, which has neither masks nor gathers of its own.
import type { KernelBuffer, Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../ir/operations.js';
import { type Piece, piecesOf } from '../gpu/pieces.js';
import { MemoryAccess, Op, StorageClass } from './enumerants.js';
import { type FunctionWriter, scalarOf } from './function-writer.js';
import type { Id } from './module-writer.js';

const ADDRESS = scalarOf('s64');

/** The pointer type of `buffer`, for accesses of `lanes` elements. */
export function bufferPointerType(writer: FunctionWriter, buffer: KernelBuffer, lanes = 1): Id {
  const storageClass = buffer.space === 'global' ? StorageClass.CrossWorkgroup : StorageClass.Workgroup;
  return writer.pointerType(storageClass, writer.type({ type: buffer.element, lanes }));
}

/** One `load`, `gather` or `store`. */
export class Access {
  private readonly buffer: KernelBuffer;

  /** `base` points to the buffer's first element. */
  constructor(
    private readonly writer: FunctionWriter,
    private readonly access: Value,
    private readonly base: Id,
  ) {
    this.buffer = access.buffer as KernelBuffer;
  }

  load(): Id {
    const parts = piecesOf(this.access).map((piece) => this.loadPiece(piece));
    return parts.length === 1 ? parts[0] : this.writer.compute(Op.CompositeConstruct, this.access, ...parts);
  }

  store(): void {
    const { writer, buffer } = this;
    const source = this.access.operands[1];
    for (const piece of piecesOf(this.access)) {
      const { lane, lanes } = piece;
      const store = (): void => {
        const value = lanes === source.lanes ? writer.idOf(source) : writer.extract(source, lane);
        const stored = writer.resize(value, source.type, { type: buffer.element, lanes });
        writer.perform(Op.Store, this.pointer(piece), stored, ...this.alignment(piece));
      };
      const condition = this.condition(piece);
      if (condition === true) store();
      else if (condition !== false) writer.branch(condition, store);
    }
  }

  private loadPiece(piece: Piece): Id {
    const { writer, buffer } = this;
    const { lanes } = piece;
    const type = { type: this.access.type, lanes };
    let result = writer.constant(type, 0);
    const load = (): void => {
      const stored = { type: buffer.element, lanes };
      const loaded = writer.compute(Op.Load, stored, this.pointer(piece), ...this.alignment(piece));
      result = writer.resize(loaded, buffer.element, type);
    };
    const condition = this.condition(piece);
    if (typeof condition === 'boolean') {
      if (condition) load();
      return result;
    }
    const skipped = [result, writer.block];
    const taken = writer.branch(condition, load);
    return writer.compute(Op.Phi, type, result, taken, ...skipped);
  }

  /** A boolean where it is known already. */
  private condition({ lane, condition }: Piece): Id | boolean {
    if (typeof condition === 'boolean') return condition;
    return condition.lanes === 1 ? this.writer.idOf(condition) : this.writer.extract(condition, lane);
  }

  /** Terms are added in 64 bits: range analysis does not see a gather's offsets, and a constant joins the address. */
  private pointer({ lane, lanes }: Piece): Id {
    const { writer, access, buffer } = this;
    const [index, offsets] = access.operands;
    const isGather = access.operation === 'gather';
    const fixed = access.immediate + (isGather ? 0 : lane);
    const terms = [writer.resize(writer.idOf(index), 'index', ADDRESS)];
    if (isGather) terms.push(writer.resize(writer.extract(offsets, lane), 's32', ADDRESS));
    if (fixed !== 0) terms.push(writer.constant(ADDRESS, fixed));
    const position = terms.reduce((sum, term) => writer.compute(Op.IAdd, ADDRESS, sum, term));
    const elementType = bufferPointerType(writer, buffer);
    const element = writer.module.define('body', Op.InBoundsPtrAccessChain, elementType, this.base, position);
    if (lanes === 1) return element;
    return writer.module.define('body', Op.Bitcast, bufferPointerType(writer, buffer, lanes), element);
  }

  private alignment({ lanes }: Piece): number[] {
    return [MemoryAccess.Aligned, ELEMENT_BYTES[this.buffer.element] * lanes];
  }
}
