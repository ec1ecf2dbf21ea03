// Every error that tsdnn raises on purpose. Each has a class to catch and a stable `code`.

export type ErrorCode =
  | 'invalid-argument'
  | 'disposed'
  | 'unimplemented'
  | 'unavailable'
  | 'out-of-memory'
  | 'build-failed'
  | 'device'
  | 'invalid-model';

export abstract class TsdnnError extends Error {
  abstract readonly code: ErrorCode;
  /** Spelt out in each class, because minifiers rename classes. */
  abstract override readonly name: string;
}

/** A value that the caller passed is wrong. The message reads "ARGUMENT: PROBLEM". */
export class InvalidArgumentError extends TsdnnError {
  override readonly name: string = 'InvalidArgumentError';
  readonly code: ErrorCode = 'invalid-argument';

  constructor(
    readonly argument: string,
    readonly problem: string,
    options?: ErrorOptions,
  ) {
    super(`${argument}: ${problem}`, options);
  }
}

/** A resource was used after its `dispose()`. */
export class DisposedError extends InvalidArgumentError {
  override readonly name: string = 'DisposedError';
  override readonly code = 'disposed';

  constructor(argument: string) {
    super(argument, 'is already disposed; expected one that is still alive');
  }
}

/** The request is meaningful, but tsdnn cannot serve it. */
export class UnimplementedError extends TsdnnError {
  override readonly name: string = 'UnimplementedError';
  readonly code = 'unimplemented';
}

/** The machine lacks a driver, an addon or a device. */
export class UnavailableError extends TsdnnError {
  override readonly name: string = 'UnavailableError';
  readonly code = 'unavailable';
}

export class OutOfMemoryError extends TsdnnError {
  override readonly name: string = 'OutOfMemoryError';
  readonly code = 'out-of-memory';
}

/** A driver refused a kernel. */
export class BuildError extends TsdnnError {
  override readonly name: string = 'BuildError';
  readonly code = 'build-failed';

  constructor(
    message: string,
    readonly log: string,
  ) {
    super(`${message}\n${log}`.trimEnd());
  }
}

/** A driver call failed, or the device was lost. */
export class DeviceError extends TsdnnError {
  override readonly name: string = 'DeviceError';
  readonly code = 'device';
}

/** A model or graph is malformed. */
export class InvalidModelError extends TsdnnError {
  override readonly name: string = 'InvalidModelError';
  readonly code = 'invalid-model';
}
