// Lets the caller follow a load, and end it.

export interface LoadProgress {
  /** The model's file is read, then any external weights, and then it is compiled. */
  readonly stage: 'model' | 'weights' | 'compile';
  /** In bytes. Compiling goes from 0 to 1. */
  readonly done: number;
  /** Undefined if a server does not tell it. */
  readonly total: number | undefined;
}

export interface Watch {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: LoadProgress) => void;
}

/** Thrown through the code that explains failures, for an error that is the caller's own. */
export class Interruption extends Error {}

/** Every report is also a point at which the load may end. */
export function report({ signal, onProgress }: Watch, progress: LoadProgress): void {
  try {
    onProgress?.(progress);
    signal?.throwIfAborted();
  } catch (cause) {
    throw new Interruption('the load was interrupted', { cause });
  }
}
