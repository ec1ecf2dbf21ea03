// Random valid kernels: nested loops and branches, variables, masks, and many values alive at once in every bank.
// Unlike those of random-kernel.ts they suit no GPU: they run one thread, and reach their places through 64-bit offsets.
import { type ElementType, type KernelBuffer, KernelBuilder, laneList, type Value } from '../src/index.js';

/** A `small` is an index from 0 to 7, from which addresses and loop bounds are made. */
const KINDS = ['small', 'index', 's64', 'bool', 'f32', 's32', 'boolVector', 'f32Vector', 's32Vector'] as const;
type Kind = (typeof KINDS)[number];

const ELEMENTS: ElementType[] = ['f32', 's32', 's64', 's8', 'u8'];
const ARRAYS = { f32: Float32Array, s32: Int32Array, s64: BigInt64Array, s8: Int8Array, u8: Uint8Array };
/** Every address lies within this many elements of the middle of its buffer. */
const REACH = 1024;
const LOCAL_LENGTH = 32;
const INDEX_LIMIT = 2 ** 40;
const MAX_DEPTH = 4;
const FLOATS = [0, -0, 1, -1, 0.5, 2.5, -3.25, 1e-3, 77.7, Infinity];
const INTEGERS = [0, 1, -1, 2, 3, 5, 7, 9, 12, 64, 127, 128, -129, 1000, 65_537, 2 ** 31 - 1, -(2 ** 31)];
const WIDE_INTEGERS = [...INTEGERS, 2 ** 31, 2 ** 33, -(2 ** 35) - 1, 3 ** 22];
const COMPARISONS = ['lt', 'le', 'eq', 'ne'] as const;

/** `next` gives random natural numbers. The last buffer gets a checksum of each of many values. */
export function crowdedKernel(next: () => number, lanes: number) {
  const below = (count: number) => next() % count;
  const oneOf = <Item>(items: readonly Item[]) => items[below(items.length)];
  const either = (...makers: (() => Value)[]) => oneOf(makers)();

  const k = new KernelBuilder('random');
  const inputs = ELEMENTS.map((element) => k.buffer(element, 'read'));
  const outputs = ELEMENTS.map((element) => k.buffer(element, 'write'));
  const checksums = k.buffer('s32', 'write');
  const local = k.local('f32', LOCAL_LENGTH + lanes);
  const scalars = laneList(below(20)).map(() => below(8));
  let checksumCount = 1;
  let budget = oneOf([20, 80, 300]);
  // Each kernel presses on other banks, and keeps its values alive for a shorter or longer time.
  const kinds = KINDS.flatMap((kind) => laneList(oneOf([1, 1, 8])).map(() => kind));
  const window = oneOf([2, 6, 50]);
  const observedShare = oneOf([10, 40, 90]);

  let values: { kind: Kind; value: Value }[] = [];
  let variables: { kind: Kind; value: Value }[] = [];
  const add = (kind: Kind, value: Value) => values.push({ kind, value });
  for (const _ of scalars) add('small', below(2) ? k.scalar(0, 7) : k.scalar());
  add('small', k.group(below(3)));

  const typeOf = (kind: Kind) => (kind === 'small' ? 'index' : (kind.replace('Vector', '') as Value['type']));
  const lanesOf = (kind: Kind) => (kind.endsWith('Vector') ? lanes : 1);
  const alike = (kind: Kind, type: string) => (lanesOf(kind) > 1 ? `${type}Vector` : type) as Kind;

  function constant(kind: Kind): Value {
    const choices = { bool: [0, 1], f32: FLOATS, s32: INTEGERS, s64: WIDE_INTEGERS, index: WIDE_INTEGERS };
    return k.constant(typeOf(kind), kind === 'small' ? below(8) : oneOf(choices[typeOf(kind)]), lanesOf(kind));
  }

  function pick(kind: Kind): Value {
    const readable = variables.filter((entry) => entry.kind === kind);
    if (readable.length > 0 && below(4) === 0) return k.read(oneOf(readable).value);
    const known = values.filter((entry) => entry.kind === kind);
    if (below(10) === 0) return constant(kind);
    return known.length === 0 || below(10) === 0 ? source(kind) : oneOf(known.slice(-window)).value;
  }

  function address(): Value {
    let index = k.constant('index', REACH);
    for (const _ of laneList(below(4))) {
      const term = k.mul(pick('small'), below(6) ? oneOf([1, 1, 2, 3, 8, 20]) : pick('small'));
      index = below(4) ? k.add(index, term) : k.sub(index, term);
    }
    return index;
  }

  /** The position and options of an access. Some reach their place through offsets that cancel beyond 32 bits. */
  function access(kind: Kind): [Value, { lanes: number; offset: number; mask?: Value }] {
    const mask = below(2) ? undefined : pick(below(3) ? alike(kind, 'bool') : 'bool');
    const far = below(12) ? 0 : oneOf([2 ** 29, -(2 ** 31), 2 ** 36 + 5]);
    const hidden = () => k.read(k.variable(k.sub(address(), far)));
    const index = far ? either(hidden, () => k.sub(-far, k.mul(address(), -1))) : address();
    return [index, { lanes: lanesOf(kind), offset: far + below(200), mask }];
  }

  function bufferFor(kind: Kind, buffers: KernelBuffer[]): KernelBuffer {
    const type = typeOf(kind);
    return oneOf(buffers.filter(({ element }) => element === type || (type === 's32' && element.endsWith('8'))));
  }

  const clamp = (value: Value, limit: number) => k.min(k.max(value, -limit), limit);
  const load = (kind: Kind) => k.load(bufferFor(kind, [...inputs, ...outputs]), ...access(kind));
  const withoutNaN = (value: Value) => k.select(k.eq(value, value), value, 7);

  /** A value that takes no other of its kind. */
  function source(kind: Kind): Value {
    const plain = (position: number) =>
      k.load(inputs[position], k.group(0), { offset: below(REACH), lanes: lanesOf(kind) });
    if (kind === 'small') return k.convert(k.and(plain(1), 7), 'index');
    if (kind === 'index') return k.convert(plain(1), 'index');
    if (kind === 'bool') return k.lt(plain(3), 0);
    if (kind === 'boolVector') return k.lanePattern(below(2) ? below(2 ** lanes) : 2 ** below(lanes + 1) - 1, lanes);
    return plain(ELEMENTS.indexOf(typeOf(kind) as ElementType));
  }

  function makeBool(kind: Kind, a: Value): Value {
    const compared = kind === 'bool' ? oneOf(['small', 'index', 's64', 'f32', 's32'] as const) : oneOf(KINDS.slice(-2));
    return either(
      () => k[oneOf(COMPARISONS)](pick(compared), pick(compared)),
      () => k[oneOf(['and', 'or', 'xor'] as const)](a, pick(kind)),
      () => k.not(a),
      () => k.firstLanes(below(3) ? k.mul(pick('small'), 3) : pick('index'), lanesOf(kind)),
      () => k.splat(pick('bool'), lanesOf(kind)),
    );
  }

  function makeWide(kind: Kind, a: Value): Value {
    const isIndex = kind === 'index';
    const divisor = () => (below(2) ? k.max(pick(kind), 1) : Math.abs(oneOf(WIDE_INTEGERS)) + 1);
    const dividend = () => (isIndex ? k.min(k.max(a, 0), oneOf([100, 2 ** 31 - 1, INDEX_LIMIT])) : a);
    const result = either(
      () => k[oneOf(['add', 'sub', 'min', 'max'] as const)](a, pick(kind)),
      () => (isIndex ? k.mul(clamp(a, 1000), pick(kind)) : k.mul(a, pick(kind))),
      () => k[oneOf(['div', 'rem'] as const)](dividend(), divisor()),
      () => (isIndex ? k[oneOf(['and', 'or', 'xor'] as const)](a, pick(kind)) : load(kind)),
      () => k.convert(pick(oneOf(['small', 'index', 's32', 'bool'] as const)), typeOf(kind)),
      () => k.convert(clamp(pick('f32'), 1e9), typeOf(kind)),
    );
    return isIndex && !(result.minimum >= -INDEX_LIMIT && result.maximum <= INDEX_LIMIT)
      ? clamp(result, INDEX_LIMIT)
      : result;
  }

  function makeLanes(kind: Kind, a: Value): Value {
    const type = typeOf(kind) as 'f32' | 's32';
    const operand = () => (below(4) ? pick(kind) : below(2) ? load(kind) : load(type));
    const [float, integer] = [() => pick(alike(kind, 'f32')), () => pick(alike(kind, 's32'))];
    const swapped = () => k.swapLanes(pick(kind), 2 ** below(Math.log2(lanes)));
    const ofType = {
      f32: [
        () =>
          k.fma(
            ...(oneOf([
              [a, operand(), operand()],
              [operand(), operand(), a],
            ]) as [Value, Value, Value]),
          ),
        () => k.div(a, operand()),
        () => k.mul(a, pick(type)),
        () => k[oneOf(['abs', 'sqrt', 'floor', 'round'] as const)](a),
        () => k.convert(below(2) ? integer() : pick('s64'), type),
        () => k.bitcast(k.and(integer(), 0xbfffffff), type),
        () => k.load(local, k.mul(pick('small'), 4), { lanes: lanesOf(kind) }),
      ],
      s32: [
        () => k[oneOf(['and', 'or', 'xor'] as const)](a, operand()),
        () => k[oneOf(['shiftLeft', 'shiftRight'] as const)](a, below(32)),
        () => k.convert(below(2) ? clamp(float(), 1e9) : pick('s64'), type),
        () => k.bitcast(withoutNaN(float()), type),
        () => k.laneNumbers(lanesOf(kind)),
      ],
    };
    const gather = () => {
      const [index, options] = access(kind);
      return k.gather(bufferFor(kind, inputs), index, k.shiftRight(integer(), 25), options);
    };
    const acrossLanes =
      lanesOf(kind) === 1
        ? [() => k.extract(pick(`${type}Vector`), 0)]
        : [swapped, gather, () => k.select(source('boolVector'), ...(below(2) ? [a, swapped()] : [swapped(), a]))];
    const arithmetic = () => k[oneOf(['add', 'sub', 'mul', 'min', 'max'] as const)](a, operand());
    return k.splat(
      either(arithmetic, arithmetic, () => load(kind), ...ofType[type], ...acrossLanes),
      lanesOf(kind),
    );
  }

  /** A new value, which mostly depends on `a`. */
  function make(kind: Kind, a = pick(kind)): Value {
    if (typeOf(kind) === 'bool') return makeBool(kind, a);
    if (below(8) === 0) return k.select(pick(below(2) ? 'bool' : alike(kind, 'bool')), a, pick(kind));
    if (kind === 'small') return below(2) ? k.rem(k.add(a, pick(kind)), 7) : k.and(pick('index'), 7);
    return kind === 'index' || kind === 's64' ? makeWide(kind, a) : makeLanes(kind, a);
  }

  function observe(value: Value) {
    const isWide = value.type === 'index' || value.type === 's64';
    const halves = isWide ? [value, k.div(k.convert(value, 's64'), 2 ** 32)] : [value];
    for (const half of halves) {
      const bits = half.type === 'f32' ? k.bitcast(withoutNaN(half), 's32') : k.convert(half, 's32');
      const before = k.load(checksums, checksumCount, { lanes: bits.lanes });
      k.store(checksums, checksumCount, k.add(k.mul(before, 31), bits));
      checksumCount += bits.lanes;
    }
  }

  function statement(depth: number) {
    const kind = oneOf(kinds);
    const choice = below(20);
    if (choice < 3) variables.push({ kind, value: k.variable(pick(kind)) });
    else if (choice < 8 && variables.length > 0) {
      const { kind, value } = oneOf(variables);
      const old = k.read(value);
      k.write(value, below(4) ? make(kind, old) : pick(kind));
      if (below(4) === 0) add(kind, old);
    } else if (choice < 10 && ELEMENTS.includes(typeOf(kind) as ElementType)) {
      const [index, options] = access(kind);
      if (typeOf(kind) === 'f32' && below(3) === 0) k.store(local, pick('small'), pick(kind));
      else if (below(8) === 0) k.prefetch(oneOf(inputs), index);
      else k.store(bufferFor(kind, outputs), index, pick(kind), options);
    } else if (choice === 10 && depth < MAX_DEPTH) {
      const [start, end] = [below(2) ? 0 : pick('small'), below(2) ? 5 : pick('small')];
      k.loop(start, below(8) ? end : k.read(k.variable(k.coerce(end, 'index'))), oneOf([2, 2, 3, 2 ** 33]), (counter) =>
        block(depth + 1, counter),
      );
    } else if (choice === 11 && depth < MAX_DEPTH) {
      k.if(
        below(2) ? make('bool') : pick('bool'),
        () => block(depth + 1),
        below(2) ? () => block(depth + 1) : undefined,
      );
    } else if (choice === 12 && typeOf(kind) === 'f32') add(kind, load(kind));
    else add(kind, make(kind));
  }

  function block(depth: number, counter?: Value) {
    const outer = { values, variables };
    [values, variables] = [[...values], [...variables]];
    if (counter) add('small', counter);
    for (let count = depth === 0 ? budget : below(oneOf([4, 15, 60])); count > 0 && budget-- > 0; count--)
      statement(depth);
    for (const { value } of values.slice(outer.values.length)) if (below(100) < observedShare) observe(value);
    for (const { value } of variables.slice(outer.variables.length)) if (below(4)) observe(k.read(value));
    ({ values, variables } = outer);
  }

  for (const at of laneList(local.length)) k.store(local, at, at);
  block(0);
  const kernel = below(5) ? k.finish() : k.finish([]);

  const fill = (element: ElementType) => {
    const array = new ARRAYS[element](2 * REACH);
    const words = new Int32Array(array.buffer).map((_, at) => Math.imul(at + budget, 0x9e3779b1) >> (at % 3 ? 0 : 28));
    return element === 'f32' ? Float32Array.from(words, (word) => word / 2 ** 29) : new ARRAYS[element](words.buffer);
  };
  return {
    kernel,
    scalars,
    createArrays: () => [...ELEMENTS, ...ELEMENTS].map(fill).concat(new Int32Array(checksumCount)),
  };
}
