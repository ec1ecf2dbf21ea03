// How a case ended, in benchdnn's words.
import { InvalidArgumentError, OutOfMemoryError, UnavailableError, UnimplementedError } from '@tsdnn/core';
import type { Case } from '../input/cases.js';
import type { Performance } from '../report/perf-template.js';
import type { Verdict } from './check.js';

export type Status =
  'PASSED' | 'FAILED' | 'SKIPPED' | 'UNIMPLEMENTED' | 'INVALID_ARGUMENTS' | 'LISTED' | 'INITIALIZED' | 'EXECUTED';

export interface Outcome {
  readonly status: Status;
  readonly reason?: string;
  readonly implementation?: string;
  readonly verdict?: Verdict;
  readonly performance?: Performance;
}

/** The outcome of a case that needs no engine, if it is one. */
export function outcomeWithoutEngine({ common, lacking }: Case, index: number): Outcome | undefined {
  if (index < common.start) return { status: 'SKIPPED', reason: 'Skip-start option hit' };
  if (common.mode === 'L') return { status: 'LISTED' };
  if (lacking.length > 0) return { status: 'UNIMPLEMENTED', reason: `no support for ${lacking.join(' ')}` };
  return undefined;
}

export function failureOf(error: unknown): Outcome {
  return { status: statusOf(error), reason: error instanceof Error ? error.message : String(error) };
}

function statusOf(error: unknown): Status {
  if (error instanceof UnimplementedError) return 'UNIMPLEMENTED';
  if (error instanceof InvalidArgumentError) return 'INVALID_ARGUMENTS';
  return error instanceof OutOfMemoryError || error instanceof UnavailableError ? 'SKIPPED' : 'FAILED';
}
