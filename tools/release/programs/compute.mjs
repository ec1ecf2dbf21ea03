// Uses the compute packages on one adapter.
import { describeMatmul } from '@tsdnn/primitives';
import { engine } from './open-adapter.mjs';

const shape = [2, 2];
const matmul = await describeMatmul(engine, { src: { shape }, weights: { shape } }).compile();
const src = { shape, data: Float32Array.of(1, 2, 3, 4) };
const weights = { shape, data: Float32Array.of(5, 6, 7, 8) };
console.log((await matmul.run({ src, weights })).data.join());
engine.dispose();
