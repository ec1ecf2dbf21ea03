// Moves weights between their plain and their packed layout, on the engine and with few programs.
import {
  type Binding,
  bitsOf,
  type DataType,
  type Engine,
  type EnqueueOptions,
  type Event,
  type MemoryDescriptor,
  type MemoryStorage,
} from '@tsdnn/core';
import {
  balancedByteLength,
  balancedSizesOf,
  type PermutationDirection as Direction,
  denseByteLength,
  denseLayout,
  type Extent,
  extent,
  type Layout,
  lowerBalancing,
  lowerPermutation,
  lowerReorder,
  lowerVectorPacking,
  lowerWinogradWeights,
  orderOf,
  type Program,
  ProgramBuilder,
  type ProgramImage,
  permutationTypeOf,
  planPermutation,
  planVectorPacking,
  restoreProgram,
  type ValueCache,
  viewOf,
  type WinogradTile,
} from '@tsdnn/primitives/lowering';

export interface Packing {
  /** The weights as a view of all of a constant's elements. */
  readonly plain: Layout;
  readonly packed: MemoryDescriptor;
  /** If present, the packed form is Winograd's transform of the weights, which cannot be unpacked. */
  readonly winograd?: WinogradTile;
  /** Whether the packed weights are then balanced, for products in pairs. */
  readonly isBalanced?: boolean;
}

export function packedByteLength({ packed, isBalanced }: Packing): number {
  return isBalanced ? extent.concrete(balancedByteLength(balancedSizesOf(packed))) : packed.byteLength;
}

/** Equal for packings that do the same to a constant. */
export function keyOfPacking({ plain, packed, isBalanced }: Packing): string {
  const blocks = packed.blocks.map(({ axis, size }) => `${axis}:${size}`);
  return `${plain.dtype} ${plain.strides} ${packed.dtype} ${packed.shape} ${packed.strides} ${blocks} ${isBalanced ?? false}`;
}

/** Enqueues the copy. */
export type Reorder = (plain: Binding, packed: Binding, options?: EnqueueOptions) => Event;

/** Channel counts are arguments, so that a model needs one conversion for each kernel size. */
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
  /** Layers of one shape share them. */
  private readonly reorders = new Map<string, Promise<Reorder>>();
  private readonly tables: MemoryStorage[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly cache?: ValueCache,
  ) {}

  prepare(packing: Packing, direction: Direction): Promise<Reorder> {
    const key = `${direction} ${keyOfPacking(packing)}`;
    const known = this.reorders.get(key);
    if (known) return known;
    const { plain, packed, winograd } = packing;
    const carrier = !winograd && plain.dtype === packed.dtype && permutationTypeOf(packed);
    const moving = carrier
      ? this.preparePermutation(packing, carrier, direction)
      : this.prepareConversion(packing, direction);
    const reorder = packing.isBalanced ? this.withBalancing(moving, packing, direction) : moving;
    // The caller may prepare others before it waits, and a failure must not count as unhandled meanwhile.
    reorder.catch(() => undefined);
    this.reorders.set(key, reorder);
    return reorder;
  }

  async dispose(): Promise<void> {
    for (const table of this.tables) table.dispose();
    for (const outcome of await Promise.allSettled(this.programs.values())) {
      if (outcome.status === 'fulfilled') outcome.value.dispose();
    }
  }

  private async preparePermutation(
    { plain, packed }: Packing,
    carrier: DataType,
    direction: Direction,
  ): Promise<Reorder> {
    const { engine } = this;
    const inVectors = direction === 'pack' ? planVectorPacking(engine.capabilities, orderOf(plain), packed) : undefined;
    const { offsets, sizes, leavesGaps } = inVectors ?? planPermutation(orderOf(plain), packed);
    const table = { storage: engine.allocate(offsets.byteLength, { contents: offsets }) };
    this.tables.push(table.storage);
    const program = await (inVectors
      ? this.programFor('pack vectors', lowerVectorPacking)
      : this.programFor(`${direction} ${carrier}`, (builder) => lowerPermutation(builder, carrier, direction)));
    return (plainBuffer, packedBuffer, { stream = engine.stream, waitFor } = {}) => {
      const isPadded = direction === 'pack' && leavesGaps;
      const ready = isPadded ? [stream.fill(packedBuffer, 0, packed.byteLength, waitFor)] : waitFor;
      return program.run([plainBuffer, packedBuffer, table], sizes, { stream, waitFor: ready });
    };
  }

  private async prepareConversion({ plain, packed, winograd }: Packing, direction: Direction): Promise<Reorder> {
    const sizes: number[] = [];
    // Elements that share a byte need known offsets.
    const isFixed = bitsOf(packed.dtype) < bitsOf('u8');
    const vary = (size: number): Extent =>
      size >= CHANNELS.minimum && size <= CHANNELS.maximum && !isFixed && sizes.length < MAX_SYMBOLS
        ? extent.symbolic({ id: sizes.push(size) - 1, ...CHANNELS })
        : size;
    // Winograd's form is [points, I, O], of weights that are [1, O, I, ...kernel].
    const shape = packed.shape.map((size, axis) => (winograd && axis === 0 ? size : vary(size)));
    const plainShape = winograd ? plain.shape.toSpliced(1, 2, shape[2], shape[1]) : shape;
    const from = denseLayout(plain.dtype, plainShape, orderOf(plain));
    const [to, count] = blockedLayout(packed, shape);
    const key = `${direction} ${from.dtype} ${to.dtype} ${shape} ${from.shape} ${from.strides} ${to.strides} ${JSON.stringify(to.blocks)}`;
    const program = await this.programFor(key, (builder) => {
      const views = [
        viewOf(builder.argument('plain', denseByteLength(from.dtype, from.shape)), from),
        viewOf(builder.argument('packed', denseByteLength(to.dtype, [count])), to),
      ];
      const [source, target] = direction === 'pack' ? views : views.reverse();
      if (winograd) lowerWinogradWeights(builder, winograd, source, target);
      else lowerReorder(builder, source, target);
    });
    return (plainBuffer, packedBuffer, options) => program.run([plainBuffer, packedBuffer], sizes, options);
  }

  private async withBalancing(moving: Promise<Reorder>, packing: Packing, direction: Direction): Promise<Reorder> {
    const { engine } = this;
    const balancing = this.programFor(`${direction} balanced`, (builder) => lowerBalancing(builder, direction));
    const [move, program] = await Promise.all([moving, balancing]);
    const [sizes, byteLength] = [balancedSizesOf(packing.packed), packedByteLength(packing)];
    return (plain, packed, { stream = engine.stream, waitFor } = {}) => {
      if (direction === 'pack') {
        return program.run([packed], sizes, { stream, waitFor: [move(plain, packed, { stream, waitFor })] });
      }
      using storage = engine.allocate(byteLength);
      const copied = stream.copy({ storage }, packed, byteLength, waitFor);
      const restored = program.run([{ storage }], sizes, { stream, waitFor: [copied] });
      return move(plain, { storage }, { stream, waitFor: [restored] });
    };
  }

  private programFor(key: string, lower: (builder: ProgramBuilder) => void): Promise<Program> {
    const compiling = this.programs.get(key) ?? this.compile(key, lower);
    this.programs.set(key, compiling);
    return compiling;
  }

  private async compile(key: string, lower: (builder: ProgramBuilder) => void): Promise<Program> {
    const { engine, cache } = this;
    let image = cache && (await cache.read<ProgramImage>(key));
    if (image) return restoreProgram(engine, image);
    const builder = new ProgramBuilder(engine);
    lower(builder);
    const program = await builder.compile(undefined, (taken) => {
      image = taken;
    });
    void cache?.write(key, image);
    return program;
  }
}
