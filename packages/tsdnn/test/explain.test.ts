// `tsdnn explain`: its table, its JSON and its page.
import { readFileSync } from 'node:fs';
import { LogicalGraph, writeGraphJson } from '@tsdnn/graph';
import { expect, test } from 'vitest';
import { onnxModel, scratchFolder, tsdnn } from './fixtures.js';

const ENGINE = ['--engine', 'cpu', '--threads', '1'];

/** softmax(relu(x · wᵀ)). */
function model(name = 'x') {
  return onnxModel(
    [
      [name, 'FLOAT', ['rows', 8]],
      ['w', 'FLOAT', [8, 16]],
    ],
    [
      ['Transpose', [name], 'across'],
      ['Transpose', ['across'], 'back'],
      ['MatMul', ['back', 'w'], 'product'],
      ['Relu', ['product'], 'positive'],
      ['Softmax', ['positive'], 'y'],
    ],
    [['y', 'FLOAT', ['rows', 16]]],
  );
}

test('gives each kernel its ops, its costs and its neighbours', async () => {
  const path = scratchFolder({ 'model.onnx': model() });
  const { status, output, errors } = await tsdnn(
    'explain',
    path('model.onnx'),
    ...ENGINE,
    '--shape',
    'x=4x8',
    '--json',
  );
  expect([status, errors]).toEqual([0, '']);
  const { kernels, totals, outputs } = JSON.parse(output);
  expect(outputs).toEqual([{ name: 'y', dtype: 'f32', shape: [4, 16] }]);
  expect(kernels).toMatchObject([
    {
      label: 'MatMul #2',
      ops: ['Transpose #0', 'Transpose #1', 'MatMul #2', 'Relu #3'],
      operations: 2 * 4 * 8 * 16,
      bytesRead: 4 * (4 * 8 + 8 * 16),
      bytesWritten: 4 * 4 * 16,
      inputs: ['x', 'w'],
      sources: [],
    },
    { ops: ['Softmax #4'], bytesRead: 4 * 4 * 16, sources: [0], outputs: ['y'] },
  ]);
  expect(totals).toMatchObject({ ops: 5, constantBytes: 0, scratchBytes: 4 * 4 * 16 });
  expect(totals.microseconds).toBe(kernels[0].microseconds + kernels[1].microseconds);
});

test('prints a row for each kernel, and totals', async () => {
  const path = scratchFolder({ 'model.onnx': model() });
  const lines = (await tsdnn('explain', path('model.onnx'), ...ENGINE)).output.split('\n');
  expect(lines.slice(5)).toEqual([
    expect.stringMatching(/^ +# +Time +Share +GFLOP\/s +GB\/s +Read +Written +Scratch +Kernel +Ops$/),
    expect.stringMatching(/^ +0 .* 544 B +64 B +64 B +contract +MatMul, Transpose ×2, Relu +\(MatMul #2\)$/),
    expect.stringMatching(/^ +1 .* reduce +Softmax +\(Softmax #4\)$/),
    expect.stringMatching(/^all .* 608 B +128 B +64 B$/),
    '',
    expect.stringMatching(/^5 ops in 2 kernels, .* a whole run takes [\d.]+ [µm]?s$/),
  ]);
});

test('keeps names as text in the terminal, the JSON and the page, which loads nothing', async () => {
  const name = '</title><b id="x">\x1b[2J\x9b';
  const path = scratchFolder({ 'model.onnx': model(name) });
  const table = await tsdnn('explain', path('model.onnx'), ...ENGINE);
  const json = await tsdnn('explain', path('model.onnx'), ...ENGINE, '--json', '--html', path('page.html'));
  const page = readFileSync(path('page.html'), 'utf8');
  for (const text of [table.output, json.output, page]) expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  expect(JSON.parse(json.output).inputs[0].name).toBe(name);
  expect(page).toContain('&#60;/title&#62;&#60;b id=&#34;x&#34;&#62;\\x1b[2J\\x9b');
  expect(page).not.toMatch(/<b id|\b(src|href)=/);
  expect(page.match(/data-kernel="1"/g)).toHaveLength(3);
  expect(page.match(/class="edge"/g)).toHaveLength(4);
});

test("takes a graph in oneDNN's format, with an open size", async () => {
  const graph = new LogicalGraph();
  const [src, weights] = [
    [8, -1],
    [4, 16],
  ].map((shape) => graph.tensor({ dtype: 'bf16', shape }));
  graph.op('ReLU', graph.op('MatMul', [src, weights]));
  const path = scratchFolder({ 'graph.json': writeGraphJson(graph) });
  const { output, errors } = await tsdnn(
    'explain',
    path('graph.json'),
    ...ENGINE,
    '--shape',
    `${src.id}=8x4`,
    '--json',
  );
  expect(errors).toBe('');
  const { kernels, outputs } = JSON.parse(output);
  expect(outputs).toMatchObject([{ dtype: 'bf16', shape: [8, 16] }]);
  expect(kernels.at(-1)).toMatchObject({
    ops: [expect.stringMatching(/^MatMul /), expect.stringMatching(/^ReLU /)],
    operations: 2 * 8 * 4 * 16,
    outputs: [outputs[0].name],
  });
});

test('names a page that it cannot write', async () => {
  const path = scratchFolder({ 'model.onnx': model() });
  const { status, errors } = await tsdnn('explain', path('model.onnx'), ...ENGINE, '--html', path('missing/page.html'));
  expect(status).toBe(1);
  expect(errors).toMatch(/page\.html: cannot write it: no such file/);
});
