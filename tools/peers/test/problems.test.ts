// What the sides are given: descriptions of primitives, and models' inputs.
import { describe, expect, test } from 'vitest';
import { makeInputs, parseModelChoice } from '../src/model-inputs.js';
import { argumentId } from '../src/onednn/arguments.js';
import { describeForOnednn } from '../src/onednn/description.js';
import { errorBeyondRounding } from '../src/onednn/differential.js';
import { outputErrors } from '../src/races/onnx.js';
import { readCases } from '../src/races/primitives.js';
import { describeForTorch } from '../src/races/torch.js';

function describeWith(describer, line) {
  return describer(readCases(line.split(' '))[0].problem);
}

describe('primitives', () => {
  test.each([
    ['--matmul --wtag=ba 2x3:3x4', 'matmul tensor src f32 2 2 3 any tensor weights f32 2 3 4 strides 2 1 3 '],
    ['--eltwise --tag=aBx16b --dt=bf16 1x2x3', 'tensor src bf16 3 1 2 3 aBc16b'],
    ['--conv --dir=BWD_D mb1ic2oc3iw8kw3dw1', 'parameter dilations 1 1 '],
    ['--eltwise --dir=BWD_D --alg=exp_dst 4', 'parameter algorithm 1 eltwise_exp_use_dst_for_bwd'],
    ['--bnorm --flags=GHA ic2', 'parameter flags 1 21'],
    ['--matmul --attr-post-ops=relu:2+prelu:per_oc 2x3:3x4', 'postOp eltwise eltwise_relu 2 0 postOp prelu 2'],
    ['--matmul --attr-scales=wei:per_ocic:f16:2x1 2x4:4x4', 'scales 33 3 f16 2 2 1 static_sazp'],
  ])('oneDNN gets %s in its own conventions', (line, words) => {
    expect(describeWith(describeForOnednn, line)).toContain(words);
  });

  test("arguments get oneDNN's numbers", () => {
    const idsOf = (line, ...names) => describeWith((problem) => names.map((name) => argumentId(problem, name)), line);
    expect(idsOf('--concat 1x1:1x1', 'src1', 'src1Scales')).toEqual([1025, 5121]);
    expect(
      idsOf('--conv --attr-post-ops=dw:k3s1p1+add:f32 ic1oc1ih1kh1', 'diffBias', 'postOp0Bias', 'postOp1'),
    ).toEqual([169, 16425, 65538]);
  });

  test('results that round differently agree, and those that are further apart do not', () => {
    const errorOf = (...ours) => errorBeyondRounding(Float64Array.from(ours), Float64Array.of(3, 4), 's8');
    expect([errorOf(2, 5), errorOf(3, 6)]).toEqual([0, 0.4]);
  });

  test('PyTorch gets the same as JSON', () => {
    expect(JSON.parse(describeWith(describeForTorch, '--matmul --wtag=ba 2x3:3x4'))).toEqual({
      kind: 'matmul',
      src: { shape: [2, 3], strides: null },
      weights: { shape: [3, 4], strides: [1, 3] },
      dst: { shape: [2, 4], strides: null },
    });
  });

  test('what a peer cannot express, and options that a race would ignore, are refused', () => {
    expect(() => describeWith(describeForTorch, '--matmul --wtag=Ba16b 2x3:3x4')).toThrow('not f32 Ba16b');
    expect(() => describeWith(describeForTorch, '--matmul --attr-post-ops=relu 2x3:3x4')).toThrow('no post-ops');
    expect(() => readCases(['--engine=gpu', '--matmul', '1x1:1x1'])).toThrow('--engine=gpu does not apply');
  });
});

describe('models', () => {
  const text = (name) => ({ name, dtype: 's64', shape: ['batch', 'length'] });

  test('an argument gives shapes and values, to names that may hold colons', () => {
    expect(parseModelChoice('a:b/m.onnx:input:0=1x3,sr=@16000')).toEqual({
      path: 'a:b/m.onnx',
      inputs: [
        { name: 'input:0', shape: [1, 3] },
        { name: 'sr', value: 16000 },
      ],
    });
    expect(() => parseModelChoice('m.onnx:x=1x')).toThrow('expected NAME=1x3x48x320');
  });

  test('one shape settles the inputs that share its symbols, and a mask ends in zeros', () => {
    const infos = [text('input_ids'), text('attention_mask')];
    const choices = [{ name: 'input_ids', shape: [2, 8] }];
    const inputs = makeInputs(infos, choices);
    expect(inputs.attention_mask.data.join('')).toBe('1111111011111110');
    expect(new Set(inputs.input_ids.data).size).toBeGreaterThan(8);
    expect(makeInputs(infos.toReversed(), choices)).toEqual(inputs);
  });

  test('only a batch has a default size, and a name must exist', () => {
    expect(makeInputs([{ name: 'x', dtype: 'f32', shape: ['n', 3] }], []).x.shape).toEqual([1, 3]);
    expect(() => makeInputs([text('ids')], [])).toThrow('give its shape');
    expect(() => makeInputs([text('ids')], [{ name: 'id', shape: [1, 1] }])).toThrow('its inputs are ids');
  });

  test('an output that is missing, misshapen or NaN is infinitely wrong', () => {
    const tensor = { shape: [2], data: Float32Array.of(3, 4) };
    const actual = {
      near: { shape: [2], data: BigInt64Array.of(3n, 5n) },
      misshapen: { ...tensor, shape: [1, 2] },
      poisoned: { shape: [2], data: Float32Array.of(3, NaN) },
    };
    expect(outputErrors(actual, { near: tensor, misshapen: tensor, poisoned: tensor, missing: tensor })).toEqual({
      near: expect.closeTo(0.2),
      misshapen: Infinity,
      poisoned: Infinity,
      missing: Infinity,
    });
  });
});
