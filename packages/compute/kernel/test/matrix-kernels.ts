// Small products on each kind of matrix unit, and their references.
import type { FactorType, MatrixUnit } from '@tsdnn/core';
import {
  CopyBuilder,
  fragmentOf,
  KernelBuilder,
  type LocalTile,
  MATRIX_ELEMENT_BYTES,
  MatrixBuilder,
  registersOf,
  SWIZZLE_ALIGNMENT,
  tileIndex,
  type Value,
} from '../src/index.js';
import { bitsOfFloat, narrowToHalf } from '../src/interpreter/floats.js';

const STORAGE = { f16: 'u16', bf16: 'u16', tf32: 'f32', s8: 's8', u8: 'u8' } as const;

/** Numbers that every type holds, and whose sums are exact. Bytes take their whole range. */
export function factorData(type: FactorType, length: number, seed: number) {
  const values = Array.from({ length }, (_, at) => {
    const byte = Math.imul(at * at + seed * at + seed, 0x9e3779b1) >>> 24;
    return type === 'u8' ? byte : type === 's8' ? byte - 128 : (byte - 128) / 16;
  });
  const encode = {
    f16: (value: number) => narrowToHalf(bitsOfFloat(value)),
    bf16: (value: number) => bitsOfFloat(value) >>> 16,
  };
  if (type === 'f16' || type === 'bf16') return { values, stored: Uint16Array.from(values, encode[type]) };
  return { values, stored: type === 'tf32' ? Float32Array.from(values) : Uint8Array.from(values) };
}

/** Both factors have their terms in rows. */
export function productOf(left: readonly number[], right: readonly number[], terms: number) {
  const [rows, columns] = [left.length / terms, right.length / terms];
  return Array.from({ length: rows * columns }, (_, at) => {
    let sum = 0;
    for (let term = 0; term < terms; term++)
      sum += left[Math.floor(at / columns) * terms + term] * right[(at % columns) * terms + term];
    return sum;
  });
}

export interface ProductCase {
  readonly unit: MatrixUnit;
  readonly types: readonly FactorType[];
  readonly columns: number;
  readonly terms: number;
  readonly runsAlongSum: boolean;
  readonly lineBytes: number;
  readonly leftInRegisters?: boolean;
}

/** One unit stages its factors element by element, multiplies them, and stores the sums by way of local memory. */
export function stagedProduct({ unit, types, columns, terms, runsAlongSum, lineBytes, leftInRegisters }: ProductCase) {
  const k = new KernelBuilder('product', [unit.threads, 1, 1]);
  const matrices = new MatrixBuilder(k, unit);
  const isSwizzled = unit.layout === 'quads';
  const forEach = (count: number, visit: (at: Value) => void) => k.loop(k.thread(0), count, unit.threads, visit);
  const [left, right] = [unit.rows, columns].map((side, at): LocalTile => {
    const element = types[at];
    const source = k.buffer(STORAGE[element], 'read');
    const [height, width] = runsAlongSum ? [side, terms] : [terms, side];
    const widthBytes = width * MATRIX_ELEMENT_BYTES[element];
    const own = isSwizzled ? Math.min(lineBytes, widthBytes) : widthBytes;
    const buffer = k.local(STORAGE[element], side * terms, SWIZZLE_ALIGNMENT);
    const tile = {
      buffer,
      start: 0,
      element,
      runsAlongSum,
      lineBytes: own,
      isSwizzled,
      panelBytes: isSwizzled ? height * own : undefined,
    };
    forEach(side * terms, (index) => {
      const [line, term] = [k.div(index, terms), k.rem(index, terms)];
      k.store(
        buffer,
        runsAlongSum ? tileIndex(k, tile, line, term) : tileIndex(k, tile, term, line),
        k.load(source, index),
      );
    });
    return tile;
  });
  if (unit.isAsynchronous) new CopyBuilder(k).publish();
  k.barrier();
  const sums = matrices.sums(columns);
  for (let term = 0; term < terms; term += unit.terms) {
    const [a, b] = [left, right].map((tile, at) => {
      const part = { tile, side: 0, term };
      if (unit.isAsynchronous && (at === 1 || !leftInRegisters)) return part;
      const fragment = at === 0 ? matrices.left(types[0]) : matrices.right(types[1], columns);
      matrices.load(fragment, part);
      return fragment;
    });
    matrices.batch(() => matrices.multiply(sums, a, b));
  }
  matrices.await();
  const element = sums.type as 'f32' | 's32';
  const [target, buffer] = [k.buffer(element, 'write'), k.local(element, unit.rows * columns)];
  matrices.store(
    sums,
    { buffer, start: 0, element, runsAlongSum: true, lineBytes: 4 * columns, isSwizzled: false },
    0,
    0,
  );
  k.barrier();
  forEach(unit.rows * columns, (index) => k.store(target, index, k.load(buffer, index)));
  return k.finish();
}

export const PIPELINE = { rows: 64, columns: 32, depth: 64, stages: 2 };

export type Omission = 'full' | 'empty' | 'products' | 'release' | 'announcement';

/**
 * A subgroup loads boxes of `f16` factors of any size into a ring of stages, and a unit multiplies them. `omitted`
 * names a step to leave out.
 */
export function pipelinedProduct(unit: MatrixUnit, omitted?: Omission) {
  const { rows, columns, depth, stages } = PIPELINE;
  const k = new KernelBuilder('pipeline', [unit.threads + 32, 1, 1]);
  const [matrices, copies] = [new MatrixBuilder(k, unit), new CopyBuilder(k)];
  const [height, terms] = [k.scalar(1, rows), k.scalar(8, 4096)];
  const sides = [rows, columns];
  const maps = [height, columns].map((side, at) =>
    copies.tensorMap(k.buffer('u16', 'read'), {
      offset: 0,
      sizes: [terms, side],
      strides: [terms],
      box: [depth, sides[at]],
    }),
  );
  const target = k.buffer('f32', 'write');
  const rings = sides.map((side) => k.local('u16', stages * side * depth, SWIZZLE_ALIGNMENT));
  const [full, empty] = [0, 1].map(() => copies.barriers(Array(stages).fill(1)));
  const steps = k.div(k.add(terms, depth - 1), depth);
  const stageOf = (step: Value) => [k.rem(step, stages), k.rem(k.div(step, stages), 2)];
  k.barrier();
  const produce = (step: Value) => {
    const [stage, parity] = stageOf(step);
    if (omitted !== 'empty') copies.awaitPhase(k.address(empty, stage), k.xor(parity, 1));
    copies.arrive(k.address(full, stage), omitted === 'announcement' ? 0 : 2 * (rows + columns) * depth);
    for (const [at, ring] of rings.entries()) {
      copies.loadBox(maps[at], k.address(ring, k.mul(stage, sides[at] * depth)), k.address(full, stage), [
        k.mul(step, depth),
        0,
      ]);
    }
  };
  const consume = () => {
    const sums = matrices.sums(columns);
    k.loop(0, steps, 1, (step) => {
      const [stage, parity] = stageOf(step);
      if (omitted !== 'full') copies.awaitPhase(k.address(full, stage), parity);
      const [left, right] = rings.map(
        (buffer, at): LocalTile => ({
          buffer,
          start: k.mul(stage, sides[at] * depth),
          element: 'f16',
          runsAlongSum: true,
          lineBytes: 2 * depth,
          isSwizzled: true,
        }),
      );
      matrices.batch(() => {
        for (let term = 0; term < depth; term += unit.terms)
          matrices.multiply(sums, { tile: left, side: 0, term }, { tile: right, side: 0, term });
      });
      if (omitted !== 'products') matrices.await();
      if (omitted !== 'release') k.if(k.eq(k.thread(0), 0), () => copies.arrive(k.address(empty, stage)));
    });
    for (let register = 0; register < registersOf(fragmentOf(sums)); register++) {
      const [row, column] = matrices.placeOf(sums, register);
      k.store(target, k.add(k.mul(row, columns), column), matrices.read(sums, register), { mask: k.lt(row, height) });
    }
  };
  k.if(k.lt(copies.subgroup(), unit.threads / 32), consume, () =>
    k.if(copies.isLeader(), () => k.loop(0, steps, 1, produce)),
  );
  return k.finish();
}
