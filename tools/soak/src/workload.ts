// What the clients of one engine do. Each action checks its own outcome against the references, and throws if it is wrong.
import assert from 'node:assert/strict';
import * as reference from '@tsdnn/reference';
import {
  describeMatmul,
  type Engine,
  type Executable,
  Graph,
  type HostTensor,
  InvalidArgumentError,
  Memory,
  type RunOptions,
} from 'tsdnn';

const WORDS = 128;
const WIDTH = 64;
const MOST_TOKENS = 400;
const CHANNELS = 16;
/** More sizes than an executable keeps plans for, so that plans are evicted and made again. */
const MOST_PIXELS_ACROSS = 96;
const MOST_MATRIX_SIDE = 24;
const FORGOTTEN_ELEMENTS = 2 ** 18;
/** Checking must be quick, or it would delay the timers itself. */
const CHECKED_ELEMENTS = 24;
const MOST_RELATIVE_ERROR = 1e-4;

const table = reference.randomTensor([WORDS, WIDTH], { seed: 1 });
const projection = reference.randomTensor([WIDTH, WIDTH], { seed: 2 });
const filters = reference.randomTensor([CHANNELS, 3, 3, 3], { seed: 3 });
const pixels = reference.randomTensor([3 * MOST_PIXELS_ACROSS ** 2], { seed: 4 }).data;

/** The text model treats each token by itself, so this has its row for each word. */
const rowsByWord = reference.evaluate(
  reference.layerNorm({
    src: reference.evaluate(
      reference.withPostOps(reference.matmul({ src: table, weights: projection }), [
        { kind: 'eltwise', algorithm: 'gelu_erf' },
      ]),
    ),
  }),
).data;

function textGraph(): Graph {
  const graph = new Graph();
  const embedded = graph.op('gather', [graph.constant(table), graph.input('ids', ['tokens'], 's32')]);
  const hidden = graph.op('gelu_erf', [graph.op('matmul', [embedded, graph.constant(projection)])]);
  graph.output('y', graph.op('layerNorm', [hidden]));
  return graph;
}

function imageGraph(): Graph {
  const graph = new Graph();
  const image = graph.input('image', [1, 3, 'side', 'side']);
  graph.output('y', graph.op('relu', [graph.op('convolution', [image, graph.constant(filters)], { padding: [1, 1] })]));
  return graph;
}

export class Workload {
  readonly actions: Readonly<Record<string, () => Promise<unknown>>> = {
    text: () => this.#runText(this.text),
    image: () => this.#runImage(),
    primitive: () => this.#runPrimitive(),
    abort: () => this.#abort(),
    'bad shape': () =>
      assert.rejects(
        this.image.run({ image: { shape: [1, 4, 1, 1], data: new Float32Array(4) } }),
        InvalidArgumentError,
      ),
    'bad index': () =>
      assert.rejects(this.text.run({ ids: { shape: [2], data: Int32Array.of(0, WORDS) } }), InvalidArgumentError),
    'forgotten output': () => this.text.run({ ids: this.#randomIds() }, { outputs: 'device' }),
    'forgotten memory': async () =>
      this.engine.stream.read({ storage: Memory.create(this.engine, { shape: [FORGOTTEN_ELEMENTS] }).storage }, 4),
    'forgotten model': async () => this.#runText(await textGraph().compile(this.engine)),
  };

  private constructor(
    readonly engine: Engine,
    private readonly random: () => number,
    private readonly text: Executable,
    private readonly image: Executable,
  ) {}

  static async create(engine: Engine, random: () => number): Promise<Workload> {
    return new Workload(engine, random, await textGraph().compile(engine), await imageGraph().compile(engine));
  }

  async #runText(model: Executable, options: Pick<RunOptions, 'signal'> = {}): Promise<void> {
    const ids = this.#randomIds();
    const { y } = await model.run({ ids }, options);
    const expected = new Float64Array(ids.data.length * WIDTH);
    for (const [at, word] of ids.data.entries())
      expected.set(rowsByWord.subarray(word * WIDTH, (word + 1) * WIDTH), at * WIDTH);
    const error = reference.relativeL2(y.data as Float32Array, expected);
    assert.ok(error < MOST_RELATIVE_ERROR, `${ids.data.length} tokens have a relative error of ${error}`);
  }

  async #runImage(): Promise<void> {
    const side = this.#upTo(MOST_PIXELS_ACROSS);
    const src = { shape: [1, 3, side, side], data: pixels.subarray(0, 3 * side * side) };
    const { y } = await this.image.run({ image: src });
    const convolved = reference.convolution({ src, weights: filters, padding: [1, 1] });
    this.#compare(y, reference.withPostOps(convolved, [{ kind: 'eltwise', algorithm: 'relu' }]));
  }

  /** The primitive is forgotten too. */
  async #runPrimitive(): Promise<void> {
    const rows = this.#upTo(MOST_MATRIX_SIDE);
    const src = { shape: [rows, WIDTH], data: table.data.subarray(0, rows * WIDTH) };
    const matmul = await describeMatmul(this.engine, {
      src: { shape: src.shape },
      weights: { shape: projection.shape },
    }).compile();
    this.#compare(await matmul.run({ src, weights: projection }), reference.matmul({ src, weights: projection }));
  }

  /** The signal may come before, during or after the run, which must then be right. */
  async #abort(): Promise<void> {
    const controller = new AbortController();
    const schedule = [queueMicrotask, setImmediate, setTimeout][this.#upTo(3) - 1];
    schedule(() => controller.abort());
    await this.#runText(this.text, { signal: controller.signal }).catch((error) => {
      if (error !== controller.signal.reason) throw error;
    });
  }

  #compare({ shape, data }: HostTensor, expected: reference.Reference): void {
    const sample = reference.sampleIndices(expected.shape, CHECKED_ELEMENTS, this.#upTo(2 ** 30));
    assert.deepEqual(reference.compare({ shape, data: data as Float32Array }, expected, sample).mismatches, []);
  }

  #randomIds(): HostTensor<Int32Array> {
    const length = this.#upTo(MOST_TOKENS);
    return { shape: [length], data: Int32Array.from({ length }, () => this.#upTo(WORDS) - 1) };
  }

  #upTo(most: number): number {
    return 1 + Math.floor(this.random() * most);
  }
}
