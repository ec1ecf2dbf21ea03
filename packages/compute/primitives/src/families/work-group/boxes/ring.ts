// The barriers of a ring of stages in local memory, which one thread fills with boxes while subgroups read them.
import { CopyBuilder, type Input, type KernelBuilder, type LocalBuffer, type Value } from '@tsdnn/kernel/lean';

/** Turns count the fillings from 0 on. Only a turn's remainder by twice the stages matters. */
export class Ring {
  private readonly copies: CopyBuilder;
  /** For each stage whether its boxes have come, and then for each whether all readers have done with it. */
  private readonly barriers: LocalBuffer;

  /** A barrier of the whole group must come before its first use. */
  constructor(
    private readonly builder: KernelBuilder,
    private readonly stages: number,
    readers: number,
  ) {
    this.copies = new CopyBuilder(builder);
    this.barriers = this.copies.barriers([1, readers].flatMap((arrivals) => Array<number>(stages).fill(arrivals)));
  }

  stageOf(turn: Value): Value {
    return this.builder.rem(turn, this.stages);
  }

  /** The barrier at which the turn's boxes arrive. */
  destinationOf(turn: Value): Value {
    return this.builder.address(this.barriers, this.stageOf(turn));
  }

  /** For the thread that fills. It does not wait in the first round. */
  awaitFree(turn: Value): void {
    this.copies.awaitPhase(this.freeBarrierOf(turn), this.builder.sub(1, this.parityOf(turn)));
  }

  /** Comes before the turn's first box, with the bytes of all. */
  announce(turn: Value, bytes: Input): void {
    this.copies.arrive(this.destinationOf(turn), bytes);
  }

  awaitFull(turn: Value): void {
    this.copies.awaitPhase(this.destinationOf(turn), this.parityOf(turn));
  }

  /** For one thread of each reader. */
  release(turn: Value): void {
    this.copies.arrive(this.freeBarrierOf(turn));
  }

  private freeBarrierOf(turn: Value): Value {
    return this.builder.address(this.barriers, this.builder.add(this.stageOf(turn), this.stages));
  }

  private parityOf(turn: Value): Value {
    return this.builder.rem(this.builder.div(turn, this.stages), 2);
  }
}
