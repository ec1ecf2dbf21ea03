// Each layer records its forward primitive, and those that give its gradients. Pictures have their channels last.
import {
  describeBatchNorm,
  describeBatchNormBackward,
  describeConvolution,
  describeConvolutionBackwardData,
  describeConvolutionBackwardWeights,
  describeInnerProduct,
  describeInnerProductBackwardData,
  describeInnerProductBackwardWeights,
  describePooling,
  describePoolingBackward,
  describeSoftmax,
  describeSoftmaxBackward,
} from 'tsdnn';
import type { Tape, Variable } from './tape.js';

/** Weights that keep the variance of what passes through them. */
function randomWeights(tape: Tape, shape: readonly number[], tag: string, random: () => number): Variable {
  const bound = Math.sqrt(3 / shape.slice(1).reduce((count, size) => count * size));
  return tape.parameter({ shape, tag }, () => bound * random());
}

/** 3x3, without a bias, which the normalisation after it would cancel. */
export function convolution(tape: Tape, x: Variable, channels: number, random: () => number): Variable {
  const { engine } = tape;
  const src = x.value.descriptor;
  const w = randomWeights(tape, [channels, src.shape[1], 3, 3], 'hwio', random);
  const [weights, padding] = [w.value.descriptor, [1, 1]];
  const y = tape.forward(describeConvolution(engine, { src, weights, padding, dst: { tag: 'nhwc' } }), {
    src: x.value,
    weights: w.value,
  });
  const diffDst = y.gradient;
  tape.backward(describeConvolutionBackwardWeights(engine, { src, diffWeights: weights, padding }), {
    src: x.value,
    diffDst,
    diffWeights: w.gradient,
  });
  tape.backward(describeConvolutionBackwardData(engine, { diffSrc: src, weights, padding }), {
    diffDst,
    weights: w.value,
    diffSrc: x.gradient,
  });
  return y;
}

export function batchNormRelu(tape: Tape, x: Variable): Variable {
  const { engine } = tape;
  const common = { src: x.value.descriptor, scale: {}, relu: true };
  const forward = describeBatchNorm(engine, { ...common, shift: {}, training: true });
  const { descriptors } = forward;
  const [scale, shift] = [tape.parameter(descriptors.scale, () => 1), tape.parameter(descriptors.shift, () => 0)];
  const shared = {
    src: x.value,
    scale: scale.value,
    mean: tape.memory(descriptors.mean),
    variance: tape.memory(descriptors.variance),
    workspace: tape.memory(descriptors.workspace),
  };
  const y = tape.forward(forward, { ...shared, shift: shift.value });
  tape.backward(describeBatchNormBackward(engine, { ...common, diffScale: {}, diffShift: {} }), {
    ...shared,
    diffDst: y.gradient,
    diffSrc: x.gradient,
    diffScale: scale.gradient,
    diffShift: shift.gradient,
  });
  return y;
}

export function maxPooling(tape: Tape, x: Variable, size: number): Variable {
  const { engine } = tape;
  const src = x.value.descriptor;
  const window = { algorithm: 'max', kernel: [size, size], strides: [size, size] } as const;
  const forward = describePooling(engine, { ...window, src, training: true });
  const workspace = tape.memory(forward.descriptors.workspace);
  const y = tape.forward(forward, { src: x.value, workspace });
  tape.backward(describePoolingBackward(engine, { ...window, diffSrc: src }), {
    workspace,
    diffDst: y.gradient,
    diffSrc: x.gradient,
  });
  return y;
}

export function innerProduct(tape: Tape, x: Variable, outputs: number, random: () => number): Variable {
  const { engine } = tape;
  const src = x.value.descriptor;
  const w = randomWeights(tape, src.shape.with(0, outputs), 'ohwi', random);
  const b = tape.parameter({ shape: [outputs] }, () => 0);
  const [weights, bias] = [w.value.descriptor, b.value.descriptor];
  const y = tape.forward(describeInnerProduct(engine, { src, weights, bias }), {
    src: x.value,
    weights: w.value,
    bias: b.value,
  });
  tape.backward(describeInnerProductBackwardWeights(engine, { src, diffWeights: weights, diffBias: bias }), {
    src: x.value,
    diffDst: y.gradient,
    diffWeights: w.gradient,
    diffBias: b.gradient,
  });
  tape.backward(describeInnerProductBackwardData(engine, { diffSrc: src, weights }), {
    diffDst: y.gradient,
    weights: w.value,
    diffSrc: x.gradient,
  });
  return y;
}

export function logSoftmax(tape: Tape, x: Variable): Variable {
  const { engine } = tape;
  const { descriptor } = x.value;
  const y = tape.forward(describeSoftmax(engine, { algorithm: 'log', src: descriptor }), { src: x.value });
  tape.backward(describeSoftmaxBackward(engine, { algorithm: 'log', dst: descriptor }), {
    dst: y.value,
    diffDst: y.gradient,
    diffSrc: x.gradient,
  });
  return y;
}
