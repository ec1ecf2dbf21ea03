// The importer of every ONNX op that tsdnn takes.
import { describeValue, UnimplementedError } from '@tsdnn/core';
import type { NodeProto } from 'onnx-buf';
import { isDefaultDomain } from '../file/decode.js';
import type { Importer } from '../node.js';
import { ELEMENTWISE_IMPORTERS } from './elementwise.js';
import { LAYER_IMPORTERS } from './layers.js';
import { RESIZE_IMPORTERS } from './resize.js';
import { TENSOR_IMPORTERS } from './tensors.js';

export const IMPORTERS: ReadonlyMap<string, Importer> = new Map(
  Object.entries({ ...ELEMENTWISE_IMPORTERS, ...TENSOR_IMPORTERS, ...LAYER_IMPORTERS, ...RESIZE_IMPORTERS }),
);

/** The names of the ops of ONNX's default domain that `loadOnnx` takes. */
export const supportedOnnxOps: readonly string[] = [...IMPORTERS.keys()].sort();

/** More than ONNX has ops, so that only a damaged file's list is cut short. */
const MAX_LISTED_OPS = 256;

/** Names them all at once, so that nobody finds them one export at a time. */
export function refuseUnsupportedOps(modelName: string, nodes: readonly NodeProto[]): void {
  const counts = new Map<string, number>();
  for (const { domain, opType } of nodes) {
    if (isDefaultDomain(domain) && IMPORTERS.has(opType)) continue;
    const name = isDefaultDomain(domain) ? opType : `${domain}.${opType}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  if (counts.size === 0) return;
  const listed = [...counts].sort().slice(0, MAX_LISTED_OPS);
  const list = listed.map(([name, count]) => `${describeValue(name)} (${count} ${count === 1 ? 'node' : 'nodes'})`);
  throw new UnimplementedError(`${modelName} has ops that are not supported: ${list.join(', ')}`);
}
