// Every lane-wise operation on every engine, and in the constant folder.
import type { Engine } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { KernelBuilder, type ScalarType } from '../src/index.js';
import {
  type Datum,
  edgeValues,
  exactFma,
  narrow,
  type OperationCase,
  operandRows,
  operationCases,
} from './operation-cases.js';
import { describeOnEngines, poisoned, runKernel, vectorLanes } from './run-kernel.js';

const ELEMENTS = { bool: 's32', index: 's64', s32: 's32', s64: 's64', f32: 'f32' } as const;
const ARRAYS = { s32: Int32Array, s64: BigInt64Array, f32: Float32Array };

/** What OpenCL and WGSL allow `div` and `sqrt`. */
const OPENCL_ULPS = 3;

const formsVectors = (type: ScalarType) => type !== 'index' && type !== 's64';

function toArray(type: ScalarType, data: Datum[]) {
  return ARRAYS[ELEMENTS[type]].from(ELEMENTS[type] === 's64' ? data : data.map(Number));
}

function resultType({ inputs, build }: OperationCase): ScalarType {
  const k = new KernelBuilder('probe');
  return build(k, ...inputs.map((type) => k.read(k.variable(k.constant(type, 1))))).type;
}

async function evaluate(engine: Engine, operation: OperationCase, rows: Datum[][], lanes: number): Promise<Datum[]> {
  const { inputs, bound = 2 ** 50 } = operation;
  const groups = Math.ceil(rows.length / lanes);
  const k = new KernelBuilder('select');
  const position = k.mul(k.group(0, groups), lanes);
  const operands = inputs.map((type) => {
    const loaded = k.load(k.buffer(ELEMENTS[type], 'read'), position, { lanes });
    return k.convert(type === 'index' ? k.max(k.min(loaded, bound), -bound) : loaded, type);
  });
  const result = operation.build(k, ...operands);
  k.store(k.buffer(ELEMENTS[result.type], 'write'), position, k.convert(result, ELEMENTS[result.type]));
  const kernel = k.finish();
  if (operation.indexBits) expect(kernel.indexBits).toBe(operation.indexBits);

  const padded = Array.from({ length: groups * lanes }, (_, at) => rows[at % rows.length]);
  const columns = inputs.map((type, at) =>
    toArray(
      type,
      padded.map((row) => row[at]),
    ),
  );
  const output = poisoned(new ARRAYS[ELEMENTS[result.type]](padded.length));
  await runKernel(engine, kernel, [...columns, output], { groups: [groups] });
  return Array.from(output, (value) => narrow(value, result.type));
}

function mismatches(operation: OperationCase, rows: Datum[][], results: (Datum | undefined)[], ulps = 0) {
  const type = resultType(operation);
  return rows.flatMap((row, at) => {
    const [exact, actual] = [operation.expected(...row), results[at]];
    if (exact === undefined || actual === undefined) return [];
    const expected = narrow(exact, type);
    const tolerance = ulps * Math.max(Math.abs(Number(expected)) * 2 ** -23, 2 ** -149);
    const isNear = Number.isFinite(tolerance) && actual !== expected && Math.abs(Number(actual - expected)) < tolerance;
    return Object.is(actual, expected) || isNear ? [] : [{ row, expected, actual }];
  });
}

/** Without relaxed SIMD, WebAssembly has no instruction that rounds a multiply-add once. */
function asDefinedOn({ capabilities }: Engine, operation: OperationCase): OperationCase {
  if (capabilities.codeFormat === 'wgsl') return asDefinedInWgsl(operation);
  const isUnfused = capabilities.codeFormat === 'wasm' && !capabilities.features.includes('relaxed-simd');
  if (!isUnfused || operation.name !== 'fma f32') return operation;
  return { ...operation, expected: (a, b, c) => Math.fround(a * b) + c };
}

const isSubnormal = (value: unknown) => typeof value === 'number' && value !== 0 && Math.abs(value) < 2 ** -126;

/** WGSL may flush subnormals, and fuse a multiply-add or not. */
function asDefinedInWgsl(operation: OperationCase): OperationCase {
  const isMultiplyAdd = /^(fma|mul then add)/.test(operation.name);
  const expected = (...row) => {
    const [a, b, c] = row;
    const exact = operation.expected(...row);
    if ([...row, exact].some(isSubnormal)) return undefined;
    if (!isMultiplyAdd) return exact;
    const [fused, unfused] = [exactFma(a, b, c), Math.fround(a * b) + c].map(Math.fround);
    return Object.is(fused, unfused) && !isSubnormal(a * b) ? exact : undefined;
  };
  return { ...operation, expected };
}

describeOnEngines((engine) => {
  for (const operation of operationCases) {
    it(operation.name, async () => {
      const rows = operandRows(operation);
      const isLoose =
        ['opencl-c', 'wgsl'].includes(engine().capabilities.codeFormat) && /^(div|sqrt) f32$/.test(operation.name);
      const hasVectors = [...operation.inputs, resultType(operation)].every(formsVectors);
      for (const lanes of [1, ...(hasVectors ? vectorLanes(engine()) : [])]) {
        const results = await evaluate(engine(), operation, rows, lanes);
        const wrong = mismatches(asDefinedOn(engine(), operation), rows, results, isLoose ? OPENCL_ULPS : 0);
        expect(wrong.slice(0, 3), `${lanes} lanes`).toEqual([]);
      }
    });
  }

  it.each(['f32', 's32', 's64', 'index'] as const)('has exact %s constants', async (type) => {
    const awkward = type === 'f32' ? [0.1, 1 / 3, 1e21, 16_777_217, 1.0000001e-7].map(Math.fround) : [];
    const values = [...edgeValues(type), ...awkward].filter(
      (value) => type === 'f32' || BigInt(Number(value)) === value,
    );
    for (const lanes of [1, ...(formsVectors(type) ? vectorLanes(engine()) : [])]) {
      const k = new KernelBuilder('constants');
      const buffer = k.buffer(ELEMENTS[type], 'write');
      for (const [at, value] of values.entries()) {
        const held = k.read(k.variable(k.constant(type, Number(value), lanes)));
        k.store(buffer, at * lanes, k.convert(held, ELEMENTS[type]));
      }
      const output = poisoned(new ARRAYS[ELEMENTS[type]](values.length * lanes));
      await runKernel(engine(), k.finish(), [output]);
      expect([...output]).toEqual([
        ...toArray(
          type,
          values.flatMap((value) => Array(lanes).fill(value)),
        ),
      ]);
    }
  });
});

describe('constant folding', () => {
  for (const operation of operationCases) {
    it(operation.name, () => {
      const rows = operandRows(operation).filter((row) =>
        row.every((value) => typeof value === 'number' || BigInt(Number(value)) === value),
      );
      const k = new KernelBuilder('folded');
      const results = rows.map((row) => {
        const { type, constant } = operation.build(
          k,
          ...row.map((value, at) => k.constant(operation.inputs[at], Number(value))),
        );
        return constant === undefined ? undefined : narrow(constant, type);
      });
      expect(mismatches(operation, rows, results).slice(0, 3)).toEqual([]);
    });
  }
});
