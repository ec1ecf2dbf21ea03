// Gives an operation's definition its reads and writes, with the attributes folded into them.
import { InvalidArgumentError } from '@tsdnn/core';
import type { FactorAttributes } from '../lower/contraction/operands.js';
import { lowerMap, read } from '../lower/elementwise.js';
import { dequantize, mapQuantization, type Quantization, quantize, ungroup } from '../lower/quantization.js';
import { lowerElementwise, lowerReorder, plainTemporaryLike, type Reader, withoutBlocks } from '../lower/reorder.js';
import { dropOut, lowerDropoutMask, lowerDynamicScales, roundedAtRandom, withinRange } from '../lower/result-passes.js';
import { convert, type Expression } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import { orderOf, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import type { Attributes } from './attributes.js';
import type { Lowering } from './descriptor.js';
import { alignedView } from './quantization.js';

export type NamedViews = Readonly<Record<string, View>>;

/** `make`, which keeps its results in `made` and is called once for each view. */
function once(make: (view: View) => View, made = new Map<View, View>()): (view: View) => View {
  return (view) => {
    const result = made.get(view) ?? make(view);
    made.set(view, result);
    return result;
  };
}

export class AttributeLowering {
  private readonly dst: View;
  private readonly quantizations = new Map<View, Quantization>();
  /** The options that nothing has applied yet, by what they wait for: a source to be read, or an output written. */
  private readonly unused = new Map<View, string>();
  private readonly targets = new Map<View, View>();
  /** The outputs that are first computed in f32, and rounded by a pass of their own. */
  private readonly deferred: readonly View[];
  private readonly dynamicScales: View | undefined;
  private readonly withoutBlocks = once((view) => withoutBlocks(this.program, view));
  private readonly target = once((view) => this.makeTarget(view), this.targets);
  private dropoutMask: View | undefined;

  /** `scalesResult` is as in `Definition`. */
  constructor(
    private readonly program: ProgramBuilder,
    private readonly views: NamedViews,
    private readonly attributes: Attributes,
    main: string,
    private readonly scalesResult: boolean,
  ) {
    this.dst = views[main];
    for (const parameter of attributes.parameters) {
      const tensor = views[parameter.tensor];
      const view = alignedView(parameter, views[parameter.name], tensor);
      if (parameter.isDynamic) this.dynamicScales = view;
      this.quantizations.set(tensor, { ...this.quantizations.get(tensor), [parameter.kind]: view });
      this.unused.set(tensor, parameter.option);
    }
    if (attributes.hasDropout) this.unused.set(this.dst, 'dropout');
    if (attributes.chain.length > 0) this.unused.set(this.dst, 'postOps');
    const stochastic = attributes.stochastic.map((name) => views[name]);
    this.deferred = this.dynamicScales ? [...stochastic, this.dst] : stochastic;
  }

  run(lower: (lowering: Lowering<string, string>) => void): void {
    const { program, views, dst } = this;
    program.fpmath = this.attributes.fpmath;
    const readOver =
      (space: readonly Extent[]): Reader =>
      (view) =>
        read(this.withoutBlocks(view), space);
    if (this.attributes.hasDropout) {
      const { dropoutMask, dropoutProbability, dropoutSeed, dropoutOffset } = views;
      this.dropoutMask = dropoutMask ? this.target(dropoutMask) : program.temporary('u8', dst.shape, orderOf(dst));
      lowerDropoutMask(program, this.dropoutMask, dropoutProbability, dropoutSeed, dropoutOffset);
    }
    lower({
      program,
      views,
      isBare: this.unused.size === 0 && this.deferred.length === 0,
      plain: once((view) => this.plain(view)),
      read: (view, space = dst.shape) => this.valueOf(view, readOver(space)),
      factors: (src, weights) => this.factors(src, weights),
      target: this.target,
      output: (write) => write(this.target(dst), (result) => this.finish(result, readOver(dst.shape))),
      outputElementwise: (compute) => {
        lowerElementwise(program, this.deferred.includes(dst) ? this.target(dst) : dst, (reader) =>
          this.finish(
            compute((view) => this.valueOf(view, reader)),
            reader,
          ),
        );
      },
    });
    const unrounded = this.attributes.stochastic.filter((name) => !this.targets.has(views[name]));
    const [ignored] = [...this.unused.values(), ...unrounded.map((name) => `rounding.${name}`)];
    if (ignored) throw new InvalidArgumentError(ignored, 'does not apply to this primitive');
    for (const [output, written] of this.targets) {
      if (this.deferred.includes(output)) this.round(written, output);
      else if (written !== output) lowerReorder(program, written, output);
    }
  }

  private makeTarget(output: View): View {
    return this.deferred.includes(output)
      ? plainTemporaryLike(this.program, { ...output, dtype: 'f32' })
      : this.unblocked(output);
  }

  private unblocked(output: View): View {
    return output.blocks.length === 0 ? output : plainTemporaryLike(this.program, output);
  }

  /** A source's scales and zero points, which the caller then applies. */
  private take(view: View): Quantization {
    if (view === this.dst) return {};
    this.unused.delete(view);
    const quantization = this.quantizations.get(view) ?? {};
    return this.scalesResult && view === this.views.src ? { zeroPoints: quantization.zeroPoints } : quantization;
  }

  private parametersOf(
    quantization: Quantization | undefined,
    { shape }: View,
    reader: Reader,
  ): Quantization<Expression> {
    return mapQuantization(quantization, (parameter) => reader(ungroup(this.program, parameter, shape)));
  }

  private valueOf(view: View, reader: Reader): Expression {
    // Less its zero point, an s32 might wrap around.
    const element = view.dtype === 's32' ? convert(reader(view), 'f32') : reader(view);
    return convert(dequantize(element, this.parametersOf(this.take(view), view, reader)), 'f32');
  }

  private plain(view: View): View {
    const { scales, zeroPoints } = this.take(view);
    if (!scales && !zeroPoints) return this.withoutBlocks(view);
    const copy = plainTemporaryLike(this.program, { ...view, dtype: 'f32' });
    lowerElementwise(this.program, copy, (reader) => this.valueOf(view, reader));
    return copy;
  }

  private factors(src: View, weights: View): [src: View, attributes: FactorAttributes] {
    return [this.withoutBlocks(src), { src: this.take(src), weights: this.take(weights) }];
  }

  /** Everything between an operation's result and the rounding to the main output's type. */
  private finish(result: Expression, reader: Reader): Expression {
    const { views, dst, dropoutMask } = this;
    const readFloat: Reader = (view) => convert(reader(view), 'f32');
    let value = convert(result, 'f32');
    this.unused.delete(dst);
    if (this.scalesResult) {
      const { scales } = this.quantizations.get(views.src) ?? {};
      value = dequantize(value, this.parametersOf({ scales }, views.src, reader));
    }
    if (dropoutMask)
      value = dropOut(value, reader(dropoutMask), reader({ ...views.dropoutProbability, shape: [], strides: [] }));
    value = this.attributes.chain.apply(value, readFloat, { ...views, dst });
    return this.dynamicScales ? value : quantize(value, this.parametersOf(this.quantizations.get(dst), dst, reader));
  }

  private round(result: View, output: View): void {
    const { program, views, dynamicScales } = this;
    const reader: Reader = (view) => read(view, output.shape);
    let value = reader(result);
    if (dynamicScales && output === this.dst) {
      lowerDynamicScales(program, result, output.dtype, dynamicScales);
      const parameters = this.parametersOf(this.quantizations.get(output), output, reader);
      value = withinRange(quantize(value, parameters, true), output.dtype);
    }
    if (this.attributes.stochastic.some((name) => views[name] === output)) {
      value = roundedAtRandom(value, output, views.roundingSeed);
    }
    const target = this.unblocked(output);
    lowerMap(program, target, value);
    if (target !== output) lowerReorder(program, target, output);
  }
}
