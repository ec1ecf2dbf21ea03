// The program of a worker, as text, so that there is no file for a bundler to find or a user to copy.
//
// It is made of functions' own source, after whatever a bundler did to it. So those functions use nothing from
// outside but their parameters and the standard globals. They also hold no class, object spread or inner function
// with a name, which bundlers may rewrite into calls of their helpers. Methods and callbacks are safe.
import { createExecutor, type Executor } from './executor.js';
import type { Envelope, Reply, Setup } from './protocol.js';
import { createTeam } from './team.js';

interface Port {
  addEventListener(type: 'message', listener: (event: { readonly data: unknown }) => void): void;
  postMessage(reply: Reply, transfer: ArrayBufferLike[]): void;
}

function serve(port: Port, makeExecutor: typeof createExecutor, joinTeam: typeof createTeam): void {
  let executor: Executor | undefined;
  port.addEventListener('message', ({ data }) => {
    if (!executor) {
      executor = makeExecutor(data as Setup, joinTeam);
      port.postMessage({}, []);
      return;
    }
    const { request, wantsReply } = data as Envelope;
    try {
      const view = executor.execute(request);
      const bytes = view ? view.slice() : undefined;
      if (wantsReply) port.postMessage({ bytes }, bytes ? [bytes.buffer] : []);
    } catch (error) {
      if (!wantsReply) throw error;
      const { name, message } = error as Error;
      port.postMessage({ error: { name, message } }, []);
    }
  });
}

/** `port` is an expression for the worker's end of its channel. */
export function workerSource(port: string): string {
  return `(${serve})(${port}, ${createExecutor}, ${createTeam});`;
}
