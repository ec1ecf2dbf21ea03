// A program with checked arguments and its scratch memory, which can run again at little cost.
import type { Binding, BoundPlan, Dependencies, Event, Stream } from '@tsdnn/core';
import type { Scratch } from './scratch-pool.js';
import { StatusEvent } from './status-event.js';

export const STATUS_BYTES = 4;

/** Where kernels report a bad index, and what to call them then. */
export interface Status {
  readonly word: Binding;
  readonly launches: readonly { readonly label: string }[];
}

export class BoundProgram {
  constructor(
    private readonly plan: BoundPlan,
    private readonly scratch?: Scratch,
    private readonly status?: Status,
  ) {}

  /** If not, the program has to be bound again. */
  canRunOn(stream: Stream): boolean {
    return this.plan.isCurrent && (this.scratch === undefined || this.scratch.isFreeFor(stream));
  }

  run(stream: Stream, waitFor: Dependencies | undefined): Event {
    const event = this.status ? this.runAndCheck(stream, waitFor, this.status) : stream.runBound(this.plan, waitFor);
    this.scratch?.lendUntil(stream, event);
    return event;
  }

  private runAndCheck(stream: Stream, waitFor: Dependencies | undefined, { word, launches }: Status): Event {
    const { scratch } = this;
    const isClear = scratch !== undefined && scratch.clearVersion === scratch.version;
    // The run comes after the fill, even out of order, and fails with it; so the last event ends after both.
    const run = stream.runBound(this.plan, isClear ? waitFor : [stream.fill(word, 0, STATUS_BYTES, waitFor)]);
    const versionAfter = (scratch?.version ?? 0) + 1;
    return new StatusEvent(stream.read(word, STATUS_BYTES, [run]), launches, () => {
      if (scratch) scratch.clearVersion = versionAfter;
    });
  }
}
