// A primitive that is described but not yet compiled. Each operation is a short definition that this turns into one.
import { checkChoice, checkEngine, checkOptions, type Engine, MemoryDescriptor } from '@tsdnn/core';
import type { FactorAttributes } from '../lower/contraction/operands.js';
import type { Reader } from '../lower/reorder.js';
import type { Expression } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import { denseByteLength, type View, viewOf } from '../problem/view.js';
import { ProgramBuilder } from '../program/program-builder.js';
import { AttributeLowering, type NamedViews } from './attribute-lowering.js';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from './attribute-options.js';
import { checkAttributes, type NamedDescriptors } from './attributes.js';
import {
  type Arguments,
  type Descriptors,
  Primitive,
  type PrimitiveInterface,
  type UsualOptionalOutput,
  type UsualOutput,
} from './primitive.js';
import { type NamedSizes, RuntimeSizes, withAttributeSizes } from './runtime-sizes.js';
import { SharedProgram } from './shared-program.js';
import type { DestinationLike } from './tensors.js';
import type { VerboseLog } from './verbose/log.js';

/** What an operation's definition lowers itself with. */
export interface Lowering<Name extends string = never, OptionalName extends string = never> {
  readonly program: ProgramBuilder;
  /** The arguments as they were described. */
  readonly views: Arguments<Name, OptionalName, View>;
  /** Whether no attribute changes what is read or written, so that `views` may be used as they are. */
  readonly isBare: boolean;
  /** A view without blocks, scales or zero points, by way of a copy if need be. Each view is copied once. */
  plain(view: View): View;
  /** For a contraction that applies the scales and zero points of two arguments itself: `src` without blocks, and those. */
  factors(src: View, weights: View): [src: View, attributes: FactorAttributes];
  /** The f32 that any view stands for at each point of `space`, which is the shape of the main output by default. */
  read(view: View, space?: readonly Extent[]): Expression;
  /** Where to write an output: a view without blocks, which is copied to the output in the end if need be. */
  target(output: View): View;
  /** Writes the main output through `write`, which gets its `target`. `finish` applies the attributes. */
  output(write: (dst: View, finish: (result: Expression) => Expression) => void): void;
  /** Writes the main output, attributes and all, as a function of the sources at the same point. */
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
  readonly attributes?: AttributeOptions;
  /** Whether the scales of `src` multiply the result instead, as oneDNN has it where `src` is normalised. */
  readonly scalesResult?: boolean;
  /** Whether a source may be the very elements of the main output. */
  readonly worksInPlace?: boolean;
  /** Whether `src` may be the memory of another engine. */
  readonly takesForeignSource?: boolean;
  /** The sizes that come at execution, by argument. */
  readonly runtimeSizes?: NamedSizes;
  lower(lowering: Lowering<Name | Output, OptionalName | OptionalOutput>): void;
}

/** A definition with its attributes folded in. Their arguments are among these. */
export interface Stage {
  readonly sources: NamedDescriptors;
  readonly outputs: NamedDescriptors;
  readonly updated: readonly string[];
  readonly runtimeSizes?: NamedSizes;
  lower(program: ProgramBuilder, views: NamedViews): void;
}

function presentOf(descriptors: object): NamedDescriptors {
  return Object.fromEntries(Object.entries(descriptors).filter(([, descriptor]) => descriptor !== undefined));
}

export function stageOf<
  Name extends string,
  OptionalName extends string,
  Output extends string,
  OptionalOutput extends string,
>(definition: Definition<Name, OptionalName, Output, OptionalOutput>): Stage {
  const [sources, outputs] = [presentOf(definition.sources), presentOf(definition.outputs)];
  const [main] = Object.keys(outputs);
  const attributes = checkAttributes(definition.attributes ?? {}, sources, outputs);
  return {
    sources: { ...sources, ...attributes.sources },
    outputs: { ...outputs, ...attributes.outputs },
    updated: [...(definition.updated ?? []), ...(attributes.chain.readsDestination ? [main] : [])],
    runtimeSizes:
      definition.runtimeSizes &&
      withAttributeSizes(definition.runtimeSizes, { ...sources, ...outputs }, main, attributes),
    lower: (program, views) =>
      new AttributeLowering(program, views, attributes, main, definition.scalesResult ?? false).run((lowering) =>
        definition.lower(lowering as Lowering<Name | Output, OptionalName | OptionalOutput>),
      ),
  };
}

export class PrimitiveDescriptor<
  Name extends string = never,
  OptionalName extends string = string,
  Output extends string = UsualOutput<Name>,
  OptionalOutput extends string = UsualOptionalOutput<Name>,
> {
  /** The layout of each argument, with those that were `any` chosen. */
  readonly descriptors: Descriptors<Name | OptionalName | Output | OptionalOutput>;
  /** The arguments that it writes. The first is its main result. */
  readonly outputs: readonly string[];
  /** The schedule, and the family of each kernel, as in `vector:contract`. */
  readonly implementation: string;
  /** @internal For the primitive cache. */
  readonly compiled: SharedProgram;
  /** @internal Present while TSDNN_VERBOSE is set. */
  log: VerboseLog | undefined;
  private readonly program: ProgramBuilder;
  private readonly contract: PrimitiveInterface;

  constructor(engine: Engine, definition: Definition<Name, OptionalName, Output, OptionalOutput>) {
    const program = new ProgramBuilder(engine);
    const stage = stageOf(definition);
    const present = { ...stage.sources, ...stage.outputs };
    program.useTypes(Object.values(present).map(({ dtype }) => dtype));
    const runtime = RuntimeSizes.of(present, stage.runtimeSizes);
    const views = Object.entries(present).map(([name, descriptor]) => {
      const symbolic = runtime?.layoutOf(name);
      const byteLength = symbolic ? denseByteLength(symbolic.dtype, symbolic.shape) : descriptor.byteLength;
      return [name, viewOf(program.argument(name, byteLength), symbolic ?? descriptor)];
    });
    stage.lower(program, Object.fromEntries(views));
    const lender = checkChoice('scratchpad', definition.attributes?.scratchpad ?? 'library', ['library', 'user']);
    const scratchpad = lender === 'user' && MemoryDescriptor.from({ shape: [program.scratchpad()], dtype: 'u8' });

    this.program = program;
    this.compiled = new SharedProgram(program);
    this.descriptors = Object.freeze({ ...present, ...(scratchpad && { scratchpad }) }) as typeof this.descriptors;
    this.outputs = Object.freeze(Object.keys(stage.outputs));
    this.implementation = `${engine.capabilities.schedule}:${program.families.join('+') || 'empty'}`;
    this.contract = {
      descriptors: this.descriptors,
      outputs: this.outputs,
      updated: stage.updated,
      worksInPlace: definition.worksInPlace ?? false,
      takesForeignSource: definition.takesForeignSource ?? false,
      runtime,
    };
  }

  /** Generates and loads the kernels, or takes them from the engine's cache or from a blob. */
  async compile(
    options: { readonly cacheBlob?: Uint8Array } = {},
  ): Promise<Primitive<Name, OptionalName, Output, OptionalOutput>> {
    checkEngine('engine', this.program.engine);
    checkOptions('options', options, ['cacheBlob']);
    const { log, compiled } = this;
    const created = log?.startCreating(compiled.isCompiled);
    const lease = await compiled.acquire(options.cacheBlob);
    created?.();
    return new Primitive(lease, this.contract, log);
  }

  /** The compiled kernels, with which `compile` needs no compiler on the same device and driver. */
  async cacheBlob(): Promise<Uint8Array> {
    checkEngine('engine', this.program.engine);
    return this.program.saveKernels();
  }
}

/** The options that every operation with a destination and post-ops has. */
export interface CommonOptions extends AttributeOptions {
  /** Default: the layout that suits the sources. */
  readonly dst?: DestinationLike;
}

export const COMMON_OPTIONS = ['dst', ...ATTRIBUTE_OPTIONS] as const;
