// Fusion. Going backwards, a node joins its consumers' kernel if they are all in one, and it costs nothing there.
import { FUNCTIONS, type Linear } from '@tsdnn/primitives/lowering';
import { broadcastCoordinates, composeAll, ownCoordinates, sameCoordinates } from '../nodes/coordinates.js';
import { literalOf } from '../nodes/create.js';
import { isAnchor, isMap, isView, type Node, sameSizes, typicalCount } from '../nodes/node.js';
import { isDecoder } from '../nodes/quantization.js';
import { isNarrowNumber } from '../nodes/types.js';
import { alignmentOf, canRevisitRows, inputCoordinates, type KernelGroup, spaceWithReduction } from './kernel-group.js';
import type { Rewritten } from './rewrite.js';
import { VectorAxes } from './vector-axes.js';

/** These keep a kernel's code short, and its addresses in registers. */
const MAX_MEMBERS = 48;
const MAX_SOURCES = 16;

/** The instructions a point that a kernel may spend on recomputing broadcast values, rather than loading them. */
const MAX_REPEATED_COST = 4;

/** Each piece of a concat that is read in place costs a masked load at every point. */
const MAX_PIECES_READ_IN_PLACE = 3;

export interface Fusion {
  /** By root. */
  readonly groups: ReadonlyMap<Node, KernelGroup>;
  /** The nodes that have a place in memory. Every other is computed, or read through, by the kernels that use it. */
  readonly stored: ReadonlySet<Node>;
}

export interface FusionLimits {
  readonly fuse: boolean;
  /** The most tensors that one kernel may read. */
  readonly maxSources: number;
  /** The nodes that each reader computes for itself, however often. */
  readonly recomputed?: ReadonlySet<Node>;
  /** Up to this size, a mask is better made one element at a time than by one more launch. */
  readonly maxScalarMask?: number;
}

interface OpenGroup extends KernelGroup {
  /** What the members so far read. */
  readonly sources: Set<Node>;
  host?: OpenGroup;
  repeatedCost: number;
  /** `channels` are lookups of whole vectors of them. */
  lookups: 'none' | 'channels' | 'any';
}

/** One place where a kernel needs a node's elements. */
interface Use {
  readonly group: OpenGroup;
  readonly coordinates: readonly Linear[];
  /** How many times an element is asked for, in all. */
  readonly points: number;
  /** Whether it feeds an index, or other work that is done one element at a time anyway. */
  readonly isScalar: boolean;
}

/** For each node, the anchor or reduction that it would be the last part of, if left to itself. */
function findPrincipals({ nodes, uses }: Rewritten): Map<Node, Node> {
  const principals = new Map<Node, Node>();
  for (const node of nodes) {
    if (isAnchor(node) || node.op.kind === 'reduce') principals.set(node, node);
    if (!['map', 'cast', 'nearest'].includes(node.op.kind) || isDecoder(node)) continue;
    const leader = node.inputs.find((input) => {
      const principal = principals.get(input);
      if (!principal) return false;
      const isStatistic = principal.op.kind === 'reduce' && sameSizes(input.shape, principal.shape);
      if (sameSizes(input.shape, node.shape)) return isStatistic || uses.get(input) === 1;
      return isStatistic && sameSizes(node.shape, principal.inputs[0].shape) && canRevisitRows(principal);
    });
    if (leader) principals.set(node, principals.get(leader) as Node);
  }
  return principals;
}

function suitsEpilogue(lookups: OpenGroup['lookups'], { op }: Node): boolean {
  return lookups === 'none' || (lookups === 'channels' && op.kind === 'convolution');
}

/** Whether the kernel has room for an anchor or a reduction that is needed at `use`. */
function admits({ group, coordinates, isScalar }: Use, principal: Node): boolean {
  if (group.anchor || isScalar) return false;
  const own = broadcastCoordinates(principal.shape, coordinates, group.space.length);
  if (!isAnchor(principal)) return spaceWithReduction(group, principal, own) !== undefined;
  return (
    group.reduced.length === 0 &&
    suitsEpilogue(group.lookups, principal) &&
    alignmentOf(principal.shape, own, group.space)?.repeats.length === 0
  );
}

function sourcesOf({ inputs }: Node): Node[] {
  return inputs.filter((input) => literalOf(input) === undefined);
}

/** The kernel now reads the node's inputs in its place. */
function readThrough({ sources }: OpenGroup, node: Node): void {
  sources.delete(node);
  for (const source of sourcesOf(node)) sources.add(source);
}

class Fuser implements Fusion {
  readonly groups = new Map<Node, OpenGroup>();
  readonly stored: Set<Node>;
  private readonly uses = new Map<Node, Use[]>();
  private readonly principals: ReadonlyMap<Node, Node>;
  private readonly vectorAxes: VectorAxes;
  private readonly maxSources: number;

  constructor(
    private readonly graph: Rewritten,
    private readonly limits: FusionLimits,
  ) {
    this.stored = new Set(graph.outputs);
    this.principals = findPrincipals(graph);
    this.vectorAxes = new VectorAxes(graph.nodes);
    this.maxSources = Math.min(MAX_SOURCES, limits.maxSources);
    for (const node of graph.nodes.toReversed()) {
      if (node.op.kind === 'reduce' && limits.fuse && !this.stored.has(node)) this.boardRiders(node);
      const uses = this.usesOf(node);
      if (uses.length > 0 || this.stored.has(node)) this.place(node, uses);
    }
  }

  private usesOf(node: Node): Use[] {
    return (this.uses.get(node) ?? []).map((use) => (use.group.host ? { ...use, group: use.group.host } : use));
  }

  /** An output that only follows from a reduction's rows is stored by the kernel that goes over them again anyway. */
  private boardRiders(reduction: Node): void {
    const uses = this.usesOf(reduction);
    const main = uses.find(({ group }) => sameSizes(group.space, reduction.inputs[0].shape));
    if (!main || !admits(main, reduction)) return;
    const { group: host } = main;
    for (const { group, coordinates } of uses) {
      const { root, space, anchor, members, sources } = group;
      const isStatistic = !anchor && group.lookups === 'none' && sameSizes(space, reduction.shape);
      const isLast = this.graph.uses.get(root) === 1 && this.graph.outputs.includes(root);
      // A source that has its place already may come after the host.
      const isEarly = [...sources].every((source) => !this.stored.has(source));
      const fits =
        host.members.size + members.size <= MAX_MEMBERS && host.sources.size + sources.size <= this.maxSources;
      if (group.host || !isStatistic || !isLast || !isEarly || !fits || !sameCoordinates(coordinates, main.coordinates))
        continue;
      group.host = host;
      host.riders.push(root);
      for (const member of members) host.members.add(member);
      for (const source of sources) host.sources.add(source);
    }
  }

  private place(node: Node, uses: readonly Use[]): void {
    const { op, inputs } = node;
    const isFree = !this.stored.has(node);
    if (op.kind === 'remap' && isFree) {
      for (const use of uses) {
        readThrough(use.group, node);
        this.addUse(inputs[0], {
          ...use,
          coordinates: composeAll(op.coordinates, use.coordinates, use.group.space.length),
        });
      }
    } else if (isFree && this.isRecomputed(node, uses)) {
      for (const use of uses) this.enter(node, use);
    } else if (op.kind === 'concat') {
      if (!isFree || !this.readPiecesInPlace(node, uses)) this.stored.add(node);
      for (const piece of sourcesOf(node)) this.stored.add(piece);
    } else if (isView(node) || op.kind === 'input' || op.kind === 'constant' || op.kind === 'lowered') {
      for (const kept of [node, ...inputs]) this.stored.add(kept);
    } else if (op.kind === 'sequence') {
      if (!isFree || (this.vectorAxes.isScalarWork(node) && !uses.every((use) => use.isScalar))) this.open(node);
    } else if (isFree && this.canDecodeInPlace(node, uses)) {
      for (const use of uses) this.enter(node, use);
    } else if (!isFree || !this.tryToJoin(node, uses)) {
      this.open(node);
    }
  }

  private addUse(node: Node, use: Use): void {
    if (literalOf(node) !== undefined) return;
    const uses = this.uses.get(node);
    if (uses) uses.push(use);
    else this.uses.set(node, [use]);
  }

  private readPiecesInPlace(node: Node, uses: readonly Use[]): boolean {
    if (!this.limits.fuse || node.inputs.length > MAX_PIECES_READ_IN_PLACE) return false;
    if (!uses.every(({ group }) => this.hasRoom(group, node))) return false;
    for (const { group } of uses) readThrough(group, node);
    return true;
  }

  /** Each reader decodes narrow elements for itself, which costs less than loading f32. */
  private canDecodeInPlace(node: Node, uses: readonly Use[]): boolean {
    return this.limits.fuse && isDecoder(node) && uses.every(({ group }) => this.hasRoom(group, node));
  }

  private isRecomputed(node: Node, uses: readonly Use[]): boolean {
    const isChosen = node.op.kind !== 'reshape' && this.limits.recomputed?.has(node) === true;
    return isChosen && uses.every(({ group }) => this.hasRoom(group, node));
  }

  private hasRoom({ sources }: OpenGroup, node: Node): boolean {
    return sources.size - 1 + sourcesOf(node).filter((source) => !sources.has(source)).length <= this.maxSources;
  }

  private open(root: Node): void {
    const { shape } = root;
    const group: OpenGroup = {
      root,
      members: new Set(),
      riders: [],
      space: shape,
      reduced: [],
      sources: new Set(),
      repeatedCost: 0,
      lookups: 'none',
    };
    this.groups.set(root, group);
    this.stored.add(root);
    const points = typicalCount(shape);
    const isMask = isMap(root, 'select') && sourcesOf(root).length === 1 && !this.principals.has(root);
    const isScalar = isMask && points <= (this.limits.maxScalarMask ?? 0);
    this.enter(root, { group, coordinates: ownCoordinates(shape), points, isScalar });
  }

  private tryToJoin(node: Node, uses: readonly Use[]): boolean {
    const [{ group, coordinates }] = uses;
    const { op, dtype } = node;
    const isOneUse = uses.every((use) => use.group === group && sameCoordinates(use.coordinates, coordinates));
    if (!this.limits.fuse || !isOneUse) return false;
    if (group.members.size >= MAX_MEMBERS || !this.hasRoom(group, node)) return false;
    // Registers are wider than narrow integers, so it takes a store to wrap them.
    if (isNarrowNumber(dtype) && op.kind !== 'nearest' && op.kind !== 'gather') return false;

    const count = typicalCount(node.shape);
    const isScalar = uses.every((use) => use.isScalar);
    if (this.vectorAxes.isScalarWork(node) ? !isScalar : isScalar && dtype === 'f32' && count > 1) return false;
    if (op.kind === 'gather' && group.anchor && !suitsEpilogue(this.lookupsWith(group, node), group.anchor.node))
      return false;

    // Tearing a node from its principal would save no store.
    const principal = this.principals.get(node);
    const use = { group, coordinates, isScalar, points: uses.reduce((most, { points }) => Math.max(most, points), 0) };
    if (principal && !admits(use, principal)) return false;
    // What is computed from a row's statistics is computed once for the row.
    if (principal && sameSizes(principal.shape, node.shape)) use.points = count;
    if (use.points > count && !isScalar) {
      const cost = op.kind === 'map' ? FUNCTIONS[op.name].cost : 1;
      if (group.repeatedCost + cost > MAX_REPEATED_COST) return false;
      group.repeatedCost += cost;
    }
    this.enter(node, use);
    return true;
  }

  private lookupsWith({ lookups }: OpenGroup, gather: Node): OpenGroup['lookups'] {
    return lookups !== 'any' && this.vectorAxes.looksUpChannels(gather) ? 'channels' : 'any';
  }

  private enter(node: Node, use: Use): void {
    const { group, coordinates } = use;
    const { op, inputs, shape } = node;
    group.members.add(node);
    readThrough(group, node);
    if (isAnchor(node)) group.anchor = { node, axes: alignmentOf(shape, coordinates, group.space)?.axes ?? [] };
    if (op.kind === 'reduce') Object.assign(group, spaceWithReduction(group, node, coordinates));
    if (op.kind === 'gather') group.lookups = this.lookupsWith(group, node);

    const isScalar = use.isScalar || op.kind === 'gather' || this.vectorAxes.isScalarWork(node);
    const points = op.kind === 'reduce' ? typicalCount(inputs[0].shape) : use.points;
    inputs.forEach((input, at) => {
      if (isAnchor(node) || (op.kind === 'gather' && at === 0)) {
        this.stored.add(input);
      } else {
        const read = inputCoordinates(group, node, input, coordinates, group.space.length);
        this.addUse(input, { group, points, isScalar, coordinates: read });
      }
    });
  }
}

export function fuse(graph: Rewritten, limits: FusionLimits): Fusion {
  return new Fuser(graph, limits);
}
