// Products of one source with several constant weights, such as attention's three projections, become one wider
// product, of which each is a slice. This works on ops, so that the joined weights belong to the graph and to no plan.
import { extent } from '@tsdnn/primitives/lowering';
import type { GraphDescription, Op, Value } from '../description.js';
import { arrayOf, constantNode, literalOf } from '../nodes/create.js';
import type { Node } from '../nodes/node.js';
import type { OpDefinition } from '../ops/definition.js';
import { ELEMENTWISE_OPS } from '../ops/elementwise.js';
import { OPS } from '../ops/table.js';
import { VIEW_OPS } from '../ops/views.js';
import { joinConstants } from './join-constants.js';

const [CONCAT, SPLIT] = [OPS.concat, OPS.split] as OpDefinition[];
const ELEMENTWISE = new Set<unknown>(Object.values(ELEMENTWISE_OPS));
const VIEWS = new Set<unknown>(Object.values(VIEW_OPS));

/** These read a slice where it lies. After any other op, the slice would cost the pass that an epilogue saves. */
const READERS = new Set<unknown>([OPS.matmul, OPS.convolution, OPS.pooling]);

/** Views and factors between a slice and its reader are followed this far. */
const MAX_STEPS = 8;

class SiblingMerger {
  readonly constants: Map<Value, Node>;
  /** What takes the place of each op that has changed. */
  readonly replacements = new Map<Op, readonly Op[]>();
  private readonly consumers = new Map<Value | undefined, Op[]>();
  private readonly outputs: ReadonlySet<Value>;

  constructor(graph: GraphDescription) {
    this.constants = new Map(graph.constants);
    this.outputs = new Set(graph.outputs.map(({ value }) => value));
    for (const op of graph.ops) for (const operand of op.operands) addTo(this.consumers, operand, op);
    for (const [source, ops] of this.consumers) {
      const families = new Map<string | undefined, Op[]>();
      for (const op of ops) if (op.operands[0] === source) addTo(families, this.familyOf(op), op);
      for (const [family, siblings] of families) if (family && siblings.length > 1) this.merge(siblings);
    }
  }

  private shapeOf(value: Value | undefined): readonly number[] | undefined {
    return this.constants.get(value as Value)?.shape as number[] | undefined;
  }

  /** Equal for products that can be joined, and undefined for any other op. */
  private familyOf({ definition, operands, attributes }: Op): string | undefined {
    const [, weights, bias] = operands;
    const shape = this.shapeOf(weights) ?? [];
    if (definition === OPS.matmul) return shape.length === 2 ? `${weights?.dtype} ${shape[0]}` : undefined;
    const isPointwise = shape.length > 2 && extent.product(shape.slice(2)) === 1 && attributes.groups === 1;
    if (definition !== OPS.convolution || !isPointwise || (bias && `${this.shapeOf(bias)}` !== `${shape[0]}`))
      return undefined;
    return JSON.stringify([weights?.dtype, bias?.dtype, shape.slice(1), attributes]);
  }

  private merge(siblings: readonly Op[]): void {
    const isMatmul = siblings[0].definition === OPS.matmul;
    const axis = isMatmul ? -1 : 0;
    const widths = siblings.map(({ operands }) => this.shapeOf(operands[1])?.at(axis) as number);
    const layers = [siblings];
    for (let next = this.follow(siblings, widths, isMatmul); next; next = this.follow(next, widths, isMatmul))
      layers.push(next);
    const ends = layers[layers.length - 1].map(({ results }) => results[0]);
    if (!ends.every((end) => this.isOnlyRead(end))) return;

    const ops: Op[] = [];
    let joined = siblings[0].operands[0];
    for (const layer of layers) {
      const [first] = layer;
      const operands = first.operands.map((operand, at) => {
        if (!operand || !this.constants.has(operand)) return operand && joined;
        const [pieces, whole] = [layer.map((op) => op.operands[at]), { dtype: operand.dtype }];
        const nodes = pieces.map((piece) => this.constants.get(piece as Value) as Node);
        const constant = joinConstants(nodes, axis);
        if (constant) this.constants.set(whole, constant);
        else
          ops.push({
            definition: CONCAT,
            operands: pieces,
            attributes: { axis },
            results: [whole],
            label: first.label,
          });
        return whole;
      });
      joined = { dtype: first.results[0].dtype };
      ops.push({ ...first, operands, results: [joined], merged: layer.map(({ label }) => label) });
    }
    const sizes: Value = { dtype: 's32' };
    this.constants.set(sizes, constantNode('s32', [widths.length], arrayOf('s32', widths), true));
    const attributes = { axis: isMatmul ? -1 : 1, parts: ends.length };
    ops.push({ definition: SPLIT, operands: [joined, sizes], attributes, results: ends, label: siblings[0].label });
    for (const op of layers.flat()) this.replacements.set(op, op === siblings[0] ? ops : []);
  }

  /** The element-wise op that comes next for all alike, such as a bias or an activation. */
  private follow(layer: readonly Op[], widths: readonly number[], takesVectors: boolean): Op[] | undefined {
    const next: Op[] = [];
    for (const [at, { results }] of layer.entries()) {
      const [result] = results;
      const [op, ...others] = this.consumers.get(result) ?? [];
      if (!op || others.length > 0 || this.outputs.has(result) || !ELEMENTWISE.has(op.definition)) return undefined;
      const [first = op] = next;
      const fits = (operand: Value | undefined, slot: number): boolean =>
        operand?.dtype === first.operands[slot]?.dtype &&
        (operand === result
          ? first.operands[slot] === layer[0].results[0]
          : takesVectors && `${this.shapeOf(operand)}` === `${widths[at]}`);
      const isAlike =
        op.definition === first.definition &&
        Object.entries(op.attributes).every(([name, value]) => value === first.attributes[name]);
      if (!isAlike || !op.operands.every(fits)) return undefined;
      next.push(op);
    }
    return next;
  }

  private isOnlyRead(value: Value, steps = 0): boolean {
    if (this.outputs.has(value) || steps > MAX_STEPS) return false;
    return (this.consumers.get(value) ?? []).every(({ definition, operands, results }) => {
      if (definition.ignoresElements || READERS.has(definition)) return true;
      const isFree = VIEWS.has(definition) || (definition === OPS.mul && operands.some((one) => this.isLiteral(one)));
      return isFree && results.every((result) => this.isOnlyRead(result, steps + 1));
    });
  }

  private isLiteral(value: Value | undefined): boolean {
    const node = this.constants.get(value as Value);
    return node !== undefined && literalOf(node) !== undefined;
  }
}

function addTo<Key>(lists: Map<Key, Op[]>, key: Key, op: Op): void {
  const list = lists.get(key);
  if (list) list.push(op);
  else lists.set(key, [op]);
}

/** `graph` has its constants folded. If the result is another graph, it has new ones to fold. */
export function mergeSiblings(graph: GraphDescription): GraphDescription {
  const { constants, replacements } = new SiblingMerger(graph);
  if (replacements.size === 0) return graph;
  return { ...graph, constants, ops: graph.ops.flatMap((op) => replacements.get(op) ?? op) };
}
