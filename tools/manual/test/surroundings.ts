// What the pages take for granted: the files that they name, and the variables around their snippets.
import { ordinarySignature, WARP_UNITS } from '@tsdnn/core';
import { emit, KernelBuilder, MatrixBuilder, SWIZZLE_ALIGNMENT } from '@tsdnn/kernel';
import { openOclEngine } from '@tsdnn/ocl';
import * as lowering from '@tsdnn/primitives/lowering';
import { evaluate, matmul, randomTensor, withPostOps } from '@tsdnn/reference';
import { Context, Queue, SyclBuffer } from '@tsdnn/sycl';
import * as tsdnn from 'tsdnn';
import { onTestFinished } from 'vitest';
import { npyFile, onnxModel } from '../../test/files.js';

const IMAGE = ['batch', 3, 224, 224];
const LINE = [1, 3, 48, 'width'];

const classifier = onnxModel(
  [['image', 'FLOAT', IMAGE]],
  [['GlobalAveragePool', ['image'], 'output']],
  [['output', 'FLOAT', ['batch', 3, 1, 1]]],
);

export const FILES = {
  'model.onnx': classifier,
  'rec.onnx': onnxModel([['x', 'FLOAT', LINE]], [['Relu', ['x'], 'y']], [['y', 'FLOAT', LINE]]),
  'line.npy': npyFile('<f4', [1, 3, 48, 1], new Array(144).fill(0.5)),
  'minilm.onnx': onnxModel(
    [['input_ids', 'INT64', [1, 'length']]],
    [['Neg', ['input_ids'], 'y']],
    [['y', 'INT64', [1, 'length']]],
  ),
  'problems.txt': '--matmul 2x3:3x4\n',
};

const floats = (...shape) => ({ shape, data: new Float32Array(shape.reduce((a, b) => a * b)).fill(0.5) });

/** Disposes `resource` when the test ends. */
function forTest(resource) {
  onTestFinished(() => resource.dispose());
  return resource;
}

function copyingKernel() {
  const builder = new KernelBuilder('copy');
  const [to, from] = [builder.buffer('f32', 'write'), builder.buffer('f32', 'read')];
  const position = builder.group(0, 8);
  builder.store(to, position, builder.load(from, builder.min(position, builder.scalar(0, 1000))));
  return builder;
}

function onLocalTiles() {
  const unit = WARP_UNITS.find(({ types }) => types.includes('f16'));
  const builder = new KernelBuilder('product', [unit.threads, 1, 1]);
  const [depth, lineBytes] = [64, 128];
  const [rows, columns, results] = ['f16', 'f16', 'f32'].map((element) => {
    const buffer = builder.local(element === 'f16' ? 'u16' : element, unit.rows * depth, SWIZZLE_ALIGNMENT);
    return { buffer, start: 0, element, runsAlongSum: true, lineBytes, isSwizzled: false };
  });
  return { MatrixBuilder, builder, unit, depth, rows, columns, results };
}

async function onStorages(engine) {
  const [storage, input, output, weights] = [4096, 3 * 224 * 224 * 4, 4096, 4096].map((size) => engine.allocate(size));
  const code = emit(copyingKernel().finish(), engine.capabilities);
  const [kernel] = await engine.load(code);
  const launch = { kernel, buffers: [{ slot: 1 }, { slot: 0 }], scalars: [7], groups: [8] };
  return { storage, input, output, weights, code, plan: engine.record({ launches: [launch] }) };
}

/** A second engine on the same context plays the user's addon, whose real form has a test of its own. */
async function foreignCode() {
  const engine = forTest(await openOclEngine({ memory: 'buffers' }));
  const storage = engine.allocate(4096);
  const written = await engine.stream.exportEvent([engine.stream.fill({ storage }, 0, 4096)]);
  const theirs = {
    ...engine.native,
    buffer: storage.getHandle().buffer,
    enqueueWrite: () => written.handle,
    enqueueRead: (event) => engine.stream.read({ storage }, 4096, [engine.stream.importEvent(event)]),
  };
  return { theirs, openOclEngine };
}

async function decoder(engine) {
  const [ids, mask, past] = ['ids', 'mask', 'past'].map((name) => [name, 'FLOAT', [2]]);
  const nodes = [
    ['Mul', ['ids', 'mask'], 'logits'],
    ['Add', ['logits', 'past'], 'present'],
  ];
  const outputs = ['logits', 'present'].map((name) => [name, 'FLOAT', [2]]);
  const model = await tsdnn.loadOnnx(onnxModel([ids, mask, past], nodes, outputs), { engine });
  return { model, ids: floats(2), mask: floats(2), past: tsdnn.Memory.create(engine, { shape: [2] }) };
}

async function onGpuDevice() {
  const { create, globals } = await import('webgpu');
  // Node crashes if this is collected while a device lives.
  globalThis.snippetGpu ??= create([]);
  const device = await (await globalThis.snippetGpu.requestAdapter()).requestDevice();
  onTestFinished(() => device.destroy());
  const { STORAGE, COPY_SRC, COPY_DST } = globals.GPUBufferUsage;
  return { device, frame: device.createBuffer({ size: 3 * 224 * 224 * 4, usage: STORAGE | COPY_SRC | COPY_DST }) };
}

async function onSyclQueue() {
  const context = forTest(await Context.create());
  const [input, output] = [0, 1].map(() => new SyclBuffer(context, { length: 4 }));
  const relu = await tsdnn.describeEltwise(context.engine, { algorithm: 'relu', src: { shape: [4] } }).compile();
  return { queue: new Queue(context), input, output, relu };
}

function referenceResult() {
  const product = matmul({
    src: randomTensor([512, 768], { seed: 1 }),
    weights: randomTensor([768, 768], { seed: 2 }),
  });
  return { result: evaluate(withPostOps(product, [{ kind: 'eltwise', algorithm: 'gelu_erf' }])) };
}

/**
 * A snippet that holds `text` gets what `names` gives, on the engine `on` (default: wasm, which every machine has).
 * The first entry that fits counts.
 */
export const SURROUNDINGS = [
  { text: 'theirs.', on: 'ocl', names: foreignCode },
  { text: 'borrowGpuBuffer', on: 'webgpu', names: onGpuDevice },
  { text: 'queue.submit', on: 'ocl', names: onSyclQueue },
  { text: 'Context.create', on: 'ocl' },
  {
    text: "format: 'opencl-c'",
    on: 'ocl',
    names: async (engine) => ({ ...(await onStorages(engine)), ordinarySignature }),
  },
  ...['Cpu', 'Cuda', 'Ocl', 'Ze', 'WebGpu'].map((name) => ({ text: `open${name}Engine(`, on: name.toLowerCase() })),
  { text: "openEngine('cpu'", on: 'cpu' },
  { text: 'new MatrixBuilder', names: onLocalTiles },
  { text: 'past = present', names: decoder },
  {
    text: 'KernelCache.of',
    names: async (engine) => {
      const { output, input } = await onStorages(engine);
      const { KernelCache } = await import('@tsdnn/kernel');
      const builder = new KernelBuilder('idle');
      builder.store(builder.buffer('f32', 'write'), 0, builder.load(builder.buffer('f32', 'read'), 0));
      const buffers = [{ storage: output }, { storage: input }];
      return { KernelCache, builder, buffers, key: 'idle', groups: [1], plan: undefined };
    },
  },
  { text: 'storage', names: onStorages },
  {
    text: 'ProgramBuilder',
    names: (engine) => {
      const memories = [0, 1, 2].map(() => tsdnn.Memory.create(engine, { shape: [4, 4] }));
      return { ...lowering, memories, descriptors: memories.map(({ descriptor }) => descriptor) };
    },
  },
  { text: 'cacheBlob', names: () => ({ options: { src: { shape: [2, 3] }, weights: { shape: [3, 4] } } }) },
  {
    text: 'new LogicalGraph',
    names: (engine) => ({
      input: tsdnn.Memory.create(engine, { shape: [8, 768] }),
      matrix: tsdnn.Memory.create(engine, { shape: [768, 3072] }),
    }),
  },
  { text: 'graph.constant(weights)', names: () => ({ weights: floats(8, 3, 3, 3), bias: floats(8) }) },
  { text: 'data: weights', names: () => ({ weights: floats(768, 3072).data, data: floats(8, 768).data }) },
  { text: 'compare(result', names: referenceResult },
];

/** What every snippet may use. */
export async function commonNames(engine) {
  const image = floats(1, 3, 224, 224);
  const model = await tsdnn.loadOnnx(classifier, { engine });
  return { ...tsdnn, engine, model, pixels: image.data, inputs: { image } };
}

/** An adapter's test file declares a whole suite, which examples/adapter runs. Here it only has to open its engine. */
export function adapterModules(engine) {
  const adapter = { openTinyEngine: async () => engine, openMyEngine: async () => engine };
  const conformance = { describeAdapter: (_name, open) => open() };
  return { '@tsdnn/conformance': conformance, '../src/tiny-engine.js': adapter, '../src/index.js': adapter };
}
