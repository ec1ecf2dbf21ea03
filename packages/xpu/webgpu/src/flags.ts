// WebGPU's constants. Browsers have them as globals, but Node does not.

export const USAGE = {
  mapRead: 0x1,
  copySource: 0x4,
  copyDestination: 0x8,
  uniform: 0x40,
  storage: 0x80,
  queryResolve: 0x200,
} as const;

/** What the buffer of every storage allows. */
export const STORAGE_USAGE: number = USAGE.storage | USAGE.copySource | USAGE.copyDestination;

export const COMPUTE_STAGE = 0x4;
export const MAP_READ = 0x1;

/** WebGPU moves whole words only. */
export const WORD_BYTES = 4;

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}
