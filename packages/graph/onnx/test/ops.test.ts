// Every importer against ONNX Runtime.
import type { Engine } from '@tsdnn/core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { loadOnnx, supportedOnnxOps } from '../src/index.js';
import { expectAgreement } from './agreement.js';
import { MODEL_CASES } from './model-op-cases.js';
import { BASIC_CASES, bytesOf, feedsOf } from './op-cases.js';
import { QUANTIZED_CASES } from './quantized-op-cases.js';
import { openPeer, runBoth } from './support.js';
import { TENSOR_CASES } from './tensor-op-cases.js';

/** A driver's compiler would take minutes for all of them. */
const SAMPLE_STEP = 12;

const OP_CASES = [...BASIC_CASES, ...TENSOR_CASES, ...MODEL_CASES, ...QUANTIZED_CASES];

/** These have test files of their own. ONNX Runtime has the last two only in its own domain. */
const WITHOUT_CASES =
  /^(If|Loop|Scan|Random.*|Sequence.*|SplitToSequence|ConcatFromSequence|CausalConvWithState|LinearAttention)$/;

it('has a case for every supported op', () => {
  const expected = supportedOnnxOps.filter((op) => !WITHOUT_CASES.test(op));
  expect([...new Set(OP_CASES.map(({ op }) => op))].sort()).toEqual(expected);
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
    expectAgreement(await runBoth(model, peer, feedsOf(opCase)), opCase.tolerance);
    await peer.release();
  });
});
