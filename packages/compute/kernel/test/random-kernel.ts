// Seeded random kernels that break no rule of the IR, and whose results are the same bits on every device (NaN aside).

import type { Engine } from '@tsdnn/core';
import fc from 'fast-check';
import { KernelBuilder, type KernelFunction, laneList, type Pass, type ScalarType, type Value } from '../src/index.js';
import { poisoned, runKernel } from './run-kernel.js';

const INPUT_LENGTH = 64;
const GROUPS = 2;
const STATEMENTS = 60;
const NESTED_STATEMENTS = 7;
const MAX_DEPTH = 3;
/** Random indices are kept below this, so that products cannot overflow. */
const INDEX_BOUND = 1000;

const ARITHMETIC = {
  f32: ['add', 'sub', 'mul', 'min', 'max', 'fma', 'abs', 'floor', 'round'],
  s32: ['add', 'sub', 'mul', 'min', 'max', 'and', 'or', 'xor'],
  s64: ['add', 'sub', 'mul', 'min', 'max'],
  index: ['add', 'sub', 'mul', 'min', 'max', 'and'],
  bool: ['and', 'or', 'xor', 'not'],
} as const;
const ARITY = { fma: 3, abs: 1, floor: 1, round: 1, not: 1 };
const NUMBER_TYPES = ['f32', 's32', 's64', 'index'] as const;

export interface RandomKernelOptions {
  readonly seed: number;
  readonly lanes: number;
  readonly threads: number;
  readonly passes?: readonly Pass[];
}

class RandomProgram {
  readonly k: KernelBuilder;
  /** The vectors of output that each thread has. */
  slots = 0;
  private readonly draws: number[];
  private drawn = 0;
  private readonly inputs;
  private readonly outputs;
  private readonly owner: Value;
  /** The values and variables in scope. */
  private readonly scope: Value[];

  constructor(private readonly options: RandomKernelOptions) {
    const { seed, threads } = options;
    this.draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 4099 });
    const k = new KernelBuilder('random', [threads, 1, 1]);
    this.k = k;
    this.inputs = { f32: k.buffer('f32', 'read'), s32: k.buffer('s32', 'read') };
    this.outputs = { f32: k.buffer('f32', 'write'), s32: k.buffer('s32', 'write') };
    this.owner = k.add(k.mul(k.group(0, GROUPS), threads), k.thread(0));
    this.scope = [this.owner, k.scalar(-5, 20)];
    this.block(STATEMENTS, 0);
  }

  private below(limit: number): number {
    return this.draws[this.drawn++ % this.draws.length] % limit;
  }

  private pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  private lanesFor(type: ScalarType): number {
    return type === 'index' || type === 's64' ? 1 : this.pick([1, this.options.lanes]);
  }

  private value(type: ScalarType, lanes = 1): Value {
    const fitting = this.scope.filter((value) => value.type === type && value.lanes <= lanes);
    if (fitting.length === 0 || this.below(8) === 0) {
      return this.k.constant(type, type === 'bool' ? this.below(2) : this.pick([0, 1, -1, 2.5, 7]), lanes);
    }
    // Recent values make long chains, and old ones make work that passes can hoist and merge.
    const value = this.pick(this.below(2) ? fitting.slice(-3) : fitting);
    return this.k.splat(value.operation === 'variable' ? this.k.read(value) : value, lanes);
  }

  private index(bound: number): Value {
    return this.k.rem(this.k.max(this.value('index'), 0), bound);
  }

  private mask(lanes: number): Value | undefined {
    return this.below(2) ? undefined : this.value('bool', this.pick([1, lanes]));
  }

  private expression(): Value {
    const { k } = this;
    const type = this.pick(NUMBER_TYPES);
    const lanes = this.lanesFor(type);
    const operand = () => this.value(type, lanes);
    const apply = (operation: string, of: ScalarType) =>
      k[operation](...laneList(ARITY[operation] ?? 2).map(() => this.value(of, lanes)));
    const element = this.pick(['f32', 's32'] as const);
    const wide = this.options.lanes;
    const position = () => k.mul(this.index(INPUT_LENGTH / wide), wide);
    const arithmetic = () => apply(this.pick(ARITHMETIC[type]), type);
    const result = this.pick([
      arithmetic,
      arithmetic,
      arithmetic,
      () => apply(this.pick(ARITHMETIC.bool), 'bool'),
      () => apply(this.pick(['lt', 'le', 'eq', 'ne']), type),
      () => k.select(this.value('bool', lanes), operand(), operand()),
      () => k.convert(this.value('s32', lanes), type),
      () =>
        k.convert(operand(), type === 'f32' ? 'bool' : this.pick(['f32', 's32', 's64'].slice(0, lanes > 1 ? 2 : 3))),
      () => k[this.pick(['shiftLeft', 'shiftRight'])](this.value('s32', lanes), this.below(32)),
      () => k.div(this.index(INDEX_BOUND), k.add(this.index(5), 1)),
      () => k.firstLanes(this.value('index'), wide),
      () => k.extract(k.swapLanes(this.value(element, wide), 2 ** this.below(Math.log2(wide))), 0),
      () => k.load(this.inputs[element], position(), { lanes, mask: this.mask(lanes) }),
      () => k.load(this.inputs[element], position(), { lanes, mask: this.mask(lanes) }),
      () =>
        k.gather(this.inputs[element], 0, k.and(this.value('s32', wide), INPUT_LENGTH - 1), { mask: this.mask(wide) }),
    ])();
    return result.type === 'index' ? k.max(k.min(result, INDEX_BOUND), -INDEX_BOUND) : result;
  }

  /** Each store has a place of its own in each thread, and adds to it, so that every execution shows. */
  private observe(value: Value): void {
    const { k } = this;
    const { lanes, threads } = this.options;
    const element = value.type === 'f32' ? 'f32' : 's32';
    const position = k.mul(k.add(this.owner, this.slots++ * GROUPS * threads), lanes);
    const earlier = k.load(this.outputs[element], position, { lanes: value.lanes });
    k.store(this.outputs[element], position, k.add(earlier, k.convert(value, element)), {
      mask: this.mask(value.lanes),
    });
  }

  private statement(depth: number): void {
    const { k, scope } = this;
    const variables = scope.filter((value) => value.operation === 'variable');
    const nested = (...visible: Value[]) => this.block(NESTED_STATEMENTS, depth + 1, visible);
    const type = this.pick(NUMBER_TYPES);
    const choice = this.below(16);
    if (choice === 0 && depth < MAX_DEPTH) {
      k.loop(k.sub(this.index(3), 1), this.index(7), 1 + this.below(3), nested);
    } else if (choice === 1 && depth < MAX_DEPTH) {
      k.if(this.value('bool'), nested, this.below(2) ? nested : undefined);
    } else if (choice === 2) {
      scope.push(k.variable(this.expression()));
    } else if (choice <= 4 && variables.length > 0) {
      const variable = this.pick(variables);
      k.write(variable, this.value(variable.type, variable.lanes));
    } else if (choice <= 7) {
      this.observe(this.value(type, this.lanesFor(type)));
    } else {
      scope.push(this.expression());
    }
  }

  private block(statements: number, depth: number, visible: Value[] = []): void {
    const outer = this.scope.length;
    this.scope.push(...visible);
    for (let count = 0; count < statements; count++) this.statement(depth);
    this.scope.length = outer;
  }
}

export interface RandomKernel {
  readonly kernel: KernelFunction;
  /** Gives everything that the kernel stored. */
  run(engine: Engine): Promise<number[]>;
}

export function randomKernel(options: RandomKernelOptions): RandomKernel {
  const program = new RandomProgram(options);
  const kernel = program.k.finish(options.passes);
  const run = async (engine: Engine) => {
    const words = Int32Array.from({ length: INPUT_LENGTH }, (_, at) => Math.imul(at + options.seed, 0x9e3779b1) >> at);
    const floats = Float32Array.from(words, (word) => 9 * Math.sin(word));
    const length = (program.slots + 1) * GROUPS * options.threads * options.lanes;
    const outputs = [poisoned(new Float32Array(length)), poisoned(new Int32Array(length))];
    await runKernel(engine, kernel, [floats, words, ...outputs], { groups: [GROUPS], scalars: [options.seed % 20] });
    return outputs.flatMap((output) => [...output]);
  };
  return { kernel, run };
}
