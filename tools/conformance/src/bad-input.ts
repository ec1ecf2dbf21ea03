// Bad arguments. Each gets a typed error that names it, before anything is enqueued, and the engine stays usable.
import {
  type Binding,
  DisposedError,
  type Event,
  InvalidArgumentError,
  type KernelArgument,
  type KernelSignature,
  type Launch,
  type Plan,
  type PlanArguments,
  type Stream,
  type ThreadRange,
} from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { kernelCode } from './kernels.js';
import { POISON, type Rig, type Subject } from './subject.js';

/** What plain JavaScript can pass where the types forbid it. */
function untyped(value: unknown): never {
  return value as never;
}

/** Sixteen bytes, and ways to use them that are right but for `changes`. */
class Scene {
  readonly stream: Stream;

  constructor(
    readonly rig: Rig,
    readonly other: Rig,
    readonly binding: Binding,
  ) {
    this.stream = rig.engine.stream;
  }

  at(offset: number): Binding {
    return { ...this.binding, offset };
  }

  record(changes: Partial<Launch> = {}): Plan {
    const launch = this.rig.step({ slot: 0, offset: 4 }, { slot: 1, offset: { size: 1 } }, { size: 0 }, 1);
    return this.rig.engine.record({ launches: [{ ...launch, ...changes }] });
  }

  run(changes: Partial<PlanArguments>, plan: Plan = this.record()): Event {
    return this.stream.run(plan, { buffers: [this.binding, this.binding], sizes: [1, 0], ...changes });
  }

  parallelFor(range: ThreadRange, changes: Record<number, KernelArgument> = {}): Event {
    const kernelArguments = Object.assign([this.binding, this.binding, 1, 1], changes);
    return this.stream.parallelFor(this.rig.kernels.step, range, kernelArguments);
  }

  load(changes: Partial<KernelSignature>): Promise<unknown> {
    const code = kernelCode('step', this.rig.engine.capabilities);
    return this.rig.engine.load({ ...code, kernels: [{ ...code.kernels[0], ...changes }] });
  }
}

type Case = readonly [problem: string, argument: string, attempt: (scene: Scene) => unknown];

const INVALID: readonly Case[] = [
  ['a negative size', 'byteLength', ({ rig }) => rig.engine.allocate(-1)],
  ['a size that is no integer', 'byteLength', ({ rig }) => rig.engine.allocate(Number.NaN)],
  ['a kind that cannot be allocated', 'kind', ({ rig }) => rig.engine.allocate(4, { kind: 'unknown' })],
  ['too few first contents', 'contents', ({ rig }) => rig.engine.allocate(4, { contents: new Uint8Array(3) })],
  ['a sub-storage that is not aligned', 'offset', ({ binding }) => binding.storage.subStorage(4)],
  ['a sub-storage past the end', 'byteLength', ({ binding }) => binding.storage.subStorage(0, 17)],
  [
    'a read past a sub-storage',
    'source',
    ({ stream, binding }) => stream.read({ storage: binding.storage.subStorage(0, 4) }, 5),
  ],
  [
    'a copy onto its own parent',
    'destination',
    ({ stream, binding }) => stream.copy(binding, { storage: binding.storage.subStorage(0, 4) }, 4),
  ],
  ['an unknown order', 'order', ({ rig }) => rig.engine.createStream({ order: untyped('any') })],
  [
    'a pattern that does not divide the range',
    'pattern',
    ({ stream, binding }) => stream.fill(binding, new Uint8Array(3), 16),
  ],
  ['a range of four axes', 'range', (scene) => scene.parallelFor([1, 1, 1, 1])],
  ['a negative range', 'range[0]', (scene) => scene.parallelFor([-1])],
  ["groups other than the kernel's", 'range.local', (scene) => scene.parallelFor({ global: [2], local: [2] })],
  ['too many arguments', 'kernelArguments', (scene) => scene.parallelFor([1], { 4: 1 })],
  ['a number for a buffer', 'kernelArguments[1]', (scene) => scene.parallelFor([1], { 1: 64 })],
  ['a buffer for a number', 'kernelArguments[2]', (scene) => scene.parallelFor([1], { 2: scene.binding })],
  [
    'an argument that is not aligned',
    'kernelArguments[0].offset',
    (scene) => scene.parallelFor([1], { 0: scene.at(4) }),
  ],
  ['a write past the end', 'destination', (scene) => scene.stream.write(scene.at(13), new Uint8Array(4))],
  ['a plain array', 'data', ({ stream, binding }) => stream.write(binding, untyped([1]))],
  ['a missing binding', 'destination', ({ stream }) => stream.fill(untyped(undefined), 0, 1)],
  ['a read past the end', 'source', ({ stream, binding }) => stream.read(binding, 2 ** 40)],
  ['a negative offset', 'source.offset', (scene) => scene.stream.read(scene.at(-1), 1)],
  ['an offset past the end', 'source.offset', (scene) => scene.stream.read(scene.at(17), 0)],
  ['a copy from past the end', 'source', (scene) => scene.stream.copy(scene.at(0), scene.at(12), 8)],
  ['overlapping ranges', 'destination', (scene) => scene.stream.copy(scene.at(7), scene.at(0), 8)],
  ['a byte over 255', 'pattern', ({ stream, binding }) => stream.fill(binding, 256, 1)],
  ['a dependency that is none', 'waitFor[0]', ({ stream, binding }) => stream.fill(binding, 0, 1, [untyped(null)])],
  ["another engine's storage", 'destination.storage', ({ other, binding }) => other.engine.stream.fill(binding, 0, 1)],
  [
    'a copy of a storage object',
    'source.storage',
    ({ stream, binding }) => stream.read({ storage: { ...binding.storage, byteLength: 99 } }, 99),
  ],
  ["another engine's kernel", 'launches[0].kernel', (scene) => scene.record({ kernel: scene.other.kernels.step })],
  ['too few buffers for a kernel', 'launches[0].buffers', (scene) => scene.record({ buffers: [{ slot: 0 }] })],
  ['too many scalars', 'launches[0].scalars', (scene) => scene.record({ scalars: [1, 2, 3] })],
  ['a fractional scalar', 'launches[0].scalars[1]', (scene) => scene.record({ scalars: [1, 0.5] })],
  ['four axes', 'launches[0].groups', (scene) => scene.record({ groups: [1, 1, 1, 1] })],
  ['too many groups', 'launches[0].groups[1]', (scene) => scene.record({ groups: [1, 2 ** 53] })],
  [
    'a huge slot',
    'launches[0].buffers[0].slot',
    (scene) => scene.record({ buffers: [{ slot: 2 ** 31 }, { slot: 0 }] }),
  ],
  [
    'an offset past a kept storage',
    'launches[0].buffers[1].offset',
    (scene) => scene.record({ buffers: [{ slot: 0 }, scene.at(20)] }),
  ],
  ['a storage for a plan', 'plan', (scene) => scene.run({}, scene.binding.storage as never)],
  ["another engine's plan", 'plan', (scene) => scene.run({}, scene.other.engine.record({ launches: [] }))],
  ['an unbound slot', 'buffers', (scene) => scene.run({ buffers: [scene.binding] })],
  ['an unbound size', 'sizes', (scene) => scene.run({ sizes: undefined })],
  ['a negative count of groups', 'sizes[0]', (scene) => scene.run({ sizes: [-1, 0] })],
  ['a negative size as an offset', 'sizes[1]', (scene) => scene.run({ sizes: [1, -4] })],
  ['a size as an offset past the end', 'buffers[1]', (scene) => scene.run({ sizes: [1, 20] })],
  ['offsets that add up past the end', 'buffers[0]', (scene) => scene.run({ buffers: [scene.at(16), scene.at(0)] })],
  ['another format', 'code.format', ({ rig }) => rig.engine.load(untyped({ format: 'basic', kernels: [] }))],
  ['a name that is no identifier', 'code.kernels[0].name', (scene) => scene.load({ name: 'a b' })],
  ['too large a group', 'code.kernels[0].groupSize', (scene) => scene.load({ groupSize: [2 ** 20, 2, 1] })],
  ['too much local memory', 'code.kernels[0].localMemoryBytes', (scene) => scene.load({ localMemoryBytes: 2 ** 40 })],
  ['an entry past the code', 'code.kernels[0].entryOffset', (scene) => scene.load({ entryOffset: 2 ** 30 })],
];

function disposed<Resource extends Disposable>(resource: Resource): Resource {
  resource[Symbol.dispose]();
  return resource;
}

const DISPOSED: readonly Case[] = [
  ['storage', 'source.storage', ({ rig, stream }) => stream.read({ storage: disposed(rig.engine.allocate(4)) }, 4)],
  ['stream', 'stream', ({ rig, binding }) => disposed(rig.engine.createStream()).fill(binding, 0, 4)],
  ['parent', 'storage', ({ rig }) => disposed(rig.engine.allocate(4)).subStorage(0)],
  ['original', 'storage', ({ rig }) => disposed(rig.engine.allocate(4)).clone()],
  ['plan', 'plan', (scene) => scene.run({}, disposed(scene.record()))],
  [
    'storage in a slot',
    'buffers[1].storage',
    (scene) => scene.run({ buffers: [scene.binding, { storage: disposed(scene.rig.engine.allocate(4)) }] }),
  ],
];

export function describeBadInput(subject: Subject): void {
  async function expectRefusal(
    type: new (...parameters: never[]) => Error,
    [, argument, attempt]: Case,
  ): Promise<void> {
    const { rig, other } = subject;
    const binding = await rig.poisoned(4);
    let error: unknown;
    try {
      const result = attempt(new Scene(rig, other, binding));
      // Only `load` may reject; a stream must throw at once.
      if (argument.startsWith('code.')) await result;
    } catch (caught) {
      error = caught;
    }
    expect(error).toBeInstanceOf(type);
    expect(error).toMatchObject({ argument, problem: expect.stringContaining('expected') });
    expect(await rig.download(binding)).toEqual(Array(4).fill(POISON));
  }

  describe('bad input', () => {
    it.for(INVALID)('refuses %s', (item) => expectRefusal(InvalidArgumentError, item));
    it.for(DISPOSED)('refuses a disposed %s', (item) => expectRefusal(DisposedError, item));
  });
}
