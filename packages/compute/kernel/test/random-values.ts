// Seeded random values for a kernel that is being built, from every operation that all engines have.
import { createRandom } from '@tsdnn/reference';
import { type ElementType, type KernelBuffer, KernelBuilder, laneList, type Value } from '../src/index.js';

/** A `small` is an index from 0 to 7, from which addresses and loop bounds are made. */
export const KINDS = ['small', 'index', 's64', 'bool', 'f32', 's32', 'boolVector', 'f32Vector', 's32Vector'] as const;
export type Kind = (typeof KINDS)[number];
export type Entry = { kind: Kind; value: Value };

export const ELEMENTS: ElementType[] = ['f32', 's32', 's64', 's8', 'u8'];
export const GROUPS = 2;
/** Each thread has this many elements of every buffer to itself. */
export const REGION = 2048;
const LOCAL_LENGTH = 32;
const INDEX_LIMIT = 2 ** 40;
/** Portable floats are quarters up to this. Their products and sums are exact, however a device fuses or groups them. */
const FLOAT_LIMIT = 500;
const EXACT_FLOATS = [0, 1, -1, 0.5, 2.5, -3.25];
const FLOATS = [...EXACT_FLOATS, -0, 1e-3, 77.7, Infinity];
const INTEGERS = [0, 1, -1, 2, 3, 5, 7, 9, 12, 64, 127, 128, -129, 1000, 65_537, 2 ** 31 - 1, -(2 ** 31)];
const WIDE_INTEGERS = [...INTEGERS, 2 ** 31, 2 ** 33, -(2 ** 35) - 1, 3 ** 22];

export interface RandomOptions {
  readonly seed: number;
  readonly lanes: number;
  readonly threads: number;
  /**
   * Whether every engine must give the same numbers. Otherwise vectors are unaligned, offsets cancel beyond 32 bits,
   * and floats take any value, which suits only x64 and the interpreter's vector schedule.
   */
  readonly isPortable: boolean;
}

export const typeOf = (kind: Kind) => (kind === 'small' ? 'index' : (kind.replace('Vector', '') as Value['type']));
const alike = (kind: Kind, type: string) => (kind.endsWith('Vector') ? `${type}Vector` : type) as Kind;

export class RandomValues {
  readonly k: KernelBuilder;
  /** What is in scope. */
  values: Entry[] = [];
  variables: Entry[] = [];
  protected readonly inputs: KernelBuffer[];
  protected readonly outputs: KernelBuffer[];
  /** The thread's number in the launch. */
  protected readonly owner: Value;
  protected readonly local: KernelBuffer;
  private readonly localLength: number;
  private readonly random: () => number;
  /** How many of the latest values are picked from, and so stay alive. */
  private readonly window: number;

  constructor(protected readonly options: RandomOptions) {
    const { seed, lanes, threads } = options;
    const k = new KernelBuilder('random', [threads, 1, 1]);
    this.k = k;
    this.random = createRandom(seed);
    this.window = this.oneOf([2, 6, 50]);
    this.inputs = ELEMENTS.map((element) => k.buffer(element, 'read'));
    this.outputs = ELEMENTS.map((element) => k.buffer(element, 'write'));
    this.owner = k.add(k.mul(k.group(0, GROUPS), threads), k.thread(0));
    this.localLength = LOCAL_LENGTH + lanes;
    this.local = k.local('f32', this.localLength * threads);
    for (const at of laneList(this.localLength)) k.store(this.local, this.inLocal('f32', k.constant('index', at)), at);
  }

  protected below = (count: number) => Math.floor(this.random() * count);
  protected oneOf = <Item>(items: readonly Item[]) => items[this.below(items.length)];
  private either = (...makers: (() => Value)[]) => this.oneOf(makers)();
  private lanesOf = (kind: Kind) => (kind.endsWith('Vector') ? this.options.lanes : 1);
  private clamp = (value: Value, limit: number) => this.k.min(this.k.max(value, -limit), limit);

  protected pick(kind: Kind): Value {
    const { below, oneOf } = this;
    const readable = this.variables.filter((entry) => entry.kind === kind);
    if (readable.length > 0 && below(4) === 0) return this.k.read(oneOf(readable).value);
    const known = this.values.filter((entry) => entry.kind === kind);
    if (below(10) === 0) return this.constant(kind);
    return known.length === 0 || below(10) === 0 ? this.source(kind) : oneOf(known.slice(-this.window)).value;
  }

  /** A new value, which mostly depends on `a`. */
  protected make(kind: Kind, a = this.pick(kind)): Value {
    const { k, below } = this;
    if (typeOf(kind) === 'bool') return this.makeBool(kind, a);
    if (below(8) === 0) return k.select(this.pick(below(2) ? 'bool' : alike(kind, 'bool')), a, this.pick(kind));
    if (kind === 'small') return below(2) ? k.rem(k.add(a, this.pick(kind)), 7) : k.and(this.pick('index'), 7);
    if (kind === 'index' || kind === 's64') return this.makeWide(kind, a);
    const value = k.splat(this.makeLanes(kind, a), this.lanesOf(kind));
    if (value.type !== 'f32' || !this.options.isPortable) return value;
    return k.mul(k.floor(k.mul(this.clamp(value, FLOAT_LIMIT), 4)), 0.25);
  }

  protected load(kind: Kind): Value {
    return this.k.load(this.bufferFor(kind, [...this.inputs, ...this.outputs]), ...this.access(kind));
  }

  protected bufferFor(kind: Kind, buffers: KernelBuffer[]): KernelBuffer {
    const type = typeOf(kind);
    return this.oneOf(buffers.filter(({ element }) => element === type || (type === 's32' && element.endsWith('8'))));
  }

  /** The position and options of an access, near the middle of the thread's region. */
  protected access(kind: Kind): [Value, { lanes: number; offset: number; mask?: Value }] {
    const { k, below, oneOf } = this;
    const mask = below(2) ? undefined : this.pick(below(3) ? alike(kind, 'bool') : 'bool');
    let index = k.add(k.mul(this.owner, REGION), REGION / 2);
    for (const _ of laneList(below(4))) {
      const term = k.mul(this.pick('small'), below(6) ? oneOf([1, 1, 2, 3, 8, 20]) : this.pick('small'));
      index = below(4) ? k.add(index, term) : k.sub(index, term);
    }
    const far = this.options.isPortable || below(12) ? 0 : oneOf([2 ** 29, -(2 ** 31), 2 ** 36 + 5]);
    const hidden = () => k.read(k.variable(k.sub(index, far)));
    const position = far ? this.either(hidden, () => k.sub(-far, k.mul(index, -1))) : this.aligned(kind, index);
    const step = this.options.isPortable ? this.lanesOf(kind) : 1;
    return [position, { lanes: this.lanesOf(kind), offset: far + step * below(200 / step), mask }];
  }

  /** A position in the thread's part of local memory. */
  protected inLocal(kind: Kind, position: Value): Value {
    return this.k.add(this.k.mul(this.k.thread(0), this.localLength), this.aligned(kind, position));
  }

  /** The bits of a float, without those that devices may choose: a NaN's, and where it is portable a zero's sign. */
  protected bitsOf(float: Value): Value {
    const { k } = this;
    return k.bitcast(k.select(this.options.isPortable ? k.ne(float, 0) : k.eq(float, float), float, 7), 's32');
  }

  private aligned(kind: Kind, position: Value): Value {
    return this.options.isPortable ? this.k.and(position, -this.lanesOf(kind)) : position;
  }

  private constant(kind: Kind): Value {
    const f32 = this.options.isPortable ? EXACT_FLOATS : FLOATS;
    const choices = { bool: [0, 1], f32, s32: INTEGERS, s64: WIDE_INTEGERS, index: WIDE_INTEGERS };
    const value = kind === 'small' ? this.below(8) : this.oneOf(choices[typeOf(kind)]);
    return this.k.constant(typeOf(kind), value, this.lanesOf(kind));
  }

  /** A value that takes no other of its kind. */
  private source(kind: Kind): Value {
    const { k, below } = this;
    const lanes = this.lanesOf(kind);
    const plain = (element: string) =>
      k.load(this.inputs[ELEMENTS.indexOf(element as ElementType)], k.mul(this.owner, lanes), {
        offset: lanes * below(REGION / lanes),
        lanes,
      });
    if (kind === 'small') return k.convert(k.and(plain('s32'), 7), 'index');
    if (kind === 'index') return k.convert(plain('s32'), 'index');
    if (kind === 'bool') return k.lt(plain('s8'), 0);
    if (kind === 'boolVector') return k.lanePattern(below(2) ? below(2 ** lanes) : 2 ** below(lanes + 1) - 1, lanes);
    return plain(typeOf(kind));
  }

  private makeBool(kind: Kind, a: Value): Value {
    const { k, oneOf } = this;
    const compared = kind === 'bool' ? oneOf(['small', 'index', 's64', 'f32', 's32'] as const) : oneOf(KINDS.slice(-2));
    return this.either(
      () => k[oneOf(['lt', 'le', 'eq', 'ne'] as const)](this.pick(compared), this.pick(compared)),
      () => k[oneOf(['and', 'or', 'xor'] as const)](a, this.pick(kind)),
      () => k.not(a),
      () => k.convert(this.pick(compared), 'bool'),
      () => k.firstLanes(this.below(3) ? k.mul(this.pick('small'), 3) : this.pick('index'), this.lanesOf(kind)),
      () => k.splat(this.pick('bool'), this.lanesOf(kind)),
    );
  }

  private makeWide(kind: Kind, a: Value): Value {
    const { k, oneOf, clamp } = this;
    const isIndex = kind === 'index';
    const divisor = () => (this.below(2) ? k.max(this.pick(kind), 1) : Math.abs(oneOf(WIDE_INTEGERS)) + 1);
    const dividend = () => (isIndex ? k.min(k.max(a, 0), oneOf([100, 2 ** 31 - 1, INDEX_LIMIT])) : a);
    const result = this.either(
      () => k[oneOf(['add', 'sub', 'min', 'max'] as const)](a, this.pick(kind)),
      () => k.mul(isIndex ? clamp(a, 1000) : a, this.pick(kind)),
      () => k[oneOf(['div', 'rem'] as const)](dividend(), divisor()),
      () => (isIndex ? k[oneOf(['and', 'or', 'xor'] as const)](a, this.pick(kind)) : this.load(kind)),
      () => k.convert(this.pick(oneOf(['small', 'index', 's32', 'bool'] as const)), typeOf(kind)),
      () => k.convert(clamp(this.pick('f32'), 1e9), typeOf(kind)),
    );
    const isBounded = result.minimum >= -INDEX_LIMIT && result.maximum <= INDEX_LIMIT;
    return isIndex && !isBounded ? clamp(result, INDEX_LIMIT) : result;
  }

  private makeLanes(kind: Kind, a: Value): Value {
    const { k, below, oneOf } = this;
    const [type, lanes] = [typeOf(kind) as 'f32' | 's32', this.lanesOf(kind)];
    const operand = () => (below(4) ? this.pick(kind) : this.load(below(2) ? kind : type));
    const [float, integer] = ['f32', 's32'].map((of) => () => this.pick(alike(kind, of)));
    const inexact = [() => k.div(a, operand()), () => k.sqrt(a), () => k.bitcast(k.and(integer(), 0xbfffffff), 'f32')];
    const ofType = {
      f32: [
        () => (below(2) ? k.fma(a, operand(), operand()) : k.fma(operand(), operand(), a)),
        () => k.mul(a, this.pick(type)),
        () => k[oneOf(['abs', 'floor', 'round'] as const)](a),
        () => k.convert(below(2) ? integer() : this.pick('s64'), type),
        () => k.load(this.local, this.inLocal(kind, k.mul(this.pick('small'), 4)), { lanes }),
        ...(this.options.isPortable ? [] : inexact),
      ],
      s32: [
        () => k[oneOf(['and', 'or', 'xor'] as const)](a, operand()),
        () => k[oneOf(['shiftLeft', 'shiftRight'] as const)](a, below(32)),
        () => k.convert(below(2) ? this.clamp(float(), 1e9) : this.pick('s64'), type),
        () => this.bitsOf(float()),
        () => k.laneNumbers(lanes),
      ],
    };
    const swapped = () => k.swapLanes(this.pick(kind), 2 ** below(Math.log2(lanes)));
    const gather = () => {
      const [index, options] = this.access(kind);
      return k.gather(this.bufferFor(kind, this.inputs), index, k.shiftRight(integer(), 25), options);
    };
    const blend = () => k.select(this.source('boolVector'), ...(below(2) ? [a, swapped()] : [swapped(), a]));
    const acrossLanes = lanes === 1 ? [() => k.extract(this.pick(`${type}Vector`), 0)] : [swapped, gather, blend];
    const arithmetic = () => k[oneOf(['add', 'sub', 'mul', 'min', 'max'] as const)](a, operand());
    return this.either(arithmetic, arithmetic, () => this.load(kind), ...ofType[type], ...acrossLanes);
  }
}
