// The messages between an engine and the process that holds its device. The engine numbers what it makes, so that
// it never has to wait for a handle.
import {
  type BackendPlan,
  BuildError,
  type Capabilities,
  type Command,
  DeviceError,
  type DeviceInfo,
  type KernelCode,
  OutOfMemoryError,
  UnavailableError,
  UnimplementedError,
} from '@tsdnn/core';

export type Numbered = Readonly<Record<'storage' | 'kernel' | 'plan' | 'queue', number>>;

export interface Opened {
  readonly device: DeviceInfo;
  readonly capabilities: Capabilities;
  readonly hasTimer: boolean;
}

export interface Ended {
  /** Empty, unless it is a read. */
  readonly bytes: Uint8Array;
  /** Of a command on a queue that is timed. */
  readonly times?: number[];
}

/** What the process does. It starts each call before the next. */
export interface Service {
  list(): Promise<DeviceInfo[]>;
  open(index: number): Promise<Opened>;
  allocate(storage: number, byteLength: number): void;
  load(kernels: readonly number[], code: KernelCode): Promise<void>;
  record(number: number, plan: BackendPlan<Numbered>): void;
  createQueue(queue: number, isTimed: boolean): void;
  /** A read comes without its bytes, and `readBytes` says how many it wants. */
  submit(queue: number, command: Command<Numbered>, readBytes: number): Promise<Ended>;
  free(handle: number): void;
}

export interface Request {
  readonly serial: number;
  readonly method: keyof Service;
  readonly parameters: readonly unknown[];
}

interface SentError {
  readonly name: string;
  readonly message: string;
  readonly log?: string;
}

export interface Reply {
  readonly serial: number;
  readonly result?: unknown;
  readonly error?: SentError;
}

const PLAIN_ERRORS: Readonly<Record<string, new (message: string) => Error>> = {
  OutOfMemoryError,
  UnavailableError,
  UnimplementedError,
};

/** A structured clone would drop the class. */
export function packError(error: unknown): SentError {
  const { name, message, log } = error as SentError;
  return { name, message, log };
}

export function unpackError({ name, message, log }: SentError): Error {
  if (log !== undefined) return new BuildError(message.split('\n')[0], log);
  return new (PLAIN_ERRORS[name] ?? DeviceError)(message);
}
