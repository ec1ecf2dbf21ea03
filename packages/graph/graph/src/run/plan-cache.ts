// The plans of one graph, for the sizes that it has met.
import {
  type Capabilities,
  InvalidArgumentError,
  LruCache,
  OutOfMemoryError,
  sameShape,
  UnimplementedError,
} from '@tsdnn/core';
import { type Extent, extent, type Program, type SizeSymbol } from '@tsdnn/primitives/lowering';
import { lowerOps } from '../compile/lower-ops.js';
import type { Compiler, TensorType } from '../compile/pipeline.js';
import { compileOrRestore } from '../compile/stored-plans.js';
import { constantNode, createNode } from '../nodes/create.js';
import type { GraphSource } from './graph-source.js';
import type { Request, Signature } from './signature.js';
import { batchClass, exactSize, looksPadded, narrow, sizeClass, type Tie, tiesOf } from './size-classes.js';

/** A plan holds its kernels and a few small constants; the weights are shared. */
export const MAX_PLANS = 64;

export interface GraphPlan {
  readonly symbols: readonly SizeSymbol[];
  readonly fixedKey: string;
  readonly program: Program;
  readonly outputs: readonly TensorType[];
  /** Lets the forms of the weights go that no other plan reads. */
  releaseConstants(): void;
}

interface TiedRequest extends Request {
  /** Whether its plan serves whole classes of sizes. */
  readonly hasClasses: boolean;
  /** A tied size counts as 0, and the ties are part of the key. */
  readonly ties?: readonly (Tie | undefined)[];
}

function serves({ symbols, fixedKey }: GraphPlan, request: Request): boolean {
  const { sizes } = request;
  return (
    fixedKey === request.fixedKey &&
    symbols.every(({ id, minimum, maximum }) => sizes[id] >= minimum && sizes[id] <= maximum)
  );
}

/** Whether an error may be due to sizes being symbolic, or would at least show them so. */
function concernsSizes(error: unknown): boolean {
  return (
    error instanceof InvalidArgumentError || error instanceof UnimplementedError || error instanceof OutOfMemoryError
  );
}

function hasMatrixUnits(capabilities: Capabilities): boolean {
  return capabilities.schedule === 'work-group' && Boolean(capabilities.matrixUnits?.length);
}

export class PlanCache {
  private readonly plans = new LruCache<GraphPlan, GraphPlan>(MAX_PLANS, (plan) => {
    plan.program.dispose();
    plan.releaseConstants();
  });
  /** Most runs have the sizes of the one before. */
  private latest: (Omit<Request, 'fixed'> & { readonly plan: GraphPlan }) | undefined;

  constructor(
    private readonly compiler: Compiler,
    private readonly source: GraphSource,
    private readonly signature: Signature,
  ) {}

  /** The ranges of two plans never overlap, since narrowing always cuts a range in the same place. */
  find(given: Request): GraphPlan | undefined {
    const { latest } = this;
    if (latest?.fixedKey === given.fixedKey && sameShape(latest.sizes, given.sizes)) return latest.plan;
    const request = this.withTies(given);
    const plan = this.plans.find((one) => serves(one, request));
    this.latest = plan && { plan, sizes: given.sizes, fixedKey: given.fixedKey };
    return plan;
  }

  /** One call at a time. The plan stays valid until the next call ends. */
  async compile(given: Request): Promise<GraphPlan> {
    const request = this.withTies(given);
    const { sizes } = request;
    let symbols = sizes.map((size, id) => (request.hasClasses ? this.classOf(size, id) : exactSize(size, id)));
    for (;;) {
      try {
        const plan = await this.build(request, symbols);
        this.plans.set(plan, plan);
        this.latest = undefined;
        return plan;
      } catch (error) {
        if (symbols.every(({ minimum, maximum }) => minimum === maximum)) throw error;
        if (error instanceof extent.UndecidedError) {
          const undecided = new Set(error.symbols.map(({ id }) => id));
          symbols = symbols.map((symbol, id) => {
            if (!undecided.has(id)) return symbol;
            return error.needsValues ? exactSize(sizes[id], id) : narrow(symbol, sizes[id]);
          });
        } else if (concernsSizes(error)) {
          symbols = sizes.map(exactSize);
        } else {
          throw error;
        }
      }
    }
  }

  dispose(): void {
    this.plans.clear();
    this.latest = undefined;
  }

  /** A batch is a size that inputs of several axes have first, and nowhere else. */
  private classOf(size: number, id: number): SizeSymbol {
    const { capabilities } = this.compiler.engine;
    const { symbols, slots } = this.signature;
    const places = slots.flatMap(({ shape }) =>
      shape.flatMap((name, axis) => (symbols.get(name as string) === id ? axis === 0 && shape.length > 1 : [])),
    );
    return (hasMatrixUnits(capabilities) && places.every(Boolean) ? batchClass : sizeClass)(size, id);
  }

  private withTies(request: Request): TiedRequest {
    const { capabilities } = this.compiler.engine;
    const { slowCompilation } = capabilities;
    if (!this.compiler.varyingSizes) return { ...request, hasClasses: slowCompilation };
    const paysOff = !slowCompilation || hasMatrixUnits(capabilities);
    if (paysOff && looksPadded(request.sizes)) return { ...request, hasClasses: false };
    const ties = tiesOf(request.sizes);
    const sizes = request.sizes.map((size, id) => (ties[id] ? 0 : size));
    return { ...request, sizes, ties, hasClasses: true, fixedKey: request.fixedKey + JSON.stringify(ties) };
  }

  private async build({ fixed, fixedKey, ties }: TiedRequest, symbols: readonly SizeSymbol[]): Promise<GraphPlan> {
    const { compiler, source, signature } = this;
    const sizeOf = (id: number): Extent =>
      extent.add(extent.symbolic(symbols[ties?.[id]?.base ?? id]), ties?.[id]?.excess ?? 0);
    const inputs = signature.slots.map(({ dtype, shape }, slot) => {
      const tensor = fixed[slot];
      if (tensor) return constantNode(dtype, tensor.shape, tensor.data);
      const sizes = shape.map((size) =>
        typeof size === 'number' ? size : sizeOf(signature.symbols.get(size) as number),
      );
      return createNode({ kind: 'input', slot }, [], dtype, sizes);
    });
    const name = `plan ${JSON.stringify(symbols)} ${fixedKey}`;
    const { program, outputs } = await compileOrRestore(compiler, name, source.constants, async () => ({
      inputs,
      outputs: await lowerOps(compiler.engine, await source.graph(), inputs),
    }));
    const releaseConstants = compiler.constants.hold();
    return {
      symbols,
      fixedKey,
      program,
      releaseConstants,
      outputs,
    };
  }
}
