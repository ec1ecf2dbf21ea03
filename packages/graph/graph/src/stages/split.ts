// Splits ops into stages wherever a shape, a branch or a loop depends on data, so that the host can read it in between.
import { ancestorsOf, type GraphDescription, type Op, type Value } from '../description.js';
import { isComputable } from '../ops/computable.js';

/** An input this small may be a shape or a setting, whose every value is worth a plan. */
const MAX_SETTING_ELEMENTS = 16;

/** Ops that one plan holds, or a branch or a loop that the host steers. */
export type Stage = { readonly ops: readonly Op[] } | { readonly steered: Op };

export class Splitter {
  /** The constants and what follows from them alone. Every stage has those that it needs for itself. */
  readonly fixed: Set<Value | undefined>;
  readonly fixedOps: readonly Op[];
  /** The values whose elements can be known when a plan is made. */
  private readonly known: Set<Value | undefined>;

  constructor({ inputs, constants, ops }: GraphDescription) {
    const fixed = new Set([undefined, ...constants.keys()]);
    this.fixed = fixed;
    this.fixedOps = ops.filter(({ operands, results, control }) => {
      const isFixed = !control && operands.every((operand) => fixed.has(operand));
      if (isFixed) for (const result of results) fixed.add(result);
      return isFixed;
    });
    const settings = inputs.filter(
      ({ shape }) =>
        shape.reduce((count: number, size) => count * (typeof size === 'number' ? size : Infinity), 1) <=
        MAX_SETTING_ELEMENTS,
    );
    this.known = new Set([...fixed, ...settings.map(({ value }) => value)]);
  }

  /** The first and the last stage are ops, if need be none. */
  split(inputs: readonly Value[], ops: readonly Op[]): Stage[] {
    const stages: Stage[] = [];
    const readable = new Set<Value | undefined>(inputs);
    let open: Op[] = [];
    const close = (): void => {
      stages.push({ ops: open });
      for (const result of open.flatMap(({ results }) => results)) readable.add(result);
      open = [];
    };
    for (const op of ops) {
      if (op.results.every((result) => this.fixed.has(result))) continue;
      if (!this.fitsPlan(op)) {
        close();
        stages.push({ steered: op });
        for (const result of op.results) readable.add(result);
        continue;
      }
      if (this.unknownOperands(op).some((operand) => !readable.has(operand))) close();
      open.push(op);
      this.propagate(op);
    }
    close();
    return stages;
  }

  /** The values that `ops` and `results` need from elsewhere, apart from the fixed ones. */
  needsOf(ops: readonly Op[], results: readonly Value[]): Value[] {
    const made = new Set(ops.flatMap((op) => op.results));
    return [...ancestorsOf(ops, results)].filter((value) => !made.has(value) && !this.fixed.has(value));
  }

  private unknownOperands({ definition, operands }: Op): (Value | undefined)[] {
    return operands.filter((operand, at) => definition.operands[at]?.known && !this.known.has(operand));
  }

  private propagate(op: Op): void {
    const isKnown =
      op.definition.ignoresElements || (isComputable(op) && op.operands.every((operand) => this.known.has(operand)));
    if (isKnown) for (const result of op.results) this.known.add(result);
  }

  /** A branch does, if nothing in its blocks depends on data. */
  private fitsPlan({ control }: Op): boolean {
    if (control?.kind !== 'branch') return !control;
    return control.blocks.every(({ ops }) =>
      ops.every((op) => {
        this.propagate(op);
        return this.unknownOperands(op).length === 0 && this.fitsPlan(op);
      }),
    );
  }
}
