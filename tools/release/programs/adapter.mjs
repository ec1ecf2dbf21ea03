// Uses core and one adapter.
import { Memory } from '@tsdnn/core';
import { engine } from './open-adapter.mjs';

const { storage } = Memory.create(engine, { shape: [3] }, Float32Array.of(1, 2, 3));
console.log(new Float32Array(await engine.stream.read({ storage, offset: 4 }, 8)).join());
engine.dispose();
