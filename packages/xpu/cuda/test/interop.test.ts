// A primitive computes in the context and memory of other CUDA code, ordered by that code's events.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Memory } from '@tsdnn/core';
import { describeMatmul } from '@tsdnn/primitives';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { openCudaEngine } from '../src/index.js';

/** What interop/native/foreign.cc exports. */
interface Foreign {
  open(bytes: ArrayBuffer): [context: bigint, stream: bigint, pointer: bigint];
  write(): bigint;
  readAfter(event: bigint): ArrayBuffer;
  close(): void;
}

const BUILDER = fileURLToPath(new URL('../../native/bin/build-addon.mjs', import.meta.url));

/** The foreign allocation holds three square matrices: two factors and their product. */
const SIDE = 16;
const AREA = SIDE * SIDE;
const MATRIX_BYTES = 4 * AREA;
const VALUES = Float32Array.from({ length: 3 * AREA }, (_, at) => Math.sin(at));

function product(at: number): number {
  const [row, column] = [Math.floor(at / SIDE), at % SIDE];
  let sum = 0;
  for (let term = 0; term < SIDE; term++) sum += VALUES[row * SIDE + term] * VALUES[AREA + term * SIDE + column];
  return sum;
}

describe.runIf(process.env.TSDNN_TEST_ENGINES?.includes('cuda'))('with other CUDA code', () => {
  let folder: string;
  let foreign: Foreign;

  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'tsdnn-interop-'));
    execFileSync(process.execPath, [BUILDER, 'foreign', folder], { cwd: new URL('interop', import.meta.url) });
    foreign = createRequire(import.meta.url)(join(folder, 'foreign.node'));
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  function open() {
    const [context, stream, pointer] = foreign.open(VALUES.buffer);
    onTestFinished(() => foreign.close());
    return { context, stream, pointer };
  }

  it.each(['our stream', 'its stream'])('a matmul runs on %s, between its write and its read', async (owner) => {
    const { context, pointer, stream: native } = open();
    await using engine = await openCudaEngine({ native: { context } });
    expect(engine.native).toEqual({ context });
    const stream = engine.createStream(owner === 'its stream' ? { native } : {});
    expect(stream.getHandle() === native).toBe(owner === 'its stream');
    const matrix = { shape: [SIDE, SIDE] };
    const [src, weights, dst] = [0, 1, 2].map((at) =>
      Memory.adopt(engine.borrow({ pointer: pointer + BigInt(at * MATRIX_BYTES) }, MATRIX_BYTES), matrix),
    );
    expect(dst.storage.kind).toBe('device');
    const matmul = await describeMatmul(engine, { src: matrix, weights: matrix, dst: matrix }).compile();

    const written = stream.importEvent(foreign.write());
    const done = matmul.execute({ src, weights, dst }, { stream, waitFor: [written] });
    using exported = await stream.exportEvent([done]);
    await setTimeout(20);
    expect(done.ended).toBe(false);
    const result = new Float32Array(foreign.readAfter(exported.handle), 2 * MATRIX_BYTES);
    expect([...result]).toEqual(Array.from(result, (_, at) => expect.closeTo(product(at), 4)));
  });

  it('refuses handles that CUDA shows to be wrong', async () => {
    const { stream, pointer } = open();
    await using engine = await openCudaEngine();
    expect(() => engine.createStream({ native: stream })).toThrow("expected a CUstream of the engine's context");
    expect(() => engine.borrow({ pointer }, VALUES.byteLength + 1)).toThrow('expected room for');
    expect(() => engine.borrow({ pointer: 4096n }, 4)).toThrow('expected memory that CUDA has allocated');
    expect(() => engine.borrow({ buffer: pointer }, 4)).toThrow('expected a pointer');
    await expect(openCudaEngine({ native: { context: 4096n } })).rejects.toMatchObject({ argument: 'native.context' });
  });
});
