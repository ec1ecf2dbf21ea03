// What native/addon.cc exports.
import { lazyAddon, type NativeDevice } from '@tsdnn/native';
import type { GuardPages } from './settings.js';

/** What is optional is missing on other architectures or C libraries. */
export interface Machine {
  readonly vendor?: string;
  readonly name?: string;
  readonly avx2?: boolean;
  readonly avx512?: boolean;
  readonly f16c?: boolean;
  readonly avxVnni?: boolean;
  readonly avx512Vnni?: boolean;
  readonly avx512Bf16?: boolean;
  /** By the affinity mask. */
  readonly allowedProcessors: number;
  /** Not positive if unknown. */
  readonly level1Bytes?: number;
  readonly level2Bytes?: number;
}

interface CpuAddon {
  describe(): Machine;
  open(threads: number, localMemoryBytes: number, guardPages: GuardPages): NativeDevice;
}

export const loadAddon: () => CpuAddon = lazyAddon('cpu', new URL('../build/cpu.node', import.meta.url));
