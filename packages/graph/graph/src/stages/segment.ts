// The ops of one stage. Their inputs' ranks are known only in a run, so each set of ranks has an executable.
import type { Engine, Memory } from '@tsdnn/core';
import type { Settings } from '../compile/pipeline.js';
import { type GraphDescription, removeDeadOps, shapeDecidingValues, type Value } from '../description.js';
import type { Node } from '../nodes/node.js';
import { Executable } from '../run/executable.js';
import type { KernelInfo } from '../run/kernel-info.js';
import { onHost, shapeOf, type Tensor } from './tensors.js';

/** An executable drops its constants' host copies, which another may still need. */
function withOwnConstant(node: Node): Node {
  return node.op.kind === 'constant' ? { ...node, op: { ...node.op, constant: { ...node.op.constant } } } : node;
}

/** What all stages of a graph share. */
export interface StageContext {
  readonly engine: Engine;
  readonly settings: Settings;
  /** The constants, and the ops on them alone. */
  readonly fixed: Pick<GraphDescription, 'constants' | 'ops'>;
  /** Those of the graph's inputs, as messages show them. */
  readonly names: ReadonlyMap<Value, string>;
  /** How many have been made. Their order tells them apart on disk. */
  segments: number;
}

export interface RunContext {
  readonly signal?: AbortSignal;
  /** Gets the kernels that run. */
  readonly launches?: KernelInfo[];
}

export class Segment {
  private readonly graph: GraphDescription;
  private readonly deciding: ReadonlySet<Value>;
  private readonly inputNames: readonly string[];
  private readonly position: number;
  private readonly executables = new Map<string, Promise<Executable>>();

  constructor(
    private readonly context: StageContext,
    readonly inputs: readonly Value[],
    ops: GraphDescription['ops'],
    readonly outputs: readonly Value[],
  ) {
    const { constants, ops: fixedOps } = context.fixed;
    this.position = context.segments++;
    const named = outputs.map((value, at) => ({ name: String(at), value }));
    this.graph = removeDeadOps({ inputs: [], constants, ops: [...fixedOps, ...ops], outputs: named });
    this.deciding = shapeDecidingValues(this.graph);
    this.inputNames = inputs.map((value, at) => context.names.get(value) ?? `intermediate result ${at}`);
  }

  /** The results belong to the caller. */
  async run(tensors: readonly Tensor[], { launches }: RunContext): Promise<Memory[]> {
    const given = await Promise.all(
      tensors.map((tensor, at) => (this.deciding.has(this.inputs[at]) ? onHost(tensor) : tensor)),
    );
    const executable = await this.executableFor(given.map((tensor) => shapeOf(tensor).length));
    const inputs = Object.fromEntries(given.map((tensor, at) => [this.inputNames[at], tensor]));
    launches?.push(...(await executable.kernels(inputs)));
    return Object.values(await executable.run(inputs, { outputs: 'device' }));
  }

  /** No run is under way. */
  dispose(): void {
    for (const compiling of this.executables.values()) compiling.then((executable) => executable.dispose());
    this.executables.clear();
  }

  private executableFor(ranks: readonly number[]): Promise<Executable> {
    const key = String(ranks);
    const found = this.executables.get(key);
    if (found) return found;
    const { graph, context } = this;
    const inputs = this.inputs.map((value, at) => {
      const shape = Array.from({ length: ranks[at] }, (_, axis) => `${at}[${axis}]`);
      return { name: this.inputNames[at], dtype: value.dtype, shape, value };
    });
    const constants = new Map(Array.from(graph.constants, ([value, node]) => [value, withOwnConstant(node)]));
    const settings = { ...context.settings, cache: context.settings.cache?.within(`stage ${this.position} ${key}`) };
    const compiling = Executable.create(context.engine, { ...graph, inputs, constants }, settings);
    this.executables.set(key, compiling);
    compiling.catch(() => this.executables.delete(key));
    return compiling;
  }
}
