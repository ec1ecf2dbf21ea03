// Checks a graph in two steps: each op by itself against its reference, and then the fused partitions against those.
import type { DataType, Engine } from '@tsdnn/core';
import { LogicalGraph, type LogicalOp } from '@tsdnn/graph';
import { exactly, formatOf, relativeL2, storedAs, type Tensor } from '@tsdnn/reference';
import {
  chooseSample,
  compareOutput,
  fault,
  joinVerdicts,
  OPERATIONS_PER_ELEMENT,
  type Verdict,
} from '../run/check.js';
import { type Contents, poisonOf } from '../run/layout.js';
import { ELEMENTWISE_REFERENCES } from './elementwise-references.js';
import { countOperations } from './problem.js';
import type { OpReference, ReferenceTable } from './reference-tools.js';
import { STATISTICS_REFERENCES } from './statistics-references.js';
import { WINDOW_REFERENCES } from './window-references.js';
import { GraphWorkload } from './workload.js';

const REFERENCES: ReferenceTable = { ...ELEMENTWISE_REFERENCES, ...STATISTICS_REFERENCES, ...WINDOW_REFERENCES };

/**
 * The relative L2 error that fusion may add, for each type in the graph. It sums in another order, and keeps
 * bits that separate ops round away. In an integer type that moves the few elements which lay at a tie by one step.
 */
const FUSION_ERRORS: Partial<Record<DataType, number>> = {
  f32: 1e-5,
  s32: 0,
  s64: 0,
  boolean: 0,
  f16: 4e-3,
  bf16: 2e-2,
};
const QUANTIZED_FUSION_ERROR = 1e-2;

/** One element may be off by this many times the L2 limit, as a share of the largest. */
const PEAK_RATIO = 4;

function checkGaps(name: string, { strays }: Contents): Verdict {
  return fault(name, strays, `${strays} values between the elements were written`);
}

async function checkOp(op: LogicalOp, workload: GraphWorkload): Promise<Verdict> {
  const [inputs, results] = await Promise.all(
    [op.inputs, op.outputs].map((tensors) => Promise.all(tensors.map(({ id }) => workload.read(id)))),
  );
  const expected = [(REFERENCES[op.kind] as OpReference<unknown>)(inputs, op.attributes, results)].flat();
  const shapes = [...inputs, ...results].map(({ shape }) => shape);
  const work = countOperations(op, shapes) || OPERATIONS_PER_ELEMENT * inputs[0].data.length;
  const verdicts = op.outputs.flatMap(({ id, dtype }, at) => {
    const name = `op ${op.id}, tensor ${id}`;
    const indices = chooseSample(results[at], work, poisonOf(dtype));
    return [compareOutput(name, results[at], storedAs(expected[at], dtype), indices), checkGaps(name, results[at])];
  });
  return joinVerdicts(verdicts);
}

function compareFused(id: number, dtype: DataType, fused: Tensor & Contents, separate: Tensor, limit: number): Verdict {
  const name = `fused tensor ${id}`;
  let largest = 0;
  for (let at = 0; at < separate.data.length; at++) {
    if (Number.isFinite(separate.data[at])) largest = Math.max(largest, Math.abs(separate.data[at]));
  }
  const step = dtype === 'f32' || dtype === 'boolean' || dtype === 's32' ? 0 : formatOf(dtype).spacing(largest);
  const tolerance = PEAK_RATIO * limit * largest + step;
  const { shape, at } = exactly(separate);
  const elements = compareOutput(name, fused, { shape, at: (index) => ({ value: at(index).value, tolerance }) });
  const error = relativeL2(fused.data, separate.data);
  const whole = fault(name, Number(error > limit), `relative L2 error:${error.toPrecision(3)} limit:${limit}`);
  return joinVerdicts([elements, whole, checkGaps(name, fused)]);
}

/** `fused` has the graph's partitions under the fusion policy, with their memory. */
export async function checkGraph(engine: Engine, graph: LogicalGraph, fused: GraphWorkload): Promise<Verdict> {
  await fused.runBatch(1);
  const ops = graph.ops.filter(({ kind }) => kind !== 'End');
  if (ops.length === 1 && graph.fpmath === 'strict') return checkOp(ops[0], fused);

  const strict = new LogicalGraph();
  for (const op of ops) strict.addOp(op);
  using separate = new GraphWorkload(engine, graph, true);
  const verdicts: Verdict[] = [];
  for (const partition of strict.partitions('debug')) {
    const compiled = await separate.add(partition);
    separate.allocate(compiled);
    await compiled.execute(separate.tensors);
    verdicts.push(await checkOp(partition.ops[0], separate));
  }
  const types = new Set(ops.flatMap(({ outputs }) => outputs.map(({ dtype }) => dtype)));
  if (graph.fpmath !== 'strict') types.add(graph.fpmath === 'bf16' || graph.fpmath === 'any' ? 'bf16' : 'f16');
  const limit = [...types].reduce((sum, dtype) => sum + (FUSION_ERRORS[dtype] ?? QUANTIZED_FUSION_ERROR), 0);
  for (const { id, dtype } of fused.compiled.flatMap(({ outputs }) => outputs)) {
    verdicts.push(compareFused(id, dtype, await fused.read(id), await separate.read(id), limit));
  }
  return joinVerdicts(verdicts);
}
