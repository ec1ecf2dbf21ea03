// What a new use of a buffer must wait for, given the uses before it.
import type { Event } from '@tsdnn/core';

/** `write` keeps the elements that it does not touch. `overwrite` needs none of the old contents. */
export const accessModes = ['read', 'write', 'read_write', 'overwrite'] as const;

export type AccessMode = (typeof accessModes)[number];

export class Hazards {
  private lastWrite: Event<unknown> | undefined;
  private readsSince: Event<unknown>[] = [];

  /** A failed write fails whatever needs the contents, until they are overwritten. */
  dependenciesOf(mode: AccessMode): Event<unknown>[] {
    const needsWrite = this.lastWrite && !(mode === 'overwrite' && this.lastWrite.ended);
    const write = needsWrite ? [this.lastWrite as Event<unknown>] : [];
    return mode === 'read' ? write : [...write, ...this.readsSince.filter((read) => !read.ended)];
  }

  record(mode: AccessMode, event: Event<unknown>): void {
    if (mode !== 'read') {
      this.lastWrite = event;
      this.readsSince = [];
      return;
    }
    // Sweeping whenever the count doubles keeps a buffer that is only ever read from growing, at a constant cost.
    const count = this.readsSince.push(event);
    if ((count & (count - 1)) === 0) this.readsSince = this.readsSince.filter((read) => !read.ended);
  }
}
