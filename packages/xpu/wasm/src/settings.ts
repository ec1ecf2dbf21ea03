// The options of a WebAssembly engine, and their defaults.
import { checkFlag, checkInteger, checkOptions, readSetting } from '@tsdnn/core';
import { countProcessors, hasRelaxedSimd, hasSharedMemory } from './runtime.js';

/** Each thread is a worker with a heap of its own, which costs some megabytes and milliseconds. */
const MOST_DEFAULT_THREADS = 16;
const MOST_THREADS = 64;

/** All that 32-bit addresses reach. */
export const MAX_MEMORY_BYTES = 2 ** 32;

export interface WasmEngineOptions {
  /** There is one WebAssembly device, number 0. */
  readonly index?: number;
  /**
   * The most threads to use; the engine takes at most 64, and one without shared memory.
   * Default: TSDNN_THREADS, or else the processors, up to 16.
   */
  readonly threads?: number;
  /** The size that the engine's memory may grow to. Default: 4 GiB, or as much of that as the runtime grants. */
  readonly maxMemoryBytes?: number;
  /** `false` leaves it unused where the runtime has it, so that every machine rounds alike. */
  readonly relaxedSimd?: boolean;
  /** `false` makes the engine work as on a page that is not isolated. */
  readonly sharedMemory?: boolean;
}

export type Settings = Required<WasmEngineOptions>;

export function readSettings(options: WasmEngineOptions): Settings {
  checkOptions('options', options, ['index', 'threads', 'maxMemoryBytes', 'relaxedSimd', 'sharedMemory']);
  const threads = readThreads(options.threads);
  const sharedMemory = isAllowed('sharedMemory', options.sharedMemory) && hasSharedMemory();
  return {
    index: checkInteger('index', options.index ?? 0),
    threads: sharedMemory ? Math.min(threads, MOST_THREADS) : 1,
    maxMemoryBytes: checkInteger('maxMemoryBytes', options.maxMemoryBytes ?? MAX_MEMORY_BYTES, 0, MAX_MEMORY_BYTES),
    relaxedSimd: isAllowed('relaxedSimd', options.relaxedSimd) && hasRelaxedSimd(),
    sharedMemory,
  };
}

function readThreads(option: unknown): number {
  const [source, threads] = readSetting('threads', option, 'TSDNN_THREADS');
  return threads === undefined ? Math.min(countProcessors(), MOST_DEFAULT_THREADS) : checkInteger(source, threads, 1);
}

function isAllowed(argument: string, value: unknown = true): boolean {
  return checkFlag(argument, value);
}
