// Every importer against ONNX Runtime.
import type { Engine } from '@tsdnn/core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { loadOnnx, supportedOnnxOps } from '../src/index.js';
import { OP_CASES, type OpCase } from './op-cases.js';
import { modelBytes, nodeProto, openPeer, runBoth, tensorProto, valueInfo } from './support.js';

/** A driver's compiler would take minutes for all of them. */
const SAMPLE_STEP = 12;

function bytesOf({ op, inputs, attributes, opset, outputs = 1 }: OpCase): Uint8Array {
  const names = inputs.map((tensor, at) => (tensor ? `x${at}` : ''));
  const results = Array.from({ length: outputs }, (_, at) => `y${at}`);
  const [first] = inputs;
  return modelBytes(
    {
      input: first
        ? [
            valueInfo(
              'x0',
              first,
              first.shape.map((_, axis) => `axis ${axis}`),
            ),
          ]
        : [],
      initializer: inputs.flatMap((tensor, at) => (tensor && at > 0 ? tensorProto(names[at], tensor) : [])),
      node: [nodeProto(op, names, results, attributes)],
      output: results.map((name) => ({ name })),
    },
    opset,
  );
}

it('has a case for every supported op', () => {
  expect([...new Set(OP_CASES.map(({ op }) => op))].sort()).toEqual(supportedOnnxOps);
});

describe.each([...testEngines, interpreterEngines[2]])('$name', ({ name, open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  const cases = /^(cpu|interpreter)/.test(name) ? OP_CASES : OP_CASES.filter((_, at) => at % SAMPLE_STEP === 0);
  it.each(cases)('$op (case %#)', async (opCase) => {
    const bytes = bytesOf(opCase);
    using model = await loadOnnx(bytes, { engine });
    const peer = await openPeer(bytes);
    const [x0] = opCase.inputs;
    for (const [ours, theirs] of await runBoth(model, peer, x0 ? { x0 } : {})) {
      expect(ours.shape).toEqual(theirs.shape);
      if (ours.dtype !== 'f32') expect(ours.data).toEqual(theirs.data);
      const errors = Array.from(theirs.data as Float32Array, Number).map(
        (value, at) => Math.abs(value - Number(ours.data[at])) / (1 + Math.abs(value)),
      );
      expect(Math.max(0, ...errors)).toBeLessThan(1e-5);
    }
    await peer.release();
  });
});
