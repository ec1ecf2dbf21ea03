// Work that fits no family, since its loops depend on data. It is written directly in the IR.
import type { Capabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import type { LaunchDetails } from '../families/context.js';
import type { View } from './view.js';

export interface Routine<Source extends string = string, Target extends string = string> {
  readonly family: 'routine';
  readonly sources: Readonly<Record<Source, View>>;
  /** It may read these too. */
  readonly targets: Readonly<Record<Target, View>>;
  /** A rough time on one CPU core. */
  readonly microseconds: number;
  /** Its text is part of the kernel's key, so it may depend on nothing but its arguments. */
  generate(routine: Routine<Source, Target>, capabilities: Capabilities): Generated<LaunchDetails>;
}
