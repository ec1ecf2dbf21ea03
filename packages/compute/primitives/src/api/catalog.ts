// Every operation as users get it: on a checked engine, through its primitive cache, and with the verbose log.
import type { Engine } from '@tsdnn/core';
import * as binary from '../operations/binary.js';
import * as concat from '../operations/concat.js';
import * as convolutionBackward from '../operations/convolution/backward.js';
import * as convolutionForward from '../operations/convolution/forward.js';
import * as eltwise from '../operations/eltwise.js';
import * as innerProduct from '../operations/inner-product.js';
import * as lrn from '../operations/lrn.js';
import * as matmul from '../operations/matmul.js';
import * as normalizationBackward from '../operations/normalization/backward.js';
import * as normalizationForward from '../operations/normalization/forward.js';
import * as pooling from '../operations/pooling.js';
import * as prelu from '../operations/prelu.js';
import * as reduction from '../operations/reduction.js';
import * as reorder from '../operations/reorder.js';
import * as resampling from '../operations/resampling.js';
import * as rnnBackward from '../operations/rnn/backward.js';
import * as rnnForward from '../operations/rnn/forward.js';
import * as shuffle from '../operations/shuffle.js';
import * as softmax from '../operations/softmax.js';
import * as sparseMatmul from '../operations/sparse-matmul.js';
import * as sum from '../operations/sum.js';
import { PrimitiveCache } from './cache.js';
import type { PrimitiveDescriptor } from './descriptor.js';
import { benchArguments } from './verbose/drivers.js';
import { loggedOperations, VerboseLog } from './verbose/log.js';

function listed<Options extends object, Described>(
  primitive: string,
  describe: (engine: Engine, options: Options) => Described,
): (engine: Engine, options: Options) => Described {
  return (engine, options) => {
    const operations = loggedOperations();
    const start = operations ? performance.now() : 0;
    const described = PrimitiveCache.of(engine).obtain(
      primitive,
      options,
      () => describe(engine, options) as PrimitiveDescriptor,
    );
    described.log =
      operations &&
      new VerboseLog(operations, {
        engine,
        primitive,
        implementation: described.implementation,
        describingMilliseconds: performance.now() - start,
        benchArguments: benchArguments(primitive, options, described.descriptors),
      });
    return described as Described;
  };
}

export const describeBatchNorm = listed('batchNorm', normalizationForward.describeBatchNorm);
export const describeBatchNormBackward = listed('batchNormBackward', normalizationBackward.describeBatchNormBackward);
export const describeBinary = listed('binary', binary.describeBinary);
export const describeConcat = listed('concat', concat.describeConcat);
export const describeConvolution = listed('convolution', convolutionForward.describeConvolution);
export const describeConvolutionBackwardData = listed(
  'convolutionBackwardData',
  convolutionBackward.describeConvolutionBackwardData,
);
export const describeConvolutionBackwardWeights = listed(
  'convolutionBackwardWeights',
  convolutionBackward.describeConvolutionBackwardWeights,
);
export const describeDeconvolution = listed('deconvolution', convolutionForward.describeDeconvolution);
export const describeDeconvolutionBackwardData = listed(
  'deconvolutionBackwardData',
  convolutionBackward.describeDeconvolutionBackwardData,
);
export const describeDeconvolutionBackwardWeights = listed(
  'deconvolutionBackwardWeights',
  convolutionBackward.describeDeconvolutionBackwardWeights,
);
export const describeEltwise = listed('eltwise', eltwise.describeEltwise);
export const describeEltwiseBackward = listed('eltwiseBackward', eltwise.describeEltwiseBackward);
export const describeGroupNorm = listed('groupNorm', normalizationForward.describeGroupNorm);
export const describeGroupNormBackward = listed('groupNormBackward', normalizationBackward.describeGroupNormBackward);
export const describeInnerProduct = listed('innerProduct', innerProduct.describeInnerProduct);
export const describeInnerProductBackwardData = listed(
  'innerProductBackwardData',
  innerProduct.describeInnerProductBackwardData,
);
export const describeInnerProductBackwardWeights = listed(
  'innerProductBackwardWeights',
  innerProduct.describeInnerProductBackwardWeights,
);
export const describeLayerNorm = listed('layerNorm', normalizationForward.describeLayerNorm);
export const describeLayerNormBackward = listed('layerNormBackward', normalizationBackward.describeLayerNormBackward);
export const describeLrn = listed('lrn', lrn.describeLrn);
export const describeLrnBackward = listed('lrnBackward', lrn.describeLrnBackward);
export const describeMatmul = listed('matmul', matmul.describeMatmul);
export const describePooling = listed('pooling', pooling.describePooling);
export const describePoolingBackward = listed('poolingBackward', pooling.describePoolingBackward);
export const describePrelu = listed('prelu', prelu.describePrelu);
export const describePreluBackward = listed('preluBackward', prelu.describePreluBackward);
export const describeReduction = listed('reduction', reduction.describeReduction);
export const describeReorder = listed('reorder', reorder.describeReorder);
export const describeResampling = listed('resampling', resampling.describeResampling);
export const describeResamplingBackward = listed('resamplingBackward', resampling.describeResamplingBackward);
export const describeRnn = listed('rnn', rnnForward.describeRnn);
export const describeRnnBackward = listed('rnnBackward', rnnBackward.describeRnnBackward);
export const describeShuffle = listed('shuffle', shuffle.describeShuffle);
export const describeShuffleBackward = listed('shuffleBackward', shuffle.describeShuffleBackward);
export const describeSoftmax = listed('softmax', softmax.describeSoftmax);
export const describeSoftmaxBackward = listed('softmaxBackward', softmax.describeSoftmaxBackward);
export const describeSparseMatmul = listed('sparseMatmul', sparseMatmul.describeSparseMatmul);
export const describeSum = listed('sum', sum.describeSum);
