// A backend that passes everything on to a device in another process.
import type {
  Backend,
  BackendPlan,
  Capabilities,
  Command,
  Completion,
  DeviceInfo,
  KernelCode,
  Timer,
} from '@tsdnn/core';
import type { Connection } from './connection.js';
import type { Numbered, Opened } from './protocol.js';
import { translateCommand, translatePlan } from './translate.js';

const NO_BYTES = new Uint8Array();

const asItIs = (handle: number): number => handle;

export class RemoteBackend implements Backend<Numbered> {
  readonly name = 'webgpu';
  readonly device: DeviceInfo;
  readonly capabilities: Capabilities;
  readonly timer: Timer<Numbered> | undefined;
  readonly #lastTimes = new Map<number, number[]>();
  #lastNumber = 0;
  /** Errors come late, so later work may have used what was left undone. As on a local device, the first is final. */
  #firstError: unknown;

  constructor(
    private readonly connection: Connection,
    { device, capabilities, hasTimer }: Opened,
  ) {
    this.device = device;
    this.capabilities = capabilities;
    const lastTimes = (queue: number): number[] => this.#lastTimes.get(queue) ?? [];
    this.timer = hasTimer ? { createQueue: () => this.createQueue(true), lastTimes } : undefined;
  }

  allocate(byteLength: number): number {
    return this.#create((storage) => this.connection.call('allocate', storage, byteLength));
  }

  async load(code: KernelCode): Promise<number[]> {
    const kernels = code.kernels.map(() => ++this.#lastNumber);
    await this.connection.waitFor(this.connection.call('load', kernels, code));
    return kernels;
  }

  record(plan: BackendPlan<Numbered>): number {
    return this.#create((number) =>
      this.connection.call('record', number, translatePlan<Numbered, Numbered>(plan, asItIs)),
    );
  }

  createQueue(isTimed = false): number {
    return this.#create((queue) => this.connection.call('createQueue', queue, isTimed));
  }

  submit(queue: number, command: Command<Numbered>): Completion {
    const readInto = command.kind === 'read' ? command.bytes : NO_BYTES;
    const sent = translateCommand<Numbered, Numbered>(command, asItIs, NO_BYTES);
    let hasEnded = false;
    const ended = this.#watch(
      this.connection.call('submit', queue, sent, readInto.length).then(({ bytes, times }) => {
        readInto.set(bytes);
        if (times) this.#lastTimes.set(queue, times);
      }),
    ).then(() => {
      hasEnded = true;
      return this.#firstError;
    });
    return {
      hasEnded: () => hasEnded,
      wait: async (): Promise<void> => {
        const error = await this.connection.waitFor(ended);
        if (error) throw error;
      },
    };
  }

  free(handle: number): void {
    this.#lastTimes.delete(handle);
    void this.#watch(this.connection.call('free', handle));
  }

  close(): void {
    this.connection.close();
  }

  #create(request: (handle: number) => Promise<void>): number {
    void this.#watch(request(++this.#lastNumber));
    return this.#lastNumber;
  }

  #watch(call: Promise<void>): Promise<void> {
    return call.catch((error) => {
      this.#firstError ??= error;
    });
  }
}
