// What a later process needs of a graph to run its stored plans: its ports, and where its constants are. With that,
// the graph itself is built only when a plan is missing.
import type { ValueCache } from '@tsdnn/primitives/lowering';
import { type GraphDescription, type Ports, portsOf } from '../description.js';
import { type Constant, type ConstantSource, type Node, sortNodes } from '../nodes/node.js';
import { JoinedSource } from './join-constants.js';

/** An outline or a plan with more bytes of constants that lie in no file, such as folded ones, is not kept on disk. */
export const MAX_OWN_BYTES = 4 * 2 ** 20;

type Contents = Uint8Array | ConstantSource;

export interface FileRange {
  /** As the importer calls it. */
  readonly file: string;
  readonly offset: number;
  readonly byteLength: number;
}

/** What an importer knows of a graph's making. */
export interface GraphOrigin {
  /** For this graph alone, with these very constants. */
  readonly cache: ValueCache;
  /** Where the contents of a large constant lie, if they are a file's. */
  locate(contents: Contents): FileRange | undefined;
  open(range: FileRange): Contents;
  /** Gets the outline, if the graph can have one. */
  keep?(outline: GraphOutline): void;
}

type Recipe =
  | { readonly bytes: Uint8Array }
  | { readonly range: FileRange }
  | { readonly parts: readonly { readonly recipe: Recipe; readonly rowBytes: number }[] };

/** It survives a structured clone. */
export interface GraphOutline extends Ports {
  readonly constants: readonly (Pick<Constant, 'count' | 'byteLength' | 'isDense'> & { readonly recipe: Recipe })[];
}

/** In an order that every process finds alike. */
export function constantsUnder(roots: Iterable<Node>): Constant[] {
  const constants = new Set<Constant>();
  for (const { op } of sortNodes([...roots])) if (op.kind === 'constant') constants.add(op.constant);
  return [...constants];
}

/** `graph` is prepared, and has no plan yet. */
export function outlineOf(graph: GraphDescription, origin: GraphOrigin): GraphOutline | undefined {
  let ownBytes = 0;
  const recipeOf = ({ bytes, source }: Pick<Constant, 'bytes' | 'source'>): Recipe => {
    if (source instanceof JoinedSource) {
      return { parts: source.parts.map((part) => ({ recipe: recipeOf(part), rowBytes: part.rowBytes })) };
    }
    const range = origin.locate((bytes ?? source) as Contents);
    if (range) return { range };
    ownBytes += bytes?.length ?? Infinity;
    return { bytes: bytes as Uint8Array };
  };
  const constants = constantsUnder(graph.constants.values()).map((constant) => {
    const { count, byteLength, isDense } = constant;
    return { count, byteLength, isDense, recipe: recipeOf(constant) };
  });
  return ownBytes <= MAX_OWN_BYTES ? { ...portsOf(graph), constants } : undefined;
}

export function constantsOf({ constants }: GraphOutline, origin: GraphOrigin): Constant[] {
  const follow = (recipe: Recipe): Pick<Constant, 'bytes' | 'source'> => {
    if ('parts' in recipe) {
      const parts = recipe.parts.map(({ recipe: own, rowBytes }) => ({ ...follow(own), rowBytes }));
      return { bytes: undefined, source: new JoinedSource(parts) };
    }
    const contents = 'range' in recipe ? origin.open(recipe.range) : recipe.bytes;
    return 'read' in contents ? { bytes: undefined, source: contents } : { bytes: contents, source: undefined };
  };
  return constants.map(({ recipe, ...facts }) => ({ ...facts, shared: true, ...follow(recipe) }));
}

/** Puts the outline's `constants` in the place of the graph's own, so that all plans share their forms. */
export function adoptConstants(graph: GraphDescription, constants: readonly Constant[]): void {
  const own = new Map(constantsUnder(graph.constants.values()).map((constant, at) => [constant, constants[at]]));
  for (const { op } of sortNodes([...graph.constants.values()])) {
    if (op.kind === 'constant') Object.assign(op, { constant: own.get(op.constant) ?? op.constant });
  }
}
