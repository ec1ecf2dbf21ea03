// Recurrent networks, backward: the gradients of the data and of the weights together.
import {
  checkFlag,
  checkOptions,
  type DescriptorLike,
  type Engine,
  type MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import { PrimitiveDescriptor } from '../../api/descriptor.js';
import {
  checkImplied,
  checkOutput,
  checkSeparateElements,
  checkSource,
  type DestinationLike,
  optional,
  withLayout,
} from '../../api/tensors.js';
import { lowerReorder } from '../../lower/reorder.js';
import { lowerRnnBackward } from '../../lower/rnn/backward.js';
import { rnnBackwardWeightsLayout } from '../../lower/rnn/weights.js';
import {
  checkNetwork,
  checkTypes,
  NETWORK_OPTIONS,
  RNN_FLOAT_TYPES,
  type RnnNetworkOptions,
  refuse,
} from './network.js';
import { plainViews } from './views.js';

/** Each gradient has the shape of its tensor. The source `workspace` comes from `describeRnn` with `training`. */
export interface RnnBackwardOptions extends RnnNetworkOptions {
  readonly diffSrcLayer: DescriptorLike;
  /** These are arguments wherever the network has their tensors. */
  readonly diffDstLayer?: DestinationLike;
  readonly diffAttention?: DestinationLike;
  readonly diffWeightsLayer?: DestinationLike;
  readonly diffWeightsIter?: DestinationLike;
  readonly diffWeightsPeephole?: DestinationLike;
  readonly diffWeightsProjection?: DestinationLike;
  /** These are arguments only if they are given. */
  readonly diffDstIter?: DestinationLike;
  readonly diffDstIterC?: DestinationLike;
  readonly diffSrcIter?: DestinationLike;
  readonly diffSrcIterC?: DestinationLike;
  readonly diffBias?: DestinationLike;
  /** Whether the gradients of the weights and the bias replace what their tensors hold. By default they are added. */
  readonly diffWeightsOverwrite?: boolean;
}

const PARAMETER_GRADIENTS = [
  'diffWeightsLayer',
  'diffWeightsIter',
  'diffWeightsPeephole',
  'diffWeightsProjection',
  'diffBias',
] as const;

const DATA_GRADIENTS = ['diffSrcLayer', 'diffSrcIter', 'diffSrcIterC', 'diffAttention'] as const;

type Gradient = (typeof PARAMETER_GRADIENTS | typeof DATA_GRADIENTS)[number];
type Output = 'diffSrcLayer' | 'diffWeightsLayer' | 'diffWeightsIter';

export type RnnBackwardDescriptor = PrimitiveDescriptor<
  'workspace' | 'weightsLayer' | 'weightsIter' | 'diffDstLayer',
  'weightsPeephole' | 'weightsProjection' | 'attention' | 'diffDstIter' | 'diffDstIterC',
  Output,
  Exclude<Gradient, Output>
>;

export function describeRnnBackward(engine: Engine, options: RnnBackwardOptions): RnnBackwardDescriptor {
  const own = ['diffDstLayer', 'diffDstIter', 'diffDstIterC', 'diffWeightsOverwrite'];
  checkOptions('options', options, [...NETWORK_OPTIONS, ...DATA_GRADIENTS, ...PARAMETER_GRADIENTS, ...own]);
  const diffSrcLayer = checkSeparateElements('diffSrcLayer', checkSource('diffSrcLayer', options.diffSrcLayer));
  const { network, shapes, parameters, workspace } = checkNetwork(options, ['diffSrcLayer', diffSrcLayer], (weights) =>
    weights.dtype === 'f32' ? rnnBackwardWeightsLayout(engine, weights.shape) : withLayout(weights),
  );
  const { weightsPeephole, weightsProjection, attention } = parameters;
  if (!weightsPeephole) refuse(options, ['diffWeightsPeephole'], 'there is no peephole');
  if (!weightsProjection) refuse(options, ['diffWeightsProjection'], 'there is no projection');

  const gradient = (name: Gradient, shape: Shape): MemoryDescriptor => checkOutput(name, options[name], shape);
  const sources = {
    workspace,
    ...parameters,
    diffDstLayer: checkImplied('diffDstLayer', options.diffDstLayer, shapes.dstLayer),
    diffDstIter: optional(options.diffDstIter, (given) => checkImplied('diffDstIter', given, shapes.dstIter)),
    diffDstIterC: optional(options.diffDstIterC, (given) => checkImplied('diffDstIterC', given, shapes.iterC)),
  };
  const outputs = {
    diffSrcLayer,
    diffSrcIter: optional(options.diffSrcIter, () => gradient('diffSrcIter', shapes.srcIter)),
    diffSrcIterC: optional(options.diffSrcIterC, () => gradient('diffSrcIterC', shapes.iterC)),
    diffAttention: attention && gradient('diffAttention', attention.shape),
    diffWeightsLayer: gradient('diffWeightsLayer', parameters.weightsLayer.shape),
    diffWeightsIter: gradient('diffWeightsIter', parameters.weightsIter.shape),
    diffWeightsPeephole: weightsPeephole && gradient('diffWeightsPeephole', weightsPeephole.shape),
    diffWeightsProjection: weightsProjection && gradient('diffWeightsProjection', weightsProjection.shape),
    diffBias: optional(options.diffBias, () => gradient('diffBias', shapes.bias)),
  };
  checkTypes({ ...sources, ...outputs }, RNN_FLOAT_TYPES);
  const overwrites = checkFlag('diffWeightsOverwrite', options.diffWeightsOverwrite);
  const updated = overwrites ? [] : PARAMETER_GRADIENTS.filter((name) => outputs[name]);

  return new PrimitiveDescriptor(engine, {
    sources,
    outputs,
    updated,
    attributes: options,
    lower(lowering): void {
      const { program, views } = lowering;
      const tensors = plainViews(views, outputs, lowering);
      for (const name of updated) {
        const [given, plain] = [views[name], tensors[name]];
        if (given && plain && given !== plain) lowerReorder(program, given, plain);
      }
      lowerRnnBackward(program, network, tensors, overwrites);
    },
  });
}
