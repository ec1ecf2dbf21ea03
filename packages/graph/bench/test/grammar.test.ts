// benchdnn's options and descriptors, as cases.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseCases } from '../src/index.js';

const casesOf = (line) => [...parseCases(line.split(' '))];
const problemOf = (line) => casesOf(line)[0].problem;
const reproducers = (line) => casesOf(line).map(({ reproducer }) => reproducer.join(' '));

describe('options', () => {
  test('lists multiply, and a later list replaces an earlier one', () => {
    expect(reproducers('--matmul --stag=ab,ba --attr-post-ops=,relu 1x2:2x3 --stag= 4x5:5x6')).toEqual([
      '--matmul --stag=ab 1x2:2x3',
      '--matmul --stag=ab --attr-post-ops=relu 1x2:2x3',
      '--matmul --stag=ba 1x2:2x3',
      '--matmul --stag=ba --attr-post-ops=relu 1x2:2x3',
      '--matmul 4x5:5x6',
      '--matmul --attr-post-ops=relu 4x5:5x6',
    ]);
  });

  test('--reset restores driver options and filters, but no common option', () => {
    const cases = casesOf('--mode=p --matmul --perf-template=csv --dt=f16 --match=none --reset 1x1:1x1');
    expect(cases).toMatchObject([
      { reproducer: ['--mode=p', '--matmul', '1x1:1x1'], common: { mode: 'P', 'perf-template': 'csv' } },
    ]);
  });

  test('--match is a POSIX basic pattern over the options and the canonical descriptor', () => {
    const problems = '--attr-post-ops=sum+relu,tanh --mb=1,8 ic1oc1iw3kw1';
    expect(casesOf(`--conv --match=sum+relu.*mb8 ${problems}`)).toHaveLength(1);
    expect(casesOf(`--conv --match=\\(tanh\\|mb1\\) ${problems}`)).toHaveLength(3);
  });

  test('--repeats-per-prb repeats, and --canonical lists the defaults in a form that parses', () => {
    const cases = casesOf('--repeats-per-prb=3 --canonical=true --conv ic1oc1iw3kw1');
    expect(cases).toHaveLength(3);
    expect(cases[0].reproducer).toContain('--dir=FWD_B');
    expect([...parseCases(cases[0].reproducer)][0].reproducer).toEqual(['--conv', 'ic1iw3oc1ow3kw1pw0']);
  });

  test.each(['--attr-precomputed-reductions=src:3:s32:1x32', '--ctx-exe=2', '--cold-cache=custom'])(
    '%s is known to be lacking',
    (option) => {
      expect(casesOf(`--conv ${option} ic1oc1iw3kw1`)[0].lacking).toEqual([option]);
    },
  );
});

describe('convolution descriptors', () => {
  test('the output is derived, and the width copies the height', () => {
    expect(problemOf('--conv ic3oc8_ih224kh7sh2ph3_n"net:conv1*2"')).toMatchObject({
      name: '"net:conv1*2"',
      descriptor: 'ic3ih224oc8oh112kh7sh2ph3n"net:conv1*2"',
      tensors: {
        src: { shape: [2, 3, 224, 224], tag: 'any' },
        weights: { shape: [8, 3, 7, 7] },
        bias: { shape: [8] },
        dst: { shape: [2, 8, 112, 112] },
      },
      parameters: { strides: [2, 2], dilations: [1, 1], padding: [3, 3], paddingEnd: [2, 2] },
    });
  });

  test('the padding is derived by a division that truncates', () => {
    expect(problemOf('--conv ic1oc1iw8ow4kw1sw2').parameters).toMatchObject({ padding: [0], paddingEnd: [-1] });
    expect(problemOf('--conv ic1oc1iw5ow5kw3dw1').parameters).toMatchObject({ padding: [2], dilations: [2] });
  });

  test('g1 adds a group axis, a depth makes a cube, --mb overrides, and FWD_I has no bias', () => {
    const { tensors } = problemOf('--conv --mb=5 --dir=FWD_I g1mb9ic2oc4id4kd3');
    expect([tensors.src.shape, tensors.weights.shape]).toEqual([
      [5, 2, 4, 4, 4],
      [1, 4, 2, 3, 3, 3],
    ]);
    expect(tensors).not.toHaveProperty('bias');
  });

  test('operations leave out the padding', () => {
    // Of three outputs' nine taps, two fall in the padding.
    expect(problemOf('--conv g2mb1ic4oc6iw3kw3pw1').operations).toBe(2 * 6 * 2 * 7);
  });

  test('the canonical form reads back as the same problem', () => {
    const range = (min, max) => fc.integer({ min, max });
    const axis = fc.tuple(range(7, 9), range(1, 3), range(1, 3), range(0, 2), fc.constantFrom('o', 'p'), range(1, 3));
    const roundTrip = fc.property(fc.array(axis, { minLength: 1, maxLength: 3 }), (axes) => {
      const keys = axes.map(([i, k, s, d, given, value], index) => {
        const x = 'dhw'.at(index - axes.length);
        return `i${x}${i}k${x}${k}s${x}${s}d${x}${d}${given}${x}${value}`;
      });
      const { descriptor, tensors, parameters } = problemOf(`--conv ic1oc1${keys.join('_')}`);
      expect(problemOf(`--conv ${descriptor}`)).toMatchObject({ descriptor, tensors, parameters });
    });
    fc.assert(roundTrip, { seed: 1 });
  });
});

describe('matmul descriptors', () => {
  test('batch axes broadcast, the bias follows its mask, and strides replace the tag', () => {
    expect(problemOf('--matmul --bia_dt=f32 --bia_mask=8 --strides=::100x50x10x1 2x1x4x5:1x3x5x6nfc')).toMatchObject({
      name: 'fc',
      operations: 2 * 2 * 3 * 4 * 6 * 5,
      tensors: { bias: { shape: [1, 1, 1, 6] }, dst: { shape: [2, 3, 4, 6], strides: [100, 50, 10, 1] } },
    });
  });

  test('post-ops get their defaults and their shapes', () => {
    const chain = 'sum+CLIP:-1:1e+2+relu_dst+mul:f32:per_oc+add:f32:5:acb+prelu:per_oc';
    expect(problemOf(`--matmul --attr-post-ops=${chain} 2x3x4:2x4x5`).attributes.postOps).toMatchObject([
      { kind: 'sum', scale: 1 },
      { kind: 'eltwise', algorithm: 'clip', alpha: -1, beta: 100 },
      { kind: 'eltwise', algorithm: 'relu', alpha: 0, beta: 0 },
      { kind: 'binary', algorithm: 'mul', src1: { shape: [1, 3, 1], tag: 'any' } },
      { kind: 'binary', algorithm: 'add', src1: { shape: [2, 1, 5], tag: 'acb' } },
      { kind: 'prelu', weights: { shape: [1, 1, 5] } },
    ]);
  });
});

test('a tag that ends in a block of axis e is no exponent', () => {
  const { postOps } = problemOf('--eltwise --attr-post-ops=add:f32:31:abcdE8e+relu 1x1x1x1x8').attributes;
  expect(postOps).toMatchObject([{ src1: { tag: 'abcdE8e' } }, { algorithm: 'relu' }]);
});

describe('the other drivers', () => {
  const shapesOf = ({ tensors }) => Object.entries(tensors).map(([name, { shape }]) => `${name} ${shape.join('x')}`);

  test.each([
    ['--deconv ic4oc6iw5kw3sw2pw1', 'deconvolution', 'src 2x4x5, weights 6x4x3, bias 6, dst 2x6x9'],
    [
      '--ip --dir=BWD_WB ic3ih2oc5',
      'innerProductBackwardWeights',
      'src 2x3x2x2, diffWeights 5x3x2x2, diffBias 5, diffDst 2x5',
    ],
    ['--pool --dir=BWD_D ic3iw8kw2sw2', 'poolingBackward', 'diffSrc 2x3x8, diffDst 2x3x4'],
    ['--binary 2x3x4:1x3', 'binary', 'src0 2x3x4, src1 1x3x1, dst 2x3x4'],
    ['--eltwise --dir=BWD_D --alg=exp_dst --mb=7 2x3', 'eltwiseBackward', 'dst 7x3, diffDst 7x3, diffSrc 7x3'],
    ['--lnorm --flags=CM 2x3', 'layerNorm', 'src 2x3, scale 3, variance 2, dst 2x3'],
    ['--gnorm --dir=FWD_I g2ic4', 'groupNorm', 'src 2x4, dst 2x4'],
    ['--concat --axis=0 1x3:2x3', 'concat', 'src0 1x3, src1 2x3, dst 3x3'],
    ['--sum --sdt=f32:s8:u8 5', 'sum', 'src0 5, src1 5, src2 5, dst 5'],
  ])('%s', (line, operation, shapes) => {
    const problem = problemOf(line);
    expect([problem.operation, shapesOf(problem).join(', ')]).toEqual([operation, shapes]);
  });

  test('a descriptor may hold real numbers', () => {
    expect(problemOf('--lrn ic3ih2_alpha1e-3_k14.2_nfirst')).toMatchObject({
      descriptor: 'ic3ih2alpha0.001k14.2nfirst',
      parameters: { localSize: 5, alpha: 0.001, beta: 0.75, k: 14.2 },
    });
  });

  test('per_oc follows the channels of each tensor', () => {
    const scalesOf = (line) => problemOf(line.replace(' ', ' --attr-scales=src:common:2+wei:per_oc:bf16 '));
    expect(scalesOf('--conv g2ic2oc2iw1kw1')).toMatchObject({
      attributes: { scales: { src: { mask: 0, dtype: 'f32' }, weights: { mask: 3, dtype: 'bf16' } } },
      constants: { srcScales: 2 },
    });
    const masks = ['--conv ic2oc2iw1kw1', '--ip ic1oc1', '--matmul 1x1x1:1x1x1'].map(scalesOf);
    expect(masks.map(({ attributes }) => attributes.scales.weights.mask)).toEqual([1, 1, 4]);
  });
});

test.each([
  ['1x1:1x1', 'driver: expected one before this: --binary, --bnorm'],
  ['--gemm', 'expected --NAME=VALUE, --reset or a driver'],
  ['--conv --constructor=1', 'has no option "constructor"'],
  ['--conv --dt=f33', 'data type: expected one of'],
  ['--conv --dt=f32:f32', 'expected one value or SRC:WEI:DST'],
  ['--conv --mb=-1', 'expected an integer of at least 0'],
  ['--conv --stag=a;b', 'tag: expected one like'],
  ['--conv --match=[', 'is not a regular expression'],
  ['--conv --attr-post-ops=relu:x', 'alpha: expected a number'],
  ['--conv --attr-post-ops=relu:1:2:3:4', 'expected relu[:ALPHA[:BETA[:SCALE]]]'],
  ['--conv --attr-post-ops=relu+', 'post-op: expected one of'],
  ['--conv --attr-post-ops=add', 'expected add:DT[:MASK[:TAG[:STRIDES]]]'],
  ['--conv --perf-template=%speed%', '"%speed%" is not a field'],
  ['--conv --perf-template=%time', 'lacks its closing %'],
  ['--conv ic1iw3kw1', 'oc: expected a value of at least 1, got none'],
  ['--conv ic1oc1iw3kw1q2', 'key: expected one of'],
  ['--conv ic1oc1iw3.5kw1', 'iw: expected an integer'],
  ['--conv ic1oc1iw3kw1sw0', 'sw: expected a value of at least 1'],
  ['--conv g2ic3oc2iw3kw1', 'ic: expected a multiple of the 2 groups'],
  ['--conv ic1oc1iw3kw5', 'the kernel is larger than the padded input'],
  ['--conv ic1oc1id3kd1ih3kh1', 'expected both a height and a width'],
  ['--conv ic1oc1', 'expected an input and a kernel size'],
  ['--conv --attr-post-ops=dw:3x3', 'expected a window like k3s1p1'],
  ['--conv --attr-scales=bias:common:1', 'argument: expected one of'],
  ['--conv --attr-scales=src:common', 'scale: expected a number'],
  ['--conv --attr-scales=wei:per_oc:0.5', 'data type: expected one of'],
  ['--conv --attr-zero-points=src:common:0.5', 'zero point: expected an integer'],
  ['--conv --attr-fpmath=fast', 'mode: expected one of'],
  ['--matmul --attr-dropout=2', 'probability: expected 0 to 1'],
  ['--lnorm --flags=R', 'expected some of the letters GCHM'],
  ['--bnorm ic3eps', 'eps: expected a number'],
  ['--gnorm ic4', 'g: expected a value of at least 1'],
  ['--resampling ic3ih4', 'oh: expected a value of at least 1'],
  ['--eltwise 2x3:2x3', 'expected one shape'],
  ['--matmul 2x3', 'expected [BATCHx]MxK:[BATCHx]KxN'],
  ['--matmul 2x3:3x', 'expected sizes like 10x30'],
  ['--matmul 99999999x99999999:1x1', 'over the limit'],
  ['--matmul --repeats-per-prb=9999999 --stag=ab,ba 1x1:1x1', 'make more than 10000000 cases'],
])('%s is refused, with the token and the cause', (line, cause) => {
  const args = line.split(' ');
  expect(() => parseCases(args)).toThrow(`command line: "${args.at(-1)}": `);
  expect(() => parseCases(args)).toThrow(cause);
});
