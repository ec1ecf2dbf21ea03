// Starts a worker, in Node or in a browser.
import { nodeProcess } from './runtime.js';
import type { Reply } from './worker/protocol.js';
import { workerSource } from './worker/source.js';

export interface Listener {
  onReply(reply: Reply): void;
  /** The worker could not start, or has died. */
  onFailure(reason: string): void;
}

export interface Spawned {
  post(message: unknown, transfer: ArrayBuffer[]): void;
  keepProcessAlive(keeps: boolean): void;
  terminate(): void;
}

declare const Worker: new (
  url: string,
  options: { readonly name: string },
) => {
  onmessage(event: { readonly data: Reply }): void;
  onerror(event: { readonly message?: string }): void;
  postMessage(message: unknown, transfer: ArrayBuffer[]): void;
  terminate(): void;
};

const NAME = 'tsdnn';

export function hasWorkers(): boolean {
  return nodeProcess !== undefined || typeof Worker === 'function';
}

export function spawn(listener: Listener): Spawned {
  return nodeProcess ? spawnInNode(nodeProcess, listener) : spawnInBrowser(listener);
}

function spawnInNode(process: NodeJS.Process, listener: Listener): Spawned {
  const source = workerSource("process.getBuiltinModule('node:worker_threads').parentPort");
  // Without the program's options and environment, a worker does not start by loading its `--import` hooks.
  const options = { name: NAME, eval: true, execArgv: [], env: {} };
  const worker = new (process.getBuiltinModule('node:worker_threads').Worker)(source, options);
  worker.on('message', listener.onReply);
  worker.on('error', (error) => listener.onFailure(error.message));
  worker.on('exit', (status) => listener.onFailure(`it ended with status ${status}`));
  worker.unref();
  return {
    post: (message, transfer) => worker.postMessage(message, transfer),
    keepProcessAlive: (keeps) => (keeps ? worker.ref() : worker.unref()),
    terminate: () => void worker.terminate(),
  };
}

function spawnInBrowser(listener: Listener): Spawned {
  const url = URL.createObjectURL(new Blob([workerSource('self')], { type: 'text/javascript' }));
  const worker = new Worker(url, { name: NAME });
  worker.onmessage = ({ data }): void => listener.onReply(data);
  // A browser gives no message when it is the page's policy that stops the worker.
  worker.onerror = ({ message }): void =>
    listener.onFailure(message ?? 'the Content-Security-Policy must allow worker-src blob:');
  return {
    post: (message, transfer) => worker.postMessage(message, transfer),
    keepProcessAlive: () => undefined,
    terminate(): void {
      worker.terminate();
      URL.revokeObjectURL(url);
    },
  };
}
