// Carries out requests on one thread: a worker, or the engine's own. See source.ts for what this may use.
import type { BackendLaunch, Quantity } from '@tsdnn/core';
import type { WebAssemblyApi } from '../web-assembly.js';
import type { KernelFunction, PlainHandles, Request, Setup } from './protocol.js';
import type { createTeam } from './team.js';

declare const WebAssembly: WebAssemblyApi;

export interface Executor {
  readonly kernels: ReadonlyMap<number, KernelFunction>;
  /** For a `read`, gives a view of the memory. */
  execute(request: Request): Uint8Array | undefined;
}

type Launch = BackendLaunch<PlainHandles>;
type RequestOf<Kind> = Extract<Request, { kind: Kind }>;

interface Steps extends Executor {
  load(request: RequestOf<'load'>): void;
  growTo(pages: number): void;
  launch(launch: Launch, run: RequestOf<'run'>): void;
  resolve(quantity: Quantity, run: RequestOf<'run'>): number;
}

export function createExecutor(setup: Setup, joinTeam: typeof createTeam): Executor {
  const { layout } = setup;
  const isShared = 'buffer' in setup.memory;
  const memory = 'buffer' in setup.memory ? setup.memory : new WebAssembly.Memory(setup.memory);
  const kernels = new Map<number, KernelFunction>();
  const plans = new Map<number, readonly Launch[]>();
  const team = joinTeam(memory, kernels, setup);
  let buffer = memory.buffer;
  let argumentWords = new Int32Array(buffer, layout.arguments);

  const steps: Steps = {
    kernels,

    execute(request): Uint8Array | undefined {
      if ('pages' in request) steps.growTo(request.pages);
      switch (request.kind) {
        case 'load':
          steps.load(request);
          break;
        case 'record':
          plans.set(request.id, request.launches);
          break;
        case 'forget':
          kernels.delete(request.id);
          plans.delete(request.id);
          break;
        case 'help':
          team.help();
          break;
        case 'read':
          return new Uint8Array(buffer, request.source, request.byteLength);
        case 'write':
          new Uint8Array(buffer, request.destination, request.bytes.length).set(request.bytes);
          break;
        case 'copy':
          new Uint8Array(buffer).copyWithin(request.destination, request.source, request.source + request.byteLength);
          break;
        case 'fill':
          new Uint8Array(buffer, request.destination, request.byteLength).fill(request.byte);
          break;
        case 'run':
          try {
            for (const launch of plans.get(request.plan) as Launch[]) steps.launch(launch, request);
          } finally {
            team.endRun();
          }
      }
      return undefined;
    },

    load(request): void {
      const { exports } = new WebAssembly.Instance(request.module, { tsdnn: { memory } });
      const missing = request.kernels.find(({ name }) => typeof exports[name] !== 'function');
      if (missing) throw new Error(`the module exports no function ${missing.name}`);
      for (const { id, name } of request.kernels) kernels.set(id, exports[name] as KernelFunction);
    },

    growTo(pages): void {
      const missing = pages - buffer.byteLength / layout.pageBytes;
      if (missing <= 0) return;
      // The engine has grown a shared memory already, and this thread only has to take notice.
      memory.grow(isShared ? 0 : missing);
      buffer = memory.buffer;
      argumentWords = new Int32Array(buffer, layout.arguments);
    },

    launch({ kernel, buffers, scalars, groups }, run): void {
      // An argument has two words, and an address fills only the first.
      let word = 0;
      for (const place of buffers) {
        const start = 'slot' in place ? run.buffers[place.slot] : place.storage.address;
        argumentWords[word] = start + steps.resolve(place.offset, run);
        word += 2;
      }
      for (const scalar of scalars) {
        const value = steps.resolve(scalar, run);
        argumentWords[word++] = value;
        argumentWords[word++] = Math.floor(value / 2 ** 32);
      }
      try {
        const width = steps.resolve(groups[0], run);
        team.launch(kernel.id, width, steps.resolve(groups[1], run), steps.resolve(groups[2], run));
      } catch (error) {
        throw new Error(`kernel ${kernel.name} failed: ${(error as Error).message}`);
      }
    },

    resolve(quantity, { sizes }): number {
      return typeof quantity === 'number' ? quantity : sizes[quantity.size];
    },
  };
  return steps;
}
