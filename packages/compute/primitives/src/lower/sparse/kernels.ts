// The kernels of sparse products. Every index from the data is clamped before it is used, and reported if it had to be.
import type { Capabilities } from '@tsdnn/core';
import type { Generated, Value } from '@tsdnn/kernel';
import type { LaunchDetails } from '../../families/context.js';
import { RoutineContext } from '../../families/routine-context.js';
import { lanesOf } from '../../families/vector/grid.js';
import * as extent from '../../problem/extent.js';
import type { Routine } from '../../problem/routine.js';
import type { View } from '../../problem/view.js';

/** The sums that a CPU keeps in registers for one row. They hide the latency of its arithmetic. */
const MOST_VECTORS = 8;

/** `dense` and `result` are f32 matrices with contiguous rows of one length. */
export type Product = Routine<'values' | 'indices' | 'pointers' | 'dense', 'result'>;

const sizeOf = (view: View, axis = 0): number => extent.concrete(view.shape[axis]);

/** The pointers of CSR from the sorted rows of COO: each is found by bisection. */
export function generatePointers(
  routine: Routine<'rows', 'pointers'>,
  capabilities: Capabilities,
): Generated<LaunchDetails> {
  const [{ rows }, { pointers }] = [routine.sources, routine.targets];
  const [entries, rowCount] = [sizeOf(rows), sizeOf(pointers) - 1];
  const context = new RoutineContext(routine, capabilities, 'sparse_pointers');
  const { builder } = context;
  const rowAt = (entry: Value): Value => context.element(rows, builder.min(builder.max(entry, 0), entries - 1));
  context.forEachItem(rowCount + 1, (row) => {
    const firstOf = (wanted: Value): Value => {
      let before = builder.constant('index', 0);
      for (let step = 2 ** Math.floor(Math.log2(entries)); step >= 1; step /= 2) {
        const next = builder.min(builder.add(before, step), entries);
        before = builder.select(builder.lt(rowAt(builder.sub(next, 1)), builder.convert(wanted, 's32')), next, before);
      }
      return before;
    };
    const [first, end] = [firstOf(row), firstOf(builder.add(row, 1))];
    builder.store(context.buffer(pointers), context.position(pointers, row), builder.convert(first, 's32'));
    // The product checks that the pointers cover all entries. So the rows are sorted if each range holds only its own.
    const strays = builder.variable(builder.constant('s32', 0));
    builder.loop(first, end, 1, (entry) => {
      builder.write(strays, builder.or(builder.read(strays), builder.xor(rowAt(entry), builder.convert(row, 's32'))));
    });
    context.reportFault(builder.ne(builder.read(strays), 0));
  });
  return context.finish();
}

/** Cuts the dense rows into blocks of vectors, and walks the entries of a sparse row. */
class ProductContext extends RoutineContext {
  readonly lanes: number;
  readonly vectors: number;
  readonly blocks: number;

  constructor(
    private readonly product: Product,
    capabilities: Capabilities,
    name: string,
    mostVectors: number,
  ) {
    super(product, capabilities, name);
    const columns = sizeOf(product.targets.result, 1);
    this.lanes = capabilities.schedule === 'vector' && columns > 1 ? lanesOf(capabilities) : 1;
    const vectors = Math.ceil(columns / this.lanes);
    this.blocks = Math.ceil(vectors / (this.lanes === 1 ? 1 : mostVectors));
    this.vectors = Math.ceil(vectors / this.blocks);
  }

  /** Calls `visit` with the place of each vector of a block, in a row of the matrix. */
  mapVectors<Result>(
    matrix: View,
    row: Value,
    block: Value,
    visit: (position: Value, options: { lanes: number; offset: number; mask?: Value }, at: number) => Result,
  ): Result[] {
    const { builder, lanes } = this;
    const column = builder.mul(block, this.vectors * lanes);
    const position = this.position(matrix, row, column);
    return Array.from({ length: this.vectors }, (_, at) => {
      const remaining = builder.sub(sizeOf(matrix, 1) - at * lanes, column);
      const mask = lanes === 1 ? undefined : builder.firstLanes(remaining, lanes);
      return visit(position, { lanes, offset: at * lanes, mask }, at);
    });
  }

  loadVectors(matrix: View, row: Value, block: Value): Value[] {
    return this.mapVectors(matrix, row, block, (at, options) => this.builder.load(this.buffer(matrix), at, options));
  }

  storeVectors(matrix: View, row: Value, block: Value, vectors: readonly Value[]): void {
    this.mapVectors(matrix, row, block, (position, options, at) =>
      this.builder.store(this.buffer(matrix), position, vectors[at], options),
    );
  }

  /** `body` gets each entry's value, in all lanes, and its column, which is below `columns`. */
  forEachEntry(row: Value, columns: number, body: (value: Value, column: Value) => void): void {
    const { builder } = this;
    const { values, indices, pointers } = this.product.sources;
    const entries = sizeOf(values);
    const indexAt = (view: View, at: Value): Value => builder.convert(this.element(view, at), 'index');
    const [start, end] = [row, builder.add(row, 1)].map((at) => indexAt(pointers, at));
    const [from, to] = [start, end].map((pointer) => this.clamp(pointer, entries));
    // The ranges must follow each other, from the first entry to the last.
    const wantedStart = builder.select(builder.eq(row, 0), 0, builder.min(from, to));
    const wantedEnd = builder.select(builder.eq(row, sizeOf(pointers) - 2), entries, to);
    this.reportFault(builder.or(builder.ne(start, wantedStart), builder.ne(end, wantedEnd)));
    builder.loop(from, to, 1, (entry) => {
      const given = indexAt(indices, entry);
      const column = this.clamp(given, columns - 1);
      body(builder.splat(this.element(values, entry), this.lanes), column);
      this.reportFault(builder.ne(given, column));
    });
  }
}

/** `result = sparse × dense`: each row of the result gathers rows of `dense`. */
export function generateGathering(product: Product, capabilities: Capabilities): Generated<LaunchDetails> {
  const [{ dense }, { result }] = [product.sources, product.targets];
  const context = new ProductContext(product, capabilities, 'sparse_gather', MOST_VECTORS);
  const { builder, blocks } = context;
  const rows = sizeOf(result);
  context.forEachItem(rows * blocks, (item) => {
    // A CPU keeps a block of columns in its cache, and a GPU's neighbouring threads read side by side.
    const isVector = capabilities.schedule === 'vector';
    const [block, row] = isVector
      ? context.unflatten(item, [blocks, rows])
      : context.unflatten(item, [rows, blocks]).reverse();
    const sums = Array.from({ length: context.vectors }, () =>
      builder.variable(builder.constant('f32', 0, context.lanes)),
    );
    context.forEachEntry(row, sizeOf(dense), (value, inner) => {
      for (const [at, vector] of context.loadVectors(dense, inner, block).entries()) {
        builder.write(sums[at], builder.fma(value, vector, builder.read(sums[at])));
      }
    });
    context.storeVectors(
      result,
      row,
      block,
      sums.map((sum) => builder.read(sum)),
    );
  });
  return context.finish();
}

/** `result += transpose(sparse) × dense`. A block of columns belongs to one thread, so no sum needs an atomic. */
export function generateScattering(product: Product, capabilities: Capabilities): Generated<LaunchDetails> {
  const [{ dense }, { result }] = [product.sources, product.targets];
  const context = new ProductContext(product, capabilities, 'sparse_scatter', 2);
  const { builder } = context;
  context.forEachItem(context.blocks, (block) => {
    builder.loop(0, sizeOf(dense), 1, (row) => {
      const vectors = context.loadVectors(dense, row, block);
      context.forEachEntry(row, sizeOf(result), (value, target) => {
        const sums = context.loadVectors(result, target, block).map((sum, at) => builder.fma(value, vectors[at], sum));
        context.storeVectors(result, target, block, sums);
      });
    });
  });
  return context.finish();
}
