// A primitive that is described but not yet compiled. Each operation is a short definition that this turns into one.
import { checkEngine, type Engine, type MemoryDescriptor } from '@tsdnn/core';
import { read } from '../lower/elementwise.js';
import { lowerElementwise, lowerReorder, plainTemporaryLike, type Reader, withoutBlocks } from '../lower/reorder.js';
import type { Expression } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import { type View, viewOf } from '../problem/view.js';
import { ProgramBuilder } from '../program/program-builder.js';
import { checkPostOps, type PostOp, type PostOpName } from './post-ops.js';
import { type Arguments, type Descriptors, Primitive, type PrimitiveInterface } from './primitive.js';
import type { DestinationLike } from './tensors.js';

/** What an operation's definition lowers itself with. */
export interface Lowering<Name extends string, OptionalName extends string> {
  readonly program: ProgramBuilder;
  /** The arguments as they were described. */
  readonly views: Arguments<Name | 'dst', OptionalName, View>;
  /** A view without blocks, by way of a copy if need be. */
  plain(view: View): View;
  /** Any view at each point of `space`, which is the shape of `dst` by default. */
  read(view: View, space?: readonly Extent[]): Expression;
  /** Writes the destination through `write`, which gets a view without blocks. `finish` applies the post-ops. */
  output(write: (dst: View, finish: (result: Expression) => Expression) => void): void;
  /** Writes the destination, post-ops and all, as a function of the sources at the same point. */
  outputElementwise(compute: (read: Reader) => Expression): void;
}

export interface Definition<Name extends string, OptionalName extends string> {
  /** The optional ones may be undefined. */
  readonly sources: NoInfer<Arguments<Name, OptionalName, MemoryDescriptor>>;
  readonly dst: MemoryDescriptor;
  readonly postOps?: readonly PostOp[];
  readonly worksInPlace?: boolean;
  lower(lowering: Lowering<Name, OptionalName>): void;
}

export class PrimitiveDescriptor<Name extends string = string, OptionalName extends string = Name> {
  /** The layout of each argument, with those that were `any` chosen. */
  readonly descriptors: Descriptors<Name | OptionalName>;
  /** The schedule, and the family of each kernel, as in `vector:contract`. */
  readonly implementation: string;
  private readonly program: ProgramBuilder;
  private readonly contract: PrimitiveInterface<Name, OptionalName>;

  constructor(engine: Engine, definition: Definition<Name, OptionalName>) {
    const program = new ProgramBuilder(checkEngine('engine', engine));
    const chain = checkPostOps(definition.postOps, definition.dst);
    const all = { ...definition.sources, ...chain.descriptors, dst: definition.dst };
    const present = Object.entries(all as Record<string, MemoryDescriptor | undefined>).filter(
      (entry): entry is [string, MemoryDescriptor] => entry[1] !== undefined,
    );
    const views = Object.fromEntries(
      present.map(([name, descriptor]) => [name, viewOf(program.argument(name, descriptor.byteLength), descriptor)]),
    ) as Record<PostOpName | 'dst', View>;
    const { dst } = views;
    const plain = (view: View): View => withoutBlocks(program, view);
    const readPlain = (view: View, space = dst.shape): Expression => read(plain(view), space);

    definition.lower({
      program,
      views: views as Arguments<Name | 'dst', OptionalName, View>,
      plain,
      read: readPlain,
      output(write): void {
        const target = dst.blocks.length === 0 ? dst : plainTemporaryLike(program, dst);
        write(target, (result) => chain.apply(result, readPlain, views));
        if (target !== dst) lowerReorder(program, target, dst);
      },
      outputElementwise(compute): void {
        lowerElementwise(program, dst, (reader) => chain.apply(compute(reader), reader, views));
      },
    });

    this.program = program;
    this.descriptors = Object.freeze(Object.fromEntries(present)) as typeof this.descriptors;
    this.implementation = `${engine.capabilities.schedule}:${program.families.join('+') || 'empty'}`;
    const worksInPlace = definition.worksInPlace ?? false;
    this.contract = { descriptors: this.descriptors, worksInPlace, readsDestination: chain.readsDestination };
  }

  /** Generates and loads the kernels, or takes them from the engine's cache. */
  async compile(): Promise<Primitive<Name, OptionalName>> {
    checkEngine('engine', this.program.engine);
    return new Primitive(await this.program.compile(), this.contract);
  }
}

/** The options that every operation with a destination and post-ops has. */
export interface CommonOptions {
  /** Default: the layout that suits the sources. */
  readonly dst?: DestinationLike;
  readonly postOps?: readonly PostOp[];
}

export const COMMON_OPTIONS = ['dst', 'postOps'] as const;
