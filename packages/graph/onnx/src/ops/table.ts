// The importer of every ONNX op that tsdnn takes.
import { describeValue, UnimplementedError } from '@tsdnn/core';
import { functionKeyOf, isDefaultDomain, type OnnxFile } from '../file/decode.js';
import type { NodeProto } from '../file/proto.js';
import type { Importer } from '../node.js';
import { ATTENTION_IMPORTERS } from './attention/standard.js';
import { CONTROL_IMPORTERS } from './control.js';
import { determinant } from './determinant.js';
import { einsum } from './einsum.js';
import { ELEMENTWISE_IMPORTERS } from './elementwise.js';
import { SIGNAL_IMPORTERS } from './fourier/signals.js';
import { INTEGER_IMPORTERS } from './integers.js';
import { LAYER_IMPORTERS } from './layers.js';
import { MICROSOFT_IMPORTERS } from './microsoft.js';
import { NORM_IMPORTERS } from './norms.js';
import { ORDERING_IMPORTERS } from './ordering.js';
import { PATTERN_IMPORTERS } from './patterns.js';
import { QUANTIZATION_IMPORTERS } from './quantization.js';
import { RANDOM_IMPORTERS } from './random.js';
import { RECURRENT_IMPORTERS } from './recurrent.js';
import { REGION_IMPORTERS } from './regions.js';
import { RESIZE_IMPORTERS } from './resize.js';
import { SAMPLING_IMPORTERS } from './sampling.js';
import { SCATTER_IMPORTERS } from './scatter.js';
import { SELECTION_IMPORTERS } from './selection.js';
import { SEQUENCE_IMPORTERS } from './sequences.js';
import { TENSOR_IMPORTERS } from './tensors.js';
import { WINDOW_IMPORTERS } from './windows.js';

const DEFAULT_IMPORTERS = [
  ATTENTION_IMPORTERS,
  CONTROL_IMPORTERS,
  { Det: determinant, Einsum: einsum },
  ELEMENTWISE_IMPORTERS,
  INTEGER_IMPORTERS,
  LAYER_IMPORTERS,
  NORM_IMPORTERS,
  ORDERING_IMPORTERS,
  PATTERN_IMPORTERS,
  QUANTIZATION_IMPORTERS,
  RECURRENT_IMPORTERS,
  RESIZE_IMPORTERS,
  RANDOM_IMPORTERS,
  REGION_IMPORTERS,
  SAMPLING_IMPORTERS,
  SEQUENCE_IMPORTERS,
  SIGNAL_IMPORTERS,
  SCATTER_IMPORTERS,
  SELECTION_IMPORTERS,
  TENSOR_IMPORTERS,
  WINDOW_IMPORTERS,
];

const IMPORTERS: ReadonlyMap<string, Importer> = new Map([
  ...DEFAULT_IMPORTERS.flatMap((importers) => Object.entries(importers)),
  ...Object.entries(MICROSOFT_IMPORTERS).map(([name, importer]) => [`com.microsoft.${name}`, importer] as const),
]);

/** The names of the ops that `loadOnnx` takes. Those outside the default domain start with their own. */
export const supportedOnnxOps: readonly string[] = [...IMPORTERS.keys()].sort();

/** More than ONNX has ops, so that only a damaged file's list is cut short. */
const MAX_LISTED_OPS = 256;

function nameOf({ domain, opType }: NodeProto): string {
  return isDefaultDomain(domain) ? opType : `${domain}.${opType}`;
}

export function importerOf(node: NodeProto): Importer | undefined {
  return IMPORTERS.get(nameOf(node));
}

/** Names them all at once, so that nobody finds them one export at a time. */
export function refuseUnsupportedOps(modelName: string, { nodes, functions }: OnnxFile): void {
  const counts = new Map<string, number>();
  for (const node of nodes) {
    if (importerOf(node) || functions.has(functionKeyOf(node))) continue;
    counts.set(nameOf(node), (counts.get(nameOf(node)) ?? 0) + 1);
  }
  if (counts.size === 0) return;
  const listed = [...counts].sort().slice(0, MAX_LISTED_OPS);
  const list = listed.map(([name, count]) => `${describeValue(name)} (${count} ${count === 1 ? 'node' : 'nodes'})`);
  throw new UnimplementedError(`${modelName} has ops that are not supported: ${list.join(', ')}`);
}
