// The engine's end of one worker. Requests are carried out, and answered, in the order that they are sent.
import { type Spawned, spawn } from './spawn.js';
import type { Envelope, Reply, Request, Setup } from './worker/protocol.js';

type Receiver = (reply: Reply) => void;

export class Remote {
  /** The answer to the setup. */
  readonly started: Promise<Reply>;
  private readonly worker: Spawned;
  private readonly receivers: Receiver[] = [];
  private waiters = 0;
  /** Once the worker is gone: the answer to everything. */
  private lastWord: Reply | undefined;

  /** `onLost` is called if the worker dies. */
  constructor(setup: Setup, onLost: (reason: string) => void) {
    this.worker = spawn({ onReply: (reply) => this.receivers.shift()?.(reply), onFailure: onLost });
    this.started = this.waitFor(new Promise((resolve) => this.receivers.push(resolve)));
    this.worker.post(setup, []);
  }

  /** The bytes of a `write` move to the worker. */
  send(request: Request, receiver?: Receiver): void {
    if (this.lastWord) {
      receiver?.(this.lastWord);
      return;
    }
    const envelope: Envelope = { request, wantsReply: receiver !== undefined };
    this.worker.post(envelope, request.kind === 'write' ? [request.bytes.buffer as ArrayBuffer] : []);
    if (receiver) this.receivers.push(receiver);
  }

  ask(request: Request): Promise<Reply> {
    return this.waitFor(new Promise((resolve) => this.send(request, resolve)));
  }

  /** Keeps the process alive until `promise` settles. */
  async waitFor<Result>(promise: Promise<Result>): Promise<Result> {
    if (this.waiters++ === 0) this.worker.keepProcessAlive(true);
    try {
      return await promise;
    } finally {
      if (--this.waiters === 0) this.worker.keepProcessAlive(false);
    }
  }

  /** Ends the worker. What it has not answered fails with `message`. */
  stop(message: string): void {
    if (this.lastWord) return;
    this.lastWord = { error: { name: 'Error', message } };
    this.worker.terminate();
    for (const receiver of this.receivers.splice(0)) receiver(this.lastWord);
  }
}
