// An engine's threads: the workers, and the engine's own, which does short work itself while they are idle.
import { BuildError, type KernelSignature, UnavailableError } from '@tsdnn/core';
import { type EngineMemory, LAYOUT } from './memory.js';
import { Remote } from './remote.js';
import { warmUp } from './warm-up.js';
import type { WasmMemory, WebAssemblyApi } from './web-assembly.js';
import { createExecutor, type Executor } from './worker/executor.js';
import type { KernelFunction, KernelHandle, Reply, Request } from './worker/protocol.js';
import { createTeam } from './worker/team.js';

declare const WebAssembly: WebAssemblyApi;

export class Crew {
  /** Unset once closed, so that an engine that is still referred to does not pin its memory. */
  private own: Executor | undefined;
  /** The first one leads. */
  private readonly workers: Remote[] = [];
  private lastId = 0;

  private constructor(memory: WasmMemory) {
    this.own = createExecutor({ memory, layout: LAYOUT, thread: 0, threads: 1 }, createTeam);
  }

  static async start(engineMemory: EngineMemory, threads: number): Promise<Crew> {
    const crew = new Crew(engineMemory.memory as WasmMemory);
    const memory = engineMemory.limits.shared ? (engineMemory.memory as WasmMemory) : engineMemory.limits;
    const onLost = (reason: string): void => crew.stop(`a worker was lost: ${reason}`);
    try {
      for (let thread = 0; thread < threads; thread++) {
        crew.workers.push(new Remote({ memory, layout: LAYOUT, thread, threads }, onLost));
      }
      checkReplies(await Promise.all(crew.workers.map((worker) => worker.started)));
      return crew;
    } catch (cause) {
      crew.close();
      throw new UnavailableError(`the wasm engine cannot start: ${(cause as Error).message}`, { cause });
    }
  }

  get leader(): Remote {
    return this.workers[0];
  }

  executeHere(request: Request): Uint8Array | undefined {
    return this.own?.execute(request);
  }

  /** For a kernel or a plan. */
  nextId(): number {
    return ++this.lastId;
  }

  /** It waits for every worker, since a helper may claim a group of any kernel that the leader runs. */
  async load(bytes: Uint8Array, signatures: readonly KernelSignature[]): Promise<KernelHandle[]> {
    const kernels = signatures.map(({ name }) => ({ id: this.nextId(), name }));
    const moduleBytes = bytes.length;
    try {
      const request: Request = { kind: 'load', module: await WebAssembly.compile(bytes), kernels };
      this.executeHere(request);
      // All threads run the same compiled code, so they all gain.
      for (const { id } of kernels) warmUp(this.own?.kernels.get(id) as KernelFunction, moduleBytes);
      checkReplies(await Promise.all(this.workers.map((worker) => worker.ask(request))));
      return kernels;
    } catch (error) {
      for (const { id } of kernels) this.forget(id);
      throw new BuildError('the runtime refused a WebAssembly module', (error as Error).message);
    }
  }

  /** The workers do so after the commands that they have been sent. */
  forget(id: number): void {
    const request: Request = { kind: 'forget', id };
    this.executeHere(request);
    for (const worker of this.workers) worker.send(request);
  }

  /** Once for each run that the leader is sent. */
  callHelpers(): void {
    for (const helper of this.workers.slice(1)) helper.send({ kind: 'help' });
  }

  close(): void {
    this.own = undefined;
    this.stop('the engine is closed');
  }

  private stop(reason: string): void {
    for (const worker of this.workers) worker.stop(reason);
  }
}

function checkReplies(replies: readonly Reply[]): void {
  for (const { error } of replies) if (error) throw new Error(error.message);
}
