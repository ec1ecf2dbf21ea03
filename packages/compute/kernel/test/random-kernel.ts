// Seeded random kernels that break no rule of the IR: nested loops and branches, variables, masks, and many values
// alive at once in every bank of registers.
import type { Engine } from '@tsdnn/core';
import { type ElementType, type KernelBuffer, laneList, type Pass, type Value } from '../src/index.js';
import {
  ELEMENTS,
  GROUPS,
  KINDS,
  type Kind,
  type RandomOptions,
  RandomValues,
  REGION,
  typeOf,
} from './random-values.js';
import { runKernel } from './run-kernel.js';

const ARRAYS = { f32: Float32Array, s32: Int32Array, s64: BigInt64Array, s8: Int8Array, u8: Uint8Array };
const MAX_DEPTH = 4;

class RandomProgram extends RandomValues {
  readonly scalars = laneList(this.below(20)).map(() => this.below(8));
  /** The elements that the checksums take so far. */
  checksumLength = 0;
  private readonly checksums: KernelBuffer = this.k.buffer('s32', 'write');
  /** A GPU's driver would take seconds for the longest. */
  private statementsLeft = this.oneOf([20, 80, this.options.threads > 1 ? 40 : 300]);
  /** Each kernel presses on other banks, and shows more or fewer of its values. */
  private readonly kinds = KINDS.flatMap((kind) => laneList(this.oneOf([1, 1, 8])).map(() => kind));
  private readonly observedPercent = this.oneOf([10, 40, 90]);

  constructor(options: RandomOptions) {
    super(options);
    const { k, below } = this;
    for (const _ of this.scalars) this.add('small', below(2) ? k.scalar(0, 7) : k.scalar());
    this.add('small', k.group(below(3)));
    this.add('small', k.and(this.owner, 7));
    this.block(0);
  }

  private add(kind: Kind, value: Value) {
    this.values.push({ kind, value });
  }

  /** Each has a checksum of its own in each thread, so that every execution shows. */
  private observe(value: Value) {
    const { k, checksums } = this;
    const { lanes, threads } = this.options;
    const isWide = value.type === 'index' || value.type === 's64';
    for (const half of isWide ? [value, k.div(k.convert(value, 's64'), 2 ** 32)] : [value]) {
      const bits = half.type === 'f32' ? this.bitsOf(half) : k.convert(half, 's32');
      const position = k.add(k.mul(this.owner, lanes), this.checksumLength);
      k.store(checksums, position, k.add(k.mul(k.load(checksums, position, { lanes: bits.lanes }), 31), bits));
      this.checksumLength += GROUPS * threads * lanes;
    }
  }

  private assign() {
    const { kind, value } = this.oneOf(this.variables);
    const old = this.k.read(value);
    this.k.write(value, this.below(4) ? this.make(kind, old) : this.pick(kind));
    if (this.below(4) === 0) this.add(kind, old);
  }

  private store(kind: Kind) {
    const { k, below } = this;
    const [index, options] = this.access(kind);
    const isLocal = typeOf(kind) === 'f32' && below(3) === 0;
    if (isLocal) k.store(this.local, this.inLocal(kind, this.pick('small')), this.pick(kind));
    else if (below(8) === 0) k.prefetch(this.oneOf(this.inputs), index);
    else k.store(this.bufferFor(kind, this.outputs), index, this.pick(kind), options);
  }

  private loop(depth: number) {
    const { k, below } = this;
    const [start, end] = [below(2) ? 0 : this.pick('small'), below(2) ? 5 : this.pick('small')];
    const limit = below(8) ? end : k.read(k.variable(k.coerce(end, 'index')));
    k.loop(start, limit, this.oneOf([1, 2, 2, 3, 2 ** 33]), (counter) => this.block(depth + 1, counter));
  }

  private branch(depth: number) {
    const arm = () => this.block(depth + 1);
    this.k.if(this.below(2) ? this.make('bool') : this.pick('bool'), arm, this.below(2) ? arm : undefined);
  }

  private statement(depth: number) {
    const kind = this.oneOf(this.kinds);
    const choice = this.below(20);
    if (choice < 3) this.variables.push({ kind, value: this.k.variable(this.pick(kind)) });
    else if (choice < 8 && this.variables.length > 0) this.assign();
    else if (choice < 10 && ELEMENTS.includes(typeOf(kind) as ElementType)) this.store(kind);
    else if (choice === 10 && depth < MAX_DEPTH) this.loop(depth);
    else if (choice === 11 && depth < MAX_DEPTH) this.branch(depth);
    else this.add(kind, choice === 12 && typeOf(kind) === 'f32' ? this.load(kind) : this.make(kind));
  }

  private block(depth: number, counter?: Value) {
    const { below } = this;
    const [outerValues, outerVariables] = [this.values.length, this.variables.length];
    if (counter) this.add('small', counter);
    let count = depth === 0 ? this.statementsLeft : below(this.oneOf([4, 15, 60]));
    while (count-- > 0 && this.statementsLeft-- > 0) this.statement(depth);
    for (const { value } of this.values.splice(outerValues)) if (below(100) < this.observedPercent) this.observe(value);
    for (const { value } of this.variables.splice(outerVariables)) if (below(4)) this.observe(this.k.read(value));
  }
}

function contentsOf(element: ElementType, { seed, threads, isPortable }: RandomOptions) {
  const words = new Int32Array(new ARRAYS[element](GROUPS * threads * REGION).buffer);
  for (let at = 0; at < words.length; at++) words[at] = Math.imul(at + seed, 0x9e3779b1) >> (at % 3 ? 0 : 28);
  if (element !== 'f32') return new ARRAYS[element](words.buffer);
  return new Float32Array(words).map((word) => (isPortable ? (word >> 24) / 4 : word / 2 ** 29));
}

export function randomKernel(options: RandomOptions, passes?: readonly Pass[]) {
  const { k, scalars, checksumLength } = new RandomProgram(options);
  const kernel = k.finish(passes);
  /** Gives the buffers that the kernel writes. */
  async function run(engine: Engine) {
    const [inputs, outputs] = [0, 1].map(() => ELEMENTS.map((element) => contentsOf(element, options)));
    outputs.push(new Int32Array(checksumLength + 1));
    await runKernel(engine, kernel, [...inputs, ...outputs], { scalars, groups: [GROUPS] });
    // Adding 0 clears the sign of a zero.
    return options.isPortable
      ? outputs.with(
          0,
          outputs[0].map((float) => float + 0),
        )
      : outputs;
  }
  return { kernel, run };
}
