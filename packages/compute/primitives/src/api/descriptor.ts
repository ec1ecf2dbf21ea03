// A primitive that is described but not yet compiled. Each operation is a short definition that this turns into one.
import { checkEngine, type Engine, type MemoryDescriptor } from '@tsdnn/core';
import { read } from '../lower/elementwise.js';
import { lowerElementwise, lowerReorder, plainTemporaryLike, type Reader, withoutBlocks } from '../lower/reorder.js';
import type { Expression } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import { type View, viewOf } from '../problem/view.js';
import { ProgramBuilder } from '../program/program-builder.js';
import { checkPostOps, type PostOp, type PostOpName } from './post-ops.js';
import { type Arguments, type Descriptors, Primitive, type PrimitiveInterface, type UsualOutput } from './primitive.js';
import type { DestinationLike } from './tensors.js';

/** What an operation's definition lowers itself with. */
export interface Lowering<Name extends string = never, OptionalName extends string = never> {
  readonly program: ProgramBuilder;
  /** The arguments as they were described. */
  readonly views: Arguments<Name, OptionalName, View>;
  /** A view without blocks, by way of a copy if need be. Each view is copied once. */
  plain(view: View): View;
  /** Any view at each point of `space`, which is the shape of the main output by default. */
  read(view: View, space?: readonly Extent[]): Expression;
  /** Where to write an output: a view without blocks, which is copied to the output in the end if need be. */
  target(output: View): View;
  /** Writes the main output through `write`, which gets its `target`. `finish` applies the post-ops. */
  output(write: (dst: View, finish: (result: Expression) => Expression) => void): void;
  /** Writes the main output, post-ops and all, as a function of the sources at the same point. */
  outputElementwise(compute: (read: Reader) => Expression): void;
}

/** The parameters are those of `Primitive`. Optional sources and outputs may be undefined. */
export interface Definition<
  Name extends string,
  OptionalName extends string,
  Output extends string,
  OptionalOutput extends string,
> {
  readonly sources: NoInfer<Arguments<Name, OptionalName, MemoryDescriptor>>;
  /** The first is the main one: post-ops apply to it, and `run` gives it. */
  readonly outputs: NoInfer<Arguments<Output, OptionalOutput, MemoryDescriptor>>;
  /** The outputs whose old values `lower` reads. */
  readonly updated?: readonly NoInfer<Output | OptionalOutput>[];
  readonly postOps?: readonly PostOp[];
  /** Whether a source may be the very elements of the main output. */
  readonly worksInPlace?: boolean;
  lower(lowering: Lowering<Name | Output, OptionalName | OptionalOutput>): void;
}

type Entry = [name: string, descriptor: MemoryDescriptor];

function presentEntries(descriptors: object): Entry[] {
  return Object.entries(descriptors).filter(([, descriptor]) => descriptor !== undefined);
}

export class PrimitiveDescriptor<
  Name extends string = string,
  OptionalName extends string = Name,
  Output extends string = UsualOutput<Name>,
  OptionalOutput extends string = never,
> {
  /** The layout of each argument, with those that were `any` chosen. */
  readonly descriptors: Descriptors<Name | OptionalName | Output | OptionalOutput>;
  /** The arguments that it writes. The first is its main result. */
  readonly outputs: readonly string[];
  /** The schedule, and the family of each kernel, as in `vector:contract`. */
  readonly implementation: string;
  private readonly program: ProgramBuilder;
  private readonly contract: PrimitiveInterface;

  constructor(engine: Engine, definition: Definition<Name, OptionalName, Output, OptionalOutput>) {
    const program = new ProgramBuilder(checkEngine('engine', engine));
    const outputs = presentEntries(definition.outputs);
    const [[mainName, main]] = outputs;
    const chain = checkPostOps(definition.postOps, main);
    const present = [...presentEntries({ ...definition.sources, ...chain.descriptors }), ...outputs];
    const views = Object.fromEntries(
      present.map(([name, descriptor]) => [name, viewOf(program.argument(name, descriptor.byteLength), descriptor)]),
    ) as Record<string, View> & Record<PostOpName | 'dst', View>;
    const dst = views[mainName];
    const plain = once((view) => withoutBlocks(program, view), new Map());
    const targets = new Map<View, View>();
    const target = once((view) => (view.blocks.length === 0 ? view : plainTemporaryLike(program, view)), targets);
    const readPlain = (view: View, space = dst.shape): Expression => read(plain(view), space);

    definition.lower({
      program,
      views: views as Arguments<Name | Output, OptionalName | OptionalOutput, View>,
      plain,
      read: readPlain,
      target,
      output: (write) => write(target(dst), (result) => chain.apply(result, readPlain, views)),
      outputElementwise(compute): void {
        lowerElementwise(program, dst, (reader) => chain.apply(compute(reader), reader, views));
      },
    });
    for (const [output, written] of targets) if (written !== output) lowerReorder(program, written, output);

    this.program = program;
    this.descriptors = Object.freeze(Object.fromEntries(present)) as typeof this.descriptors;
    this.outputs = Object.freeze(outputs.map(([name]) => name));
    this.implementation = `${engine.capabilities.schedule}:${program.families.join('+') || 'empty'}`;
    this.contract = {
      descriptors: this.descriptors,
      outputs: this.outputs,
      updated: [...(definition.updated ?? []), ...(chain.readsDestination ? [mainName] : [])],
      worksInPlace: definition.worksInPlace ?? false,
    };
  }

  /** Generates and loads the kernels, or takes them from the engine's cache. */
  async compile(): Promise<Primitive<Name, OptionalName, Output, OptionalOutput>> {
    checkEngine('engine', this.program.engine);
    return new Primitive(await this.program.compile(), this.contract);
  }
}

/** `make`, which keeps its results in `made` and is called once for each view. */
function once(make: (view: View) => View, made: Map<View, View>): (view: View) => View {
  return (view) => {
    const result = made.get(view) ?? make(view);
    made.set(view, result);
    return result;
  };
}

/** The options that every operation with a destination and post-ops has. */
export interface CommonOptions {
  /** Default: the layout that suits the sources. */
  readonly dst?: DestinationLike;
  readonly postOps?: readonly PostOp[];
}

export const COMMON_OPTIONS = ['dst', 'postOps'] as const;
