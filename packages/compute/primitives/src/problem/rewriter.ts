// Moves expressions from one space to another, and replaces nodes, keeping shared nodes and bounds shared.
import type { Access } from './access.js';
import type { Expression } from './expression.js';
import { type Bound, compose, type Linear } from './linear.js';

export class Rewriter {
  private readonly bounds = new Map<Bound, Bound>();
  private readonly expressions: Map<Expression, Expression>;

  /**
   * `replacements` are already in the new space, and are not rewritten. Where the new space is larger than the old,
   * `domain` tells the points that the old one had: every access and reduction gets these bounds.
   */
  constructor(
    private readonly linear: (old: Linear) => Linear,
    replacements: Iterable<readonly [Expression, Expression]> = [],
    private readonly domain: readonly Bound[] = [],
  ) {
    this.expressions = new Map(replacements);
  }

  /** A rewriter under which old coordinate `i` is `coordinates[i]`, a function over a space of `rank` axes. */
  static into(
    rank: number,
    coordinates: readonly Linear[],
    replacements?: Iterable<readonly [Expression, Expression]>,
    domain?: readonly Bound[],
  ): Rewriter {
    return new Rewriter((old) => compose(old, coordinates, rank), replacements, domain);
  }

  access(access: Access): Access {
    return {
      ...access,
      address: this.linear(access.address),
      bounds: this.restrict(access.bounds),
      lookups: access.lookups.map((lookup) => ({ ...lookup, index: this.expression(lookup.index) })),
    };
  }

  expression(old: Expression): Expression {
    const rewritten = this.expressions.get(old) ?? this.rebuild(old);
    this.expressions.set(old, rewritten);
    return rewritten;
  }

  private restrict(bounds: readonly Bound[]): Bound[] {
    return [...bounds.map((bound) => this.bound(bound)), ...this.domain];
  }

  private bound(old: Bound): Bound {
    const rewritten = this.bounds.get(old) ?? { position: this.linear(old.position), limit: old.limit };
    this.bounds.set(old, rewritten);
    return rewritten;
  }

  private rebuild(old: Expression): Expression {
    switch (old.kind) {
      case 'position':
        return { ...old, position: this.linear(old.position) };
      case 'inside':
        return { ...old, bounds: old.bounds.map((bound) => this.bound(bound)) };
      case 'load':
        return { ...old, access: this.access(old.access) };
      case 'convert':
        return { ...old, operand: this.expression(old.operand) };
      case 'apply':
        return { ...old, operands: old.operands.map((operand) => this.expression(operand)) };
      case 'reduce':
        return { ...old, operand: this.expression(old.operand), bounds: this.restrict(old.bounds) };
      default:
        return old;
    }
  }
}
