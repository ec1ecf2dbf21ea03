// Checks what the two directions of a recurrent network have in common: its sizes, its cell and its parameters.
import {
  checkChoice,
  checkInteger,
  type DataType,
  type DescriptorLike,
  InvalidArgumentError,
  MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import type { AttributeOptions } from '../../api/attribute-options.js';
import {
  checkImplied,
  checkRank,
  checkShapeIs,
  checkTensor,
  type DestinationLike,
  optional,
} from '../../api/tensors.js';
import {
  CELLS,
  PEEPHOLE_GATES,
  type RnnActivation,
  type RnnAlgorithm,
  rnnActivations,
  rnnAlgorithms,
} from '../../lower/rnn/cells.js';
import {
  type Network,
  type RnnDirection,
  reversalsOf,
  rnnDirections,
  workspaceLength,
} from '../../lower/rnn/network.js';
import * as extent from '../../problem/extent.js';

/** Each step of each layer takes a few launches, of which a plan holds 2^20. */
const MAX_CELLS = 2 ** 16;

export const RNN_FLOAT_TYPES: readonly DataType[] = ['f32', 'bf16', 'f16'];

/** T steps of N samples go through L layers, in D directions. A cell has G gates of H channels, and a state of C. */
export interface RnnNetworkOptions extends Pick<AttributeOptions, 'fpmath' | 'accumulation' | 'scratchpad'> {
  readonly algorithm: RnnAlgorithm;
  /** For `vanilla_rnn`. Default: `tanh`. */
  readonly activation?: RnnActivation;
  /** Default: `left2right`. */
  readonly direction?: RnnDirection;
  /** [L, D, source channels, G, H]. With the tag `any`, weights are packed for the engine. */
  readonly weightsLayer: DescriptorLike;
  /** [L, D, C, G, H] */
  readonly weightsIter: DescriptorLike;
  /** [L, D, 3, H], for an LSTM. */
  readonly weightsPeephole?: DestinationLike;
  /** [L, D, H, C], for an LSTM. Without it, C is H. */
  readonly weightsProjection?: DescriptorLike;
  /** [T, N, 1]. The two AUGRU algorithms always have this argument. */
  readonly attention?: DestinationLike;
}

export const NETWORK_OPTIONS = [
  'algorithm',
  'activation',
  'direction',
  'weightsLayer',
  'weightsIter',
  'weightsPeephole',
  'weightsProjection',
  'attention',
  'fpmath',
  'accumulation',
  'scratchpad',
] as const;

/** Each is also the shape of its gradient. */
type Shapes = Readonly<Record<'srcIter' | 'iterC' | 'bias' | 'dstLayer' | 'dstIter', Shape>>;

export interface CheckedNetwork {
  readonly network: Network;
  readonly shapes: Shapes;
  readonly parameters: {
    readonly weightsLayer: MemoryDescriptor;
    readonly weightsIter: MemoryDescriptor;
    readonly weightsProjection: MemoryDescriptor | undefined;
    readonly weightsPeephole: MemoryDescriptor | undefined;
    readonly attention: MemoryDescriptor | undefined;
  };
  readonly workspace: MemoryDescriptor;
}

/** Refuses the given options, with the reason. */
export function refuse(options: object, names: readonly string[], reason: string): void {
  const name = names.find((candidate) => (options as Record<string, unknown>)[candidate] !== undefined);
  if (name) throw new InvalidArgumentError(name, `expected nothing, since ${reason}`);
}

export function checkTypes(
  descriptors: Readonly<Record<string, MemoryDescriptor | undefined>>,
  allowed: readonly DataType[],
): void {
  for (const [name, descriptor] of Object.entries(descriptors)) {
    if (descriptor) checkChoice(`${name}.dtype`, descriptor.dtype, allowed);
  }
}

function checkRanked(argument: string, given: DescriptorLike, rank: number): MemoryDescriptor {
  const descriptor = checkTensor(argument, given);
  checkRank(argument, descriptor, rank, rank);
  return descriptor;
}

/** `source` is `srcLayer` or its gradient. `layoutOf` chooses for weights that are `any`. */
export function checkNetwork(
  options: RnnNetworkOptions,
  [sourceName, source]: readonly [string, MemoryDescriptor],
  layoutOf: (weights: MemoryDescriptor) => MemoryDescriptor,
): CheckedNetwork {
  const algorithm = checkChoice('algorithm', options.algorithm, rnnAlgorithms);
  const direction = checkChoice('direction', options.direction ?? 'left2right', rnnDirections);
  const activation = checkChoice('activation', options.activation ?? 'tanh', rnnActivations);
  const cell = CELLS[algorithm];
  if (algorithm !== 'vanilla_rnn') refuse(options, ['activation'], `${algorithm} has its own activations`);
  if (!cell.hasAttention) refuse(options, ['attention', 'diffAttention'], `${algorithm} has no attention`);
  if (!cell.hasMemory) {
    const states = ['srcIterC', 'dstIterC', 'diffSrcIterC', 'diffDstIterC'];
    refuse(options, ['weightsPeephole', 'weightsProjection', ...states], `${algorithm} is not an LSTM`);
  }

  checkRank(sourceName, source, 3, 3);
  const weightsLayer = checkRanked('weightsLayer', options.weightsLayer, 5);
  const weightsIter = checkRanked('weightsIter', options.weightsIter, 5);
  const projection = optional(options.weightsProjection, (given) => checkRanked('weightsProjection', given, 4));
  const [steps, batch, sourceChannels] = source.shape;
  const layers = checkInteger('weightsLayer.shape[0]', weightsLayer.shape[0], 1, MAX_CELLS);
  checkInteger(`${sourceName}.shape[0]`, steps, 0, Math.floor(MAX_CELLS / layers));
  const stack = [layers, reversalsOf({ direction }).length];
  const gateChannels = weightsLayer.shape[4];
  const stateChannels = projection?.shape[3] ?? gateChannels;
  // A single step never multiplies a state of its own, so the one that it starts from may have any size.
  const initialChannels = steps === 1 && !cell.keepsState ? weightsIter.shape[2] : stateChannels;
  checkShapeIs('weightsLayer', weightsLayer, [...stack, sourceChannels, cell.gates, gateChannels]);
  checkShapeIs('weightsIter', weightsIter, [...stack, initialChannels, cell.gates, gateChannels]);
  if (projection) checkShapeIs('weightsProjection', projection, [...stack, gateChannels, stateChannels]);
  if (layers > 1 && sourceChannels !== stateChannels) {
    const reason = `as each of the ${layers} layers gives to the next`;
    throw new InvalidArgumentError(sourceName, `expected ${stateChannels} channels, ${reason}, got ${sourceChannels}`);
  }

  const sizes = { layers, steps, batch, sourceChannels, initialChannels, gateChannels, stateChannels };
  const network: Network = { algorithm, activation, direction, ...sizes, projects: projection !== undefined };
  const chosen = (weights: MemoryDescriptor): MemoryDescriptor => (weights.isAny ? layoutOf(weights) : weights);
  const weightsPeephole = optional(options.weightsPeephole, (given) =>
    checkImplied('weightsPeephole', given, [...stack, PEEPHOLE_GATES, gateChannels]),
  );
  const attention = cell.hasAttention ? checkImplied('attention', options.attention, [steps, batch, 1]) : undefined;
  checkTypes({ weightsPeephole, attention }, RNN_FLOAT_TYPES);
  return {
    network,
    shapes: {
      srcIter: [...stack, batch, initialChannels],
      iterC: [...stack, batch, gateChannels],
      bias: [...stack, cell.sums, gateChannels],
      dstLayer: [steps, batch, stateChannels * (direction === 'bidirectional_concat' ? 2 : 1)],
      dstIter: [...stack, batch, stateChannels],
    },
    parameters: {
      weightsLayer: chosen(weightsLayer),
      weightsIter: chosen(weightsIter),
      weightsProjection: optional(projection, chosen),
      weightsPeephole,
      attention,
    },
    workspace: MemoryDescriptor.from({ shape: [extent.concrete(workspaceLength(network))] }, 'workspace'),
  };
}
