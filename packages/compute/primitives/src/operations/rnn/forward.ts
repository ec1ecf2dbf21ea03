// Recurrent networks, forward.
import {
  checkFlag,
  checkNumber,
  checkOptions,
  type DescriptorLike,
  type Engine,
  InvalidArgumentError,
  type MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import { PrimitiveDescriptor } from '../../api/descriptor.js';
import {
  checkBroadcast,
  checkImplied,
  checkOutput,
  checkSource,
  type DestinationLike,
  optional,
} from '../../api/tensors.js';
import { lowerRnn } from '../../lower/rnn/forward.js';
import type { RnnQuantization } from '../../lower/rnn/network.js';
import { rnnWeightsLayout } from '../../lower/rnn/weights.js';
import {
  checkNetwork,
  checkTypes,
  NETWORK_OPTIONS,
  RNN_FLOAT_TYPES,
  type RnnNetworkOptions,
  refuse,
} from './network.js';
import { plainViews } from './views.js';

/** An optional tensor is an argument only if it is given. `{}` will do, since its shape follows from the others. */
export interface RnnOptions extends RnnNetworkOptions {
  /** [T, N, source channels]. The states are rounded to its type. */
  readonly srcLayer: DescriptorLike;
  /** The first states, [L, D, N, C], and an LSTM's cell states, [L, D, N, H]. Default: zeros. */
  readonly srcIter?: DestinationLike;
  readonly srcIterC?: DestinationLike;
  /** [L, D, G, H], with a fourth gate for the linear-before-reset algorithms. */
  readonly bias?: DestinationLike;
  /** [T, N, C], or [T, N, 2C] for `bidirectional_concat`. It is always an argument. */
  readonly dstLayer?: DestinationLike;
  /** The last states. */
  readonly dstIter?: DestinationLike;
  readonly dstIterC?: DestinationLike;
  /** Adds the output `workspace`, which the backward direction reads. */
  readonly training?: boolean;
  /** For a `srcLayer` of u8 or s8: such tensors hold `real * scale + shift`. Default: 1 and 0. */
  readonly quantization?: Partial<RnnQuantization>;
  /** With such a source, weights are s8 and hold `real * scale`. These broadcast to [G, H] and [C]. Default: [1]. */
  readonly weightsScales?: DescriptorLike;
  readonly weightsProjectionScales?: DescriptorLike;
}

type OptionalSource =
  | 'srcIter'
  | 'srcIterC'
  | 'bias'
  | 'attention'
  | 'weightsPeephole'
  | 'weightsProjection'
  | 'weightsScales'
  | 'weightsProjectionScales';

export type RnnDescriptor = PrimitiveDescriptor<
  'srcLayer' | 'weightsLayer' | 'weightsIter',
  OptionalSource,
  'dstLayer',
  'dstIter' | 'dstIterC' | 'workspace'
>;

const TENSOR_OPTIONS = ['srcLayer', 'srcIter', 'srcIterC', 'bias', 'dstLayer', 'dstIter', 'dstIterC'];
const QUANTIZATION_OPTIONS = ['quantization', 'weightsScales', 'weightsProjectionScales'];

function checkQuantization(given: Partial<RnnQuantization> = {}): RnnQuantization {
  checkOptions('quantization', given, ['scale', 'shift']);
  const scale = checkNumber('quantization.scale', given.scale ?? 1);
  const shift = checkNumber('quantization.shift', given.shift ?? 0);
  if (scale > 0 && Number.isFinite(scale + shift)) return { scale, shift };
  throw new InvalidArgumentError(
    'quantization',
    `expected a positive scale and a finite shift, got ${scale} and ${shift}`,
  );
}

function checkScales(argument: string, given: DescriptorLike | undefined, shape: Shape): MemoryDescriptor {
  return checkBroadcast(argument, checkSource(argument, given ?? { shape: [1] }), shape);
}

export function describeRnn(engine: Engine, options: RnnOptions): RnnDescriptor {
  checkOptions('options', options, [...NETWORK_OPTIONS, ...TENSOR_OPTIONS, ...QUANTIZATION_OPTIONS, 'training']);
  const srcLayer = checkSource('srcLayer', options.srcLayer);
  checkTypes({ srcLayer }, [...RNN_FLOAT_TYPES, 'u8', 's8']);
  const { network, shapes, parameters, workspace } = checkNetwork(options, ['srcLayer', srcLayer], ({ shape, dtype }) =>
    rnnWeightsLayout(engine, srcLayer.dtype, shape, dtype),
  );
  const { weightsLayer, weightsIter, weightsProjection } = parameters;
  const isQuantized = !RNN_FLOAT_TYPES.includes(srcLayer.dtype);
  const training = checkFlag('training', options.training);
  if (!isQuantized) refuse(options, QUANTIZATION_OPTIONS, `srcLayer is ${srcLayer.dtype}`);
  if (!weightsProjection) refuse(options, ['weightsProjectionScales'], 'there is no projection');
  if (isQuantized && training) throw new InvalidArgumentError('training', `expected false for ${srcLayer.dtype}`);

  const srcIter = optional(options.srcIter, (given) => checkImplied('srcIter', given, shapes.srcIter));
  const srcIterC = optional(options.srcIterC, (given) => checkImplied('srcIterC', given, shapes.iterC));
  const bias = optional(options.bias, (given) => checkImplied('bias', given, shapes.bias));
  const scalesOf = (name: 'weightsScales' | 'weightsProjectionScales', shape?: Shape): MemoryDescriptor | undefined =>
    isQuantized && shape ? checkScales(name, options[name], shape) : undefined;
  const scales = {
    weightsScales: scalesOf('weightsScales', weightsLayer.shape.slice(-2)),
    weightsProjectionScales: scalesOf('weightsProjectionScales', weightsProjection?.shape.slice(-1)),
  };
  const dstLayer = checkOutput('dstLayer', options.dstLayer, shapes.dstLayer);
  const dstIter = optional(options.dstIter, (given) => checkOutput('dstIter', given, shapes.dstIter));
  const dstIterC = optional(options.dstIterC, (given) => checkOutput('dstIterC', given, shapes.iterC));
  checkTypes({ weightsLayer, weightsIter, weightsProjection }, isQuantized ? ['s8'] : RNN_FLOAT_TYPES);
  checkTypes({ srcIter, dstLayer, dstIter }, [...new Set([...RNN_FLOAT_TYPES, srcLayer.dtype])]);
  checkTypes({ srcIterC, dstIterC, bias, ...scales }, RNN_FLOAT_TYPES);

  const quantization = isQuantized ? checkQuantization(options.quantization) : undefined;
  const outputs = { dstLayer, dstIter, dstIterC, workspace: training ? workspace : undefined };
  return new PrimitiveDescriptor(engine, {
    sources: { srcLayer, srcIter, srcIterC, ...parameters, bias, ...scales },
    outputs,
    attributes: options,
    lower: (lowering) =>
      lowerRnn(lowering.program, { ...network, quantization }, plainViews(lowering.views, outputs, lowering)),
  });
}
