// The compiled program of a descriptor, which all of its primitives share, and which the cache may keep beyond them.
import type { Program } from '../program/program.js';
import type { ProgramBuilder } from '../program/program-builder.js';

export interface ProgramLease {
  readonly program: Program;
  /** Call it once. */
  release(): void;
}

export class SharedProgram {
  private pending: Promise<Program> | undefined;
  private program: Program | undefined;
  private users = 0;
  private isKept = false;

  constructor(private readonly builder: ProgramBuilder) {}

  /** Whether the next `acquire` compiles nothing. */
  get isCompiled(): boolean {
    return this.pending !== undefined;
  }

  /** A program from a blob is not shared, so that the blob is always checked. */
  async acquire(cacheBlob?: Uint8Array): Promise<ProgramLease> {
    if (cacheBlob !== undefined) {
      const program = await this.builder.compile(cacheBlob);
      return { program, release: () => program.dispose() };
    }
    const release = (): void => {
      this.users--;
      this.settle();
    };
    this.users++;
    this.pending ??= this.builder.compile();
    try {
      this.program = await this.pending;
      return { program: this.program, release };
    } catch (error) {
      // The failure may pass, as when memory was short.
      this.pending = undefined;
      release();
      throw error;
    }
  }

  keep(): void {
    this.isKept = true;
  }

  evict(): void {
    this.isKept = false;
    this.settle();
  }

  private settle(): void {
    if (this.users > 0) return;
    this.program?.releaseScratch();
    if (this.isKept) return;
    this.program?.dispose();
    this.program = undefined;
    this.pending = undefined;
  }
}
