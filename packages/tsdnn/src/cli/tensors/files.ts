// Reports the system's refusals as the user's errors, which they are.
import { getSystemErrorMap } from 'node:util';
import { InvalidArgumentError } from '@tsdnn/core';

/** Awaits a file operation. If it fails, the error names `path` and gives the reason in the system's own words. */
export async function blaming<Result>(path: string, action: string, operation: Promise<Result>): Promise<Result> {
  try {
    return await operation;
  } catch (cause) {
    const { errno, message } = cause as NodeJS.ErrnoException;
    const reason = getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
    throw new InvalidArgumentError(path || '""', `cannot ${action}: ${reason}`, { cause });
  }
}
