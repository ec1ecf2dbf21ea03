// Starts a process for a device, and calls its service.
import { type ChildProcess, fork } from 'node:child_process';
import { DeviceError } from '@tsdnn/core';
import { type Reply, type Request, type Service, unpackError } from './protocol.js';

export class Connection {
  readonly #child: ChildProcess;
  readonly #receivers = new Map<number, (reply: Reply | Error) => void>();
  #serial = 0;
  #waiters = 0;
  #loss: Error | undefined;

  constructor(program: URL) {
    // Without the program's options, the process neither loads its hooks nor takes its debugger's port.
    const env = { ...process.env, NODE_OPTIONS: undefined };
    const stdio = ['ignore', 'inherit', 'inherit', 'ipc'] as const;
    this.#child = fork(program, { env, execArgv: [], serialization: 'advanced', stdio: [...stdio] });
    this.#child.on('message', (reply: Reply) => this.#receivers.get(reply.serial)?.(reply));
    this.#child.on('error', (error) => this.#lose(error.message));
    this.#child.on('exit', (status, signal) => this.#lose(`it ended with ${signal ?? `status ${status}`}`));
    this.#keepAlive(false);
  }

  /** It copies the parameters before it returns. */
  call<Method extends keyof Service>(
    method: Method,
    ...parameters: Parameters<Service[Method]>
  ): Promise<Awaited<ReturnType<Service[Method]>>> {
    if (this.#loss) return Promise.reject(this.#loss);
    const serial = this.#serial++;
    return new Promise((resolve, reject) => {
      this.#receivers.set(serial, (reply) => {
        this.#receivers.delete(serial);
        if (reply instanceof Error) reject(reply);
        else if (reply.error) reject(unpackError(reply.error));
        else resolve(reply.result as Awaited<ReturnType<Service[Method]>>);
      });
      this.#child.send({ serial, method, parameters } satisfies Request);
    });
  }

  /** Keeps this thread alive until `promise` settles. */
  async waitFor<Result>(promise: Promise<Result>): Promise<Result> {
    if (this.#waiters++ === 0) this.#keepAlive(true);
    try {
      return await promise;
    } finally {
      if (--this.#waiters === 0) this.#keepAlive(false);
    }
  }

  /** The process ends when its channel does, as also when this thread is terminated. */
  close(): void {
    if (this.#child.connected) this.#child.disconnect();
  }

  #keepAlive(keeps: boolean): void {
    for (const handle of [this.#child, this.#child.channel]) handle?.[keeps ? 'ref' : 'unref']();
  }

  #lose(reason: string): void {
    this.#loss ??= new DeviceError(`the process of the WebGPU device is gone (${reason}); open a new engine`);
    for (const receive of this.#receivers.values()) receive(this.#loss);
  }
}
