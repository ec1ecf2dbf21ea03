// The tests that every adapter passes, as a vitest suite.
import type { Engine } from '@tsdnn/core';
import { describe } from 'vitest';
import { describeBadInput } from './bad-input.js';
import { describeDisposal } from './disposal.js';
import { describeEvents } from './events.js';
import { describeInterop } from './interop.js';
import { describeMemory } from './memory.js';
import { describeModules } from './modules.js';
import { describePlans } from './plans.js';
import { describeStorage } from './storage.js';
import { describeStreams } from './streams.js';
import { Subject } from './subject.js';

export interface ConformanceOptions {
  /** The steps of the kernel that keeps the device busy. The default takes a compiled kernel a few milliseconds. */
  readonly busySteps?: number;
}

/** Declares the suite. `open` is called many times, and gives a new engine on the same device each time. */
export function describeAdapter(
  name: string,
  open: () => Promise<Engine>,
  { busySteps = 1_000_000 }: ConformanceOptions = {},
): void {
  describe(name, () => {
    const subject = new Subject(open, busySteps);
    describeStorage(subject);
    describeMemory(subject);
    describeModules(subject);
    describePlans(subject);
    describeEvents(subject);
    describeStreams(subject);
    describeInterop(subject);
    describeDisposal(subject);
    describeBadInput(subject);
  });
}
