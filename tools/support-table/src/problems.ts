// A small f32 problem of each primitive, in each of its directions and algorithms, as arguments of `tsdnn bench`.
import { type Problem, parseCases } from '@tsdnn/bench';
import * as primitives from '@tsdnn/primitives';

const WEIGHTED = '--dir=FWD_B,BWD_D,BWD_WB';
const BOTH = '--dir=FWD_D,BWD_D';
const NORMALIZING = '--dir=FWD_D,BWD_DW --flags=CH';

const LINES = [
  `--conv ${WEIGHTED} --alg=${primitives.convolutionAlgorithms} ic8ih4oc8kh1`,
  `--deconv ${WEIGHTED} --alg=${primitives.convolutionAlgorithms} ic8ih4oc8kh1`,
  `--ip ${WEIGHTED} ic8oc8`,
  '--matmul --encoding=,csr:: 8x8:8x8',
  `--rnn --prop=FWD_I,BWD_DW --alg=${primitives.rnnAlgorithms} t2sic8`,
  `--pool ${BOTH} --alg=${primitives.poolingAlgorithms} ic8ih4kh2`,
  `--lrn ${BOTH} --alg=${primitives.lrnAlgorithms} ic8ih4`,
  `--resampling ${BOTH} --alg=${primitives.resamplingAlgorithms} ic8ih2oh4`,
  `--bnorm ${NORMALIZING} ic8ih4`,
  `--gnorm ${NORMALIZING} g2ic8ih4`,
  `--lnorm ${NORMALIZING} 8x8`,
  `--softmax ${BOTH} --alg=${primitives.softmaxAlgorithms} 8x8`,
  `--reduction --alg=${primitives.reductionAlgorithms} 8x8:8x1`,
  `--eltwise ${BOTH} --alpha=1 --beta=2 --alg=${primitives.eltwiseAlgorithms} 8x8`,
  '--prelu --dir=FWD_D,BWD_DW 8x8:1x8',
  `--binary --alg=${primitives.binaryAlgorithms},select 8x8:8x8`,
  '--sum 8x8',
  '--reorder 8x8',
  '--concat 8x8:8x8',
  `--shuffle ${BOTH} --group=2 8x8`,
];

/** By operation, a problem for each algorithm. */
export function listProblems(): Map<string, Problem[]> {
  const problems = new Map<string, Problem[]>();
  for (const { problem } of parseCases(LINES.join(' ').split(' '))) {
    problems.set(problem.operation, [...(problems.get(problem.operation) ?? []), problem]);
  }
  return problems;
}
