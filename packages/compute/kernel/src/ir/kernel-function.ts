// A kernel as a tree of blocks. A value is used only later in its own block, or in the blocks nested there.
import type { KernelSignature } from '@tsdnn/core';
import type { Detail } from './cooperative-operations.js';
import { type ElementType, isPure, type Operation, type ScalarType } from './operations.js';

export interface GlobalBuffer {
  readonly space: 'global';
  readonly element: ElementType;
  /** Among the kernel's buffer arguments. */
  readonly position: number;
  /** A kernel never depends on seeing its own writes through another buffer. */
  readonly writable: boolean;
  /** Whether its stores of whole vectors may go past the caches. Each is then aligned to its own size in memory. */
  isStreamed: boolean;
}

/** Memory that one group shares. It starts with undefined contents. */
export interface LocalBuffer {
  readonly space: 'local';
  readonly element: ElementType;
  /** Among the kernel's local buffers. */
  readonly position: number;
  readonly length: number;
  /** Where it lies in the group's local memory: a multiple of 64, and of the alignment that was asked for. */
  readonly byteOffset: number;
}

export type KernelBuffer = GlobalBuffer | LocalBuffer;

export type Block = Value[];

const [NO_MINIMUM, NO_MAXIMUM] = [-Infinity, Infinity];

/** An instruction, and its result. All operations share one class, which keeps the passes monomorphic and fast. */
export class Value {
  buffer: KernelBuffer | undefined = undefined;
  /** What a cooperative operation or `lookUp` needs besides its operands. */
  detail: Detail | readonly number[] | undefined = undefined;
  body: Block | undefined = undefined;
  otherwise: Block | undefined = undefined;
  /** Bounds on an `index` or `s64` that hold whatever branches were taken. */
  minimum: number;
  maximum: number;
  /** The value of a constant. */
  readonly constant: number | undefined;
  readonly isPure: boolean;

  constructor(
    /** Unique in the kernel and below its `valueCount`, so that arrays can serve as side tables. */
    readonly id: number,
    readonly operation: Operation,
    /** A `store` or `write` has the type and lanes of what it stores. */
    readonly type: ScalarType,
    /** 1 for a scalar. A vector fills a register under the vector schedule, and has 2 to 16 lanes under the other. */
    readonly lanes: number,
    readonly operands: Value[],
    readonly immediate: number,
  ) {
    // As initialisers, these would make V8 box two doubles for every instruction.
    this.minimum = NO_MINIMUM;
    this.maximum = NO_MAXIMUM;
    this.constant = operation === 'constant' ? immediate : undefined;
    this.isPure = isPure(operation);
  }
}

// V8 takes a field for constant until it first changes, and then drops all optimised code that makes such objects.
Object.assign(new Value(0, 'if', 'bool', 1, [], 0), { buffer: null, detail: null, body: [], otherwise: [] });

export interface KernelFunction {
  readonly signature: KernelSignature;
  readonly buffers: readonly GlobalBuffer[];
  readonly locals: readonly LocalBuffer[];
  readonly body: Block;
  readonly valueCount: number;
  /** 32 where range analysis shows that every index fits. An emitter may always use more. */
  readonly indexBits: 32 | 64;
}

/** Visits every instruction in program order, a loop or branch before its contents. */
export function walk(block: Block, visit: (instruction: Value) => void): void {
  for (let at = 0; at < block.length; at++) {
    const instruction = block[at];
    visit(instruction);
    if (instruction.body) walk(instruction.body, visit);
    if (instruction.otherwise) walk(instruction.otherwise, visit);
  }
}

/** The mask of a `load`, `gather` or `store`. */
export function maskOf(access: Value): Value | undefined {
  return access.operands[access.operation === 'load' || access.operation === 'loadWord' ? 1 : 2];
}

/** Whether an access is a store that may go past the caches. */
export function isStreaming(access: Value): boolean {
  const { operation, buffer, lanes } = access;
  return operation === 'store' && buffer?.space === 'global' && buffer.isStreamed && lanes > 1 && !maskOf(access);
}

/** What listings, emitted code and errors call a buffer. */
export function bufferName({ space, position }: KernelBuffer): string {
  return `${space}${position}`;
}

/** The lane numbers 0, 1, 2… */
export function laneList(lanes: number): number[] {
  return Array.from({ length: lanes }, (_, lane) => lane);
}

/** Whether a `lanePattern` is true in `lane`. */
export function patternHasLane(pattern: Value, lane: number): boolean {
  return ((pattern.immediate >> lane) & 1) === 1;
}
