// Keeps whole plans on disk, so that a later process neither rewrites the graph nor generates its kernels. An entry
// holds none of the graph's weights: it says in which form the plan reads each of them.
import { type Engine, MemoryDescriptor, type MemoryStorage } from '@tsdnn/core';
import {
  type ImageTaker,
  imageCacheFor,
  type Program,
  type ProgramImage,
  restoreProgram,
  type ValueCache,
} from '@tsdnn/primitives/lowering';
import type { Constant, Node } from '../nodes/node.js';
import { MAX_OWN_BYTES } from './outline.js';
import type { Packing } from './packer.js';
import { type Compiler, compileNodes, type TensorType } from './pipeline.js';

export interface CompiledNodes {
  readonly program: Program;
  readonly outputs: readonly TensorType[];
}

interface StoredForm {
  /** The position of one of the graph's constants, or one that the plan made. */
  readonly constant: number | Constant;
  readonly packing: Packing | undefined;
}

interface StoredPlan {
  readonly image: ProgramImage;
  readonly forms: readonly StoredForm[];
  readonly outputs: readonly TensorType[];
}

/** `module` is the URL of the importer that makes the graphs. */
export function planCacheFor(engine: Engine, module: string): ValueCache | undefined {
  return imageCacheFor(engine, [import.meta.url, module]);
}

/** The program for what `lower` gives, from the compiler's cache if it has one of that `name`. `known` are the graph's. */
export async function compileOrRestore(
  compiler: Compiler,
  name: string,
  known: readonly Constant[],
  lower: () => Promise<{ readonly inputs: readonly TensorType[]; readonly outputs: readonly Node[] }>,
): Promise<CompiledNodes> {
  const { cache } = compiler;
  const found = await cache?.read<StoredPlan>(name);
  if (found) return { program: await restore(compiler, found, known), outputs: found.outputs };

  const { inputs, outputs: nodes } = await lower();
  const outputs = nodes.map(({ dtype, shape }) => ({ dtype, shape }));
  let plan: StoredPlan | undefined;
  const takeImage: ImageTaker = (image, storages) => {
    const forms = describeForms(compiler, storages, known);
    plan = forms && { image, forms, outputs };
  };
  const program = await compileNodes({ ...compiler, takeImage: cache && takeImage }, inputs, nodes);
  // Otherwise a process that exits after its first result would never leave an entry.
  if (plan) await cache?.write(name, plan);
  return { program, outputs };
}

function describeForms(
  { constants }: Compiler,
  storages: readonly MemoryStorage[],
  known: readonly Constant[],
): StoredForm[] | undefined {
  const positions = new Map(known.map((constant, at) => [constant, at]));
  let ownBytes = 0;
  const forms = constants.formsIn(storages).map(({ constant, packing }): StoredForm => {
    const position = positions.get(constant);
    if (position === undefined) ownBytes += constant.bytes?.length ?? Infinity;
    return { constant: position ?? constant, packing };
  });
  return ownBytes <= MAX_OWN_BYTES ? forms : undefined;
}

async function restore(
  { engine, constants }: Compiler,
  plan: StoredPlan,
  known: readonly Constant[],
): Promise<Program> {
  try {
    const storages = plan.forms.map(({ constant, packing }) => {
      // A clone has the fields of a descriptor, but not its class.
      if (packing) Object.setPrototypeOf(packing.packed, MemoryDescriptor.prototype);
      return constants.request(typeof constant === 'number' ? known[constant] : constant, packing);
    });
    return await constants.fillDuring(() => restoreProgram(engine, plan.image, storages));
  } finally {
    constants.tidy();
  }
}
