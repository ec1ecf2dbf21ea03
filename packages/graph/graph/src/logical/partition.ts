// A part of a logical graph that runs as one, and its way into the compiler that all graphs share.
import {
  checkArrayLength,
  checkEngine,
  checkOptions,
  describeValue,
  type Engine,
  InvalidArgumentError,
  MemoryDescriptor,
  UnimplementedError,
} from '@tsdnn/core';
import type { FpmathMode } from '@tsdnn/primitives/lowering';
import { ConstantStore } from '../compile/constant-store.js';
import { compileNodes } from '../compile/pipeline.js';
import type { Node } from '../nodes/node.js';
import { CompiledPartition } from './compiled-partition.js';
import { PackedInputs } from './constant-cache.js';
import { findInPlaceSlots, viewedSlot } from './in-place.js';
import { inputNode, lowerLogicalOps } from './lowering.js';
import { type LogicalOp, whyUnsupported } from './op.js';
import { chooseDescriptor } from './output-layout.js';
import type { OpGroup } from './partitioning.js';
import { type Allocator, checkAllocator } from './scratch.js';
import {
  checkTensor,
  isKnown,
  type LogicalTensor,
  type LogicalTensorOptions,
  mergeTensors,
  showShape,
} from './tensor.js';

export interface PartitionCompileOptions {
  /** What the graph left open about some of the inputs and outputs. The type of each is known already. */
  readonly tensors?: readonly LogicalTensorOptions[];
  /** Gives each run its scratch memory. Default: the engine's pool. */
  readonly allocator?: Allocator;
}

export class Partition {
  readonly ops: readonly LogicalOp[];
  readonly inputs: readonly LogicalTensor[];
  readonly outputs: readonly LogicalTensor[];
  /** Present for an op that the caller must run itself. */
  readonly whyUnsupported: string | undefined;

  /** `LogicalGraph.partitions` is the way in. */
  constructor(
    { ops, inputs, outputs }: OpGroup,
    readonly fpmath: FpmathMode,
  ) {
    this.ops = Object.freeze(ops);
    this.inputs = Object.freeze(inputs);
    this.outputs = Object.freeze(outputs);
    this.whyUnsupported = whyUnsupported(ops[0]);
  }

  get isSupported(): boolean {
    return this.whyUnsupported === undefined;
  }

  /** For one set of shapes. Those of the inputs must be known by now, and those of the outputs are inferred. */
  async compile(engine: Engine, options: PartitionCompileOptions = {}): Promise<CompiledPartition> {
    checkEngine('engine', engine);
    checkOptions('options', options, ['tensors', 'allocator']);
    if (this.whyUnsupported) throw new UnimplementedError(this.whyUnsupported);
    const allocator = checkAllocator('options.allocator', options.allocator);
    const ports = this.#completePorts(options.tensors ?? []);
    const complete = (tensor: LogicalTensor): LogicalTensor => ports.get(tensor.id) ?? tensor;

    const inputs = this.inputs.map(complete);
    const descriptors = inputs.map(describeInput);
    const inputNodes = inputs.map((tensor, slot) => inputNode(tensor, slot, descriptors[slot]));
    const { nodes } = lowerLogicalOps(
      this.ops.map((op) => ({ ...op, outputs: op.outputs.map(complete) })),
      new Map(inputs.map(({ id }, slot) => [id, inputNodes[slot]])),
    );
    const outputs = this.outputs.map(complete);
    const outputNodes = outputs.map(({ id }) => nodes.get(id) as Node);
    const written = outputs.map((tensor, at) => chooseDescriptor(tensor, outputNodes[at]));
    const viewedSlots = outputNodes.map((node, at) => viewedSlot(node, written[at]));
    descriptors.push(...written);

    const constants = new ConstantStore(engine);
    const packed = new PackedInputs(engine);
    let inPlaceSlots: [number, number][] = [];
    try {
      const program = await compileNodes(
        { engine, constants, fuse: true, fpmath: this.fpmath },
        inputNodes,
        outputNodes,
        {
          descriptors,
          addPacked: (slot, packing) => packed.add(slot, packing),
          inspect(builder): void {
            inPlaceSlots = findInPlaceSlots(builder, descriptors, inputs, viewedSlots);
          },
        },
      );
      await packed.prepare().catch((error: unknown) => {
        program.dispose();
        throw error;
      });
      return new CompiledPartition({
        program,
        ops: this.ops,
        packed,
        inputs,
        outputs,
        descriptors,
        inPlaceSlots,
        viewedSlots,
        allocator,
      });
    } catch (error) {
      packed.dispose();
      throw error;
    } finally {
      constants.dispose();
    }
  }

  #completePorts(given: readonly LogicalTensorOptions[]): Map<number, LogicalTensor> {
    const ports = new Map([...this.inputs, ...this.outputs].map((tensor) => [tensor.id, tensor]));
    for (const [at, options] of checkArrayLength('options.tensors', given).entries()) {
      const argument = `options.tensors[${at}]`;
      const known = ports.get(options?.id);
      if (!known) {
        throw new InvalidArgumentError(argument, `the partition has no input or output ${describeValue(options?.id)}`);
      }
      const tensor = checkTensor(argument, { dtype: known.dtype, shape: known.shape, ...options });
      ports.set(known.id, mergeTensors(argument, known, tensor));
    }
    return ports;
  }
}

function describeInput({ id, dtype, shape, strides }: LogicalTensor): MemoryDescriptor {
  if (isKnown(shape)) return MemoryDescriptor.from({ dtype, shape, strides }, `tensor ${id}`);
  const given = shape ? showShape(shape) : 'none';
  throw new InvalidArgumentError(
    `tensor ${id}`,
    `expected the whole shape of an input in options.tensors, got ${given}`,
  );
}
