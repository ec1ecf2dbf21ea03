// What the engine and its workers tell each other. All of it survives a structured clone.
import type { BackendLaunch, Handles } from '@tsdnn/core';
import type { Block } from '../heap.js';
import type { MemoryLimits, WasmMemory, WasmModule } from '../web-assembly.js';

/** Addresses and sizes in the memory. */
export interface Layout {
  /** Of the launch that is running. */
  readonly arguments: number;
  /** Of thread 0. The other threads' follow. */
  readonly localMemory: number;
  readonly localMemoryBytes: number;
  readonly pageBytes: number;
}

export interface Setup {
  /** A memory to share, or the limits of one that the worker makes for itself. */
  readonly memory: WasmMemory | MemoryLimits;
  readonly layout: Layout;
  /** Thread 0 leads: it takes the commands, and the others help with its launches. */
  readonly thread: number;
  readonly threads: number;
}

export interface KernelHandle {
  readonly id: number;
  readonly name: string;
}

export interface PlainHandles extends Handles {
  readonly storage: Block;
  readonly kernel: KernelHandle;
}

export type KernelFunction = (argumentsAddress: number, x: number, y: number, z: number, localMemory: number) => void;

/** Positions are addresses. */
export type Work =
  | { readonly kind: 'write'; readonly destination: number; readonly bytes: Uint8Array }
  /** The result is a copy of the bytes. */
  | { readonly kind: 'read'; readonly source: number; readonly byteLength: number }
  | { readonly kind: 'copy'; readonly destination: number; readonly source: number; readonly byteLength: number }
  | { readonly kind: 'fill'; readonly destination: number; readonly byte: number; readonly byteLength: number }
  | {
      readonly kind: 'run';
      readonly plan: number;
      readonly buffers: readonly number[];
      readonly sizes: readonly number[];
    };

export type Request =
  /** `pages` is the size that the memory must have by then. */
  | (Work & { readonly pages: number })
  | { readonly kind: 'load'; readonly module: WasmModule; readonly kernels: readonly KernelHandle[] }
  | { readonly kind: 'record'; readonly id: number; readonly launches: readonly BackendLaunch<PlainHandles>[] }
  /** Of a kernel or a plan. */
  | { readonly kind: 'forget'; readonly id: number }
  /** Takes part in the leader's next run. */
  | { readonly kind: 'help' };

/** A worker's first message is its `Setup`, which it answers. */
export interface Envelope {
  readonly request: Request;
  readonly wantsReply: boolean;
}

export interface Reply {
  readonly bytes?: Uint8Array;
  readonly error?: { readonly name: string; readonly message: string };
}
