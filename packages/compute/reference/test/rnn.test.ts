import { describe, expect, it } from 'vitest';
import { evaluate, type RnnBackwardOptions, randomValues, rnn, rnnBackward, type Tensor } from '../src/index.js';
import { rnnAlgorithms } from '../src/rnn-cell.js';

const scalar = (shape: number[], ...data: number[]) => ({ shape, data });
const logistic = (x: number) => 1 / (1 + Math.exp(-x));

describe('rnn', () => {
  it('goes from right to left', () => {
    const { dstLayer, dstIter } = rnn({
      algorithm: 'vanilla_rnn',
      activation: 'relu',
      direction: 'right2left',
      srcLayer: scalar([3, 1, 1], 1, 2, 3),
      weightsLayer: scalar([1, 1, 1, 1, 1], 1),
      weightsIter: scalar([1, 1, 1, 1, 1], 10),
    });
    expect([...evaluate(dstLayer).data, dstIter.at(0).value]).toEqual([321, 32, 3, 321]);
  });

  const [x, h, c] = [0.5, -0.25, 0.75];
  const gates = (count: number) => ({
    srcLayer: scalar([1, 1, 1], x),
    srcIter: scalar([1, 1, 1, 1], h),
    weightsLayer: scalar([1, 1, 1, count, 1], ...[1, 2, 3, 4].slice(0, count)),
    weightsIter: scalar([1, 1, 1, count, 1], ...[5, 6, 7, 9].slice(0, count)),
  });

  it('has the gates of an LSTM in the order input, forget, candidate, output', () => {
    const memory = logistic(2 * x + 6 * h) * c + logistic(x + 5 * h) * Math.tanh(3 * x + 7 * h);
    const { dstLayer } = rnn({ algorithm: 'vanilla_lstm', ...gates(4), srcIterC: scalar([1, 1, 1, 1], c) });
    expect(dstLayer.at(0).value).toBeCloseTo(logistic(4 * x + 9 * h) * Math.tanh(memory), 14);
  });

  it('has the gates of a GRU in the order update, reset, candidate', () => {
    const [kept, reset] = [0.75 * logistic(x + 5 * h), logistic(2 * x + 6 * h)];
    const [bias, attention] = [scalar([1, 1, 4, 1], 0, 0, 0, 2), scalar([1, 1, 1], 0.25)];
    const { dstLayer } = rnn({ algorithm: 'lbr_augru', ...gates(3), bias, attention });
    expect(dstLayer.at(0).value).toBeCloseTo(kept * h + (1 - kept) * Math.tanh(3 * x + reset * (7 * h + 2)), 14);
  });
});

describe('rnnBackward', () => {
  const directions = ['bidirectional_concat', 'bidirectional_sum'] as const;
  it.each(rnnAlgorithms.flatMap((algorithm) => directions.map((direction) => ({ algorithm, direction }))))(
    'agrees with finite differences for $algorithm, $direction',
    ({ algorithm, direction }) => {
      const isLstm = algorithm === 'vanilla_lstm';
      const [gates, channels] = isLstm ? [4, 3] : [algorithm === 'vanilla_rnn' ? 1 : 3, 2];
      const shapes = {
        srcLayer: [3, 2, 2],
        srcIter: [2, 2, 2, 2],
        weightsLayer: [2, 2, 2, gates, channels],
        weightsIter: [2, 2, 2, gates, channels],
        bias: [2, 2, gates + Number(algorithm.startsWith('lbr')), channels],
        ...(isLstm && { srcIterC: [2, 2, 2, 3], weightsPeephole: [2, 2, 3, 3], weightsProjection: [2, 2, 3, 2] }),
        ...(algorithm.endsWith('augru') && { attention: [3, 2, 1] }),
      };
      const random = (shape: readonly number[], seed: number) => randomValues(shape, 'f64', { seed, min: -1, max: 1 });
      const sources = Object.fromEntries(
        Object.entries(shapes).map(([name, shape], seed) => [name, random(shape, seed)]),
      );
      const options = { algorithm, direction, ...sources } as RnnBackwardOptions;
      const results = () => Object.values(rnn(options));
      const diffs = results().map(({ shape }, at) => random(shape, 100 + at));
      const dot = ({ data }: Tensor<Float64Array>, at: number) =>
        data.reduce((sum, value, index) => sum + value * diffs[at].data[index], 0);
      const loss = () => results().reduce((sum, result, at) => sum + dot(evaluate(result), at), 0);
      const gradients = rnnBackward({
        ...options,
        diffDstLayer: diffs[0],
        diffDstIter: diffs[1],
        diffDstIterC: diffs[2],
      });

      const step = 1e-5;
      for (const [name, { data }] of Object.entries(sources)) {
        const gradient = gradients[`diff${name[0].toUpperCase()}${name.slice(1)}` as keyof typeof gradients];
        data.forEach((value, index) => {
          const [above, below] = [step, -step].map((change) => {
            data[index] = value + change;
            return loss();
          });
          data[index] = value;
          expect(gradient.at(index).value, name).toBeCloseTo((above - below) / (2 * step), 7);
        });
      }
    },
  );
});
