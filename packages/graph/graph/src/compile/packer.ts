// Moves weights between their plain and their packed layout, on the engine and with few programs.
import { type Binding, bitsOf, type Engine, type EnqueueOptions, type Event, type MemoryDescriptor } from '@tsdnn/core';
import {
  denseByteLength,
  denseLayout,
  type Extent,
  extent,
  type Layout,
  lowerReorder,
  lowerWinogradWeights,
  orderOf,
  type Program,
  ProgramBuilder,
  viewOf,
  type WinogradTile,
} from '@tsdnn/primitives/lowering';

export interface Packing {
  /** The weights as a view of all of a constant's elements. */
  readonly plain: Layout;
  readonly packed: MemoryDescriptor;
  /** If present, the packed form is Winograd's transform of the weights, which cannot be unpacked. */
  readonly winograd?: WinogradTile;
}

/** Enqueues the copy. */
export type Reorder = (plain: Binding, packed: Binding, options?: EnqueueOptions) => Event;

/** Channel counts are arguments, so that a model needs one program for each kernel size. */
const CHANNELS = { minimum: 8, typical: 256, maximum: 2 ** 16 };
const MAX_SYMBOLS = 2;

/** The descriptor's order and blocks on another shape, and the elements that this takes. */
function blockedLayout({ dtype, order, blocks }: MemoryDescriptor, shape: readonly Extent[]): [Layout, Extent] {
  const blockSize = (axis: number): number => blocks.find((block) => block.axis === axis)?.size ?? 1;
  const counts = shape.map((size, axis) => extent.ceilDivide(size, blockSize(axis)));
  const inner = extent.product(blocks.map((block) => block.size));
  const strides = denseLayout(dtype, counts, order).strides.map((stride) => extent.multiply(stride, inner));
  return [{ dtype, shape, strides, offset: 0, blocks }, extent.product([...counts, inner])];
}

export class Packer {
  private readonly programs = new Map<string, Promise<Program>>();

  constructor(private readonly engine: Engine) {}

  prepare({ plain, packed, winograd }: Packing, direction: 'pack' | 'unpack'): Promise<Reorder> {
    const sizes: number[] = [];
    // Elements that share a byte need known offsets.
    const isFixed = winograd !== undefined || bitsOf(packed.dtype) < bitsOf('u8');
    const shape = packed.shape.map((size) => {
      const varies = size >= CHANNELS.minimum && size <= CHANNELS.maximum;
      return varies && !isFixed && sizes.length < MAX_SYMBOLS
        ? extent.symbolic({ id: sizes.push(size) - 1, ...CHANNELS })
        : size;
    });
    const from = denseLayout(plain.dtype, winograd ? plain.shape : shape, orderOf(plain));
    const [to, count] = blockedLayout(packed, shape);
    const key = `${direction} ${from.dtype} ${to.dtype} ${shape} ${from.strides} ${to.strides} ${JSON.stringify(to.blocks)}`;
    let compiling = this.programs.get(key);
    if (!compiling) {
      const builder = new ProgramBuilder(this.engine);
      const views = [
        viewOf(builder.argument('plain', denseByteLength(from.dtype, from.shape)), from),
        viewOf(builder.argument('packed', denseByteLength(to.dtype, [count])), to),
      ];
      const [source, target] = direction === 'pack' ? views : views.reverse();
      if (winograd) lowerWinogradWeights(builder, winograd, source, target);
      else lowerReorder(builder, source, target);
      compiling = builder.compile();
      this.programs.set(key, compiling);
    }
    const reorder = compiling.then(
      (program): Reorder =>
        (plainBuffer, packedBuffer, options) =>
          program.run([plainBuffer, packedBuffer], sizes, options),
    );
    // The caller may prepare others before it waits, and a failure must not count as unhandled meanwhile.
    reorder.catch(() => undefined);
    return reorder;
  }

  async dispose(): Promise<void> {
    for (const outcome of await Promise.allSettled(this.programs.values())) {
      if (outcome.status === 'fulfilled') outcome.value.dispose();
    }
  }
}
