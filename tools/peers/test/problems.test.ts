// What the sides are given: descriptions of primitives, and models' inputs.
import { describe, expect, test } from 'vitest';
import { makeInputs, parseModelChoice } from '../src/model-inputs.js';
import { describeForOnednn } from '../src/races/onednn.js';
import { outputErrors } from '../src/races/onnx.js';
import { readCases } from '../src/races/primitives.js';
import { describeForTorch } from '../src/races/torch.js';

function describeWith(describer, line) {
  const [{ driver, problem }] = readCases(line.split(' '));
  return describer(driver.name, problem);
}

describe('primitives', () => {
  test('oneDNN gets any, strides, post-ops, and dilations in its own convention', () => {
    expect(describeWith(describeForOnednn, '--matmul --wtag=ba --attr-post-ops=relu:2+add:f32:2 2x3:3x4')).toBe(
      'matmul 2 2 3 0 2 3 4 2 1 3 0 0 2 2 4 0 2 eltwise relu 2 0 binary add 2 1 4 0',
    );
    expect(describeWith(describeForOnednn, '--conv mb1ic2oc3iw8kw3sw2dw1pw2')).toBe(
      'conv 3 1 2 8 0 3 3 2 3 0 1 3 0 3 1 3 4 0 0 1 2 1 1 1 2 1 1',
    );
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
    expect(() => describeWith(describeForOnednn, '--matmul --wtag=Ba16b 2x3:3x4')).toThrow('not f32 Ba16b');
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
