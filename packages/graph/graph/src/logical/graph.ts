// The graph of oneDNN's Graph API: ops that a framework describes, joined by the ids of their tensors.
import {
  checkArrayLength,
  checkChoice,
  checkObject,
  checkOptions,
  type DataType,
  InvalidArgumentError,
} from '@tsdnn/core';
import { FPMATH_MODES, type FpmathMode } from '@tsdnn/primitives/lowering';
import { lowerLogicalOps } from './lowering.js';
import { checkOp, type LogicalOp, type LogicalOpOptions, labelOf } from './op.js';
import { checkKind, type LogicalAttributes, type LogicalOpKind, recordOf } from './ops/table.js';
import { Partition } from './partition.js';
import { groupOps, type PartitionPolicy, partitionPolicies, sortOps } from './partitioning.js';
import { checkTensor, type LogicalTensor, type LogicalTensorOptions, mergeTensors } from './tensor.js';

export interface LogicalGraphOptions {
  /** The narrowest type in which f32 work may be done. Default: `strict`. */
  readonly fpmath?: FpmathMode;
}

type NewTensor = Omit<LogicalTensorOptions, 'id'>;

export class LogicalGraph {
  readonly fpmath: FpmathMode;
  readonly #ops = new Map<number, LogicalOp>();
  /** All that the ops so far say about each tensor. */
  readonly #tensors = new Map<number, LogicalTensor>();
  readonly #producers = new Map<number, LogicalOp>();
  #nextOpId = 0;
  #nextTensorId = 0;

  constructor(options: LogicalGraphOptions = {}) {
    checkOptions('options', options, ['fpmath']);
    this.fpmath = checkChoice('options.fpmath', options.fpmath ?? 'strict', FPMATH_MODES);
  }

  /** Each after those that it reads from, with all that any of them says about its tensors. */
  get ops(): LogicalOp[] {
    const complete = (tensors: readonly LogicalTensor[]): readonly LogicalTensor[] =>
      Object.freeze(tensors.map(({ id }) => this.#tensors.get(id) as LogicalTensor));
    return sortOps([...this.#ops.values()], this.#producers).map((op) =>
      Object.freeze({ ...op, inputs: complete(op.inputs), outputs: complete(op.outputs) }),
    );
  }

  /** Ops may come in any order. One that is refused leaves the graph as it was. */
  addOp<Kind extends LogicalOpKind>(options: LogicalOpOptions<Kind> | LogicalOp): LogicalOp {
    const op = checkOp(options as LogicalOp);
    const label = labelOf(op);
    const namesake = this.#ops.get(op.id);
    if (namesake) throw new InvalidArgumentError(label, `its id is already that of ${labelOf(namesake)}`);
    const tensors = new Map<number, LogicalTensor>();
    for (const tensor of [...op.outputs, ...op.inputs]) {
      const isOutput = tensors.size < op.outputs.length;
      const producer = isOutput && (tensors.has(tensor.id) ? op : this.#producers.get(tensor.id));
      if (producer)
        throw new InvalidArgumentError(label, `tensor ${tensor.id} is already an output of ${labelOf(producer)}`);
      const known = tensors.get(tensor.id) ?? this.#tensors.get(tensor.id);
      tensors.set(tensor.id, known ? mergeTensors(label, known, tensor) : tensor);
    }
    this.#ops.set(op.id, op);
    this.#nextOpId = Math.max(this.#nextOpId, op.id + 1);
    for (const { id } of op.outputs) this.#producers.set(id, op);
    for (const [id, tensor] of tensors) {
      this.#tensors.set(id, tensor);
      this.#nextTensorId = Math.max(this.#nextTensorId, id + 1);
    }
    return op;
  }

  /** A tensor with an id that the graph has not yet seen. */
  tensor(options: NewTensor = {}): LogicalTensor {
    return checkTensor('options', { ...checkObject('options', options), id: this.#nextTensorId++ });
  }

  /** `addOp` with new ids. By default it has the outputs that it requires, in the type of its first data input. */
  op<Kind extends LogicalOpKind>(
    kind: Kind,
    inputs: readonly LogicalTensor[],
    attributes?: Partial<LogicalAttributes<Kind>>,
    outputs?: readonly NewTensor[],
  ): readonly LogicalTensor[] {
    const record = recordOf(checkKind('kind', kind));
    const keepsStatistics =
      'keep_stats' in record.attributes && (attributes as { keep_stats?: boolean })?.keep_stats !== false;
    const ports = record.outputs.filter(({ optional }) => !optional || keepsStatistics);
    const typeAmong = (types: readonly DataType[]): DataType =>
      checkArrayLength('inputs', inputs).find((input) => types.includes(input?.dtype))?.dtype ?? types[0];
    const described = outputs ?? ports.map(({ types }) => ({ dtype: typeAmong(types) }));
    const tensors = checkArrayLength('outputs', described).map((output) => this.tensor(output));
    return this.addOp({ id: this.#nextOpId, kind, attributes, inputs, outputs: tensors }).outputs;
  }

  /** Every tensor by id, with each shape that follows from the known ones. It throws where shapes conflict. */
  inferShapes(): Map<number, LogicalTensor> {
    return lowerLogicalOps(this.ops).tensors;
  }

  /** In an order in which they can run. The graph may be changed or dropped afterwards. */
  partitions(policy: PartitionPolicy = 'fusion'): Partition[] {
    return groupOps(this.ops, checkChoice('policy', policy, partitionPolicies)).map(
      (group) => new Partition(group, this.fpmath),
    );
  }
}
