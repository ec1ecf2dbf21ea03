// The options of a CPU engine, and the environment variables that give their defaults.
import { checkChoice, checkInteger, checkOptions, readSetting } from '@tsdnn/core';

const ISAS = ['avx2', 'avx512'] as const;
const GUARD_PAGES = ['none', 'before', 'after'] as const;

/** Above the core count of any one machine, and low enough that a slip cannot exhaust the process's threads. */
export const MAX_THREADS = 1024;

export type CpuIsa = (typeof ISAS)[number];
export type GuardPages = (typeof GUARD_PAGES)[number];

export interface CpuEngineOptions {
  /** There is one CPU device, number 0. */
  readonly index?: number;
  /** Default: TSDNN_THREADS, or else the processors that the affinity mask and the cgroup's quota allow. */
  readonly threads?: number;
  /** The widest instruction set to use. Default: TSDNN_MAX_CPU_ISA, or else the processor's widest. */
  readonly maxIsa?: CpuIsa;
  /**
   * For tests: puts a page that crashes the process when touched right before or after each storage and a kernel's
   * local memory, and fills new storages with NaN. Default: TSDNN_GUARD_PAGES, or else `none`.
   */
  readonly guardPages?: GuardPages;
}

export interface Settings {
  readonly index: number;
  readonly threads: number | undefined;
  readonly maxIsa: CpuIsa;
  readonly guardPages: GuardPages;
}

export function readSettings(options: CpuEngineOptions): Settings {
  checkOptions('options', options, ['index', 'threads', 'maxIsa', 'guardPages']);
  const [threadsSource, threads] = readSetting('threads', options.threads, 'TSDNN_THREADS');
  const [isaSource, maxIsa = 'avx512'] = readSetting('maxIsa', options.maxIsa, 'TSDNN_MAX_CPU_ISA');
  const [guardSource, guardPages = 'none'] = readSetting('guardPages', options.guardPages, 'TSDNN_GUARD_PAGES');
  return {
    index: checkInteger('index', options.index ?? 0),
    threads: threads === undefined ? undefined : checkInteger(threadsSource, threads, 1, MAX_THREADS),
    maxIsa: checkChoice(isaSource, maxIsa, ISAS),
    guardPages: checkChoice(guardSource, guardPages, GUARD_PAGES),
  };
}
