// The defaults that differ from benchdnn's, which the verbose log must therefore spell out.

export const LRN_DEFAULTS = { alpha: 1e-4, beta: 0.75, k: 1 } as const;

/** The `p` of a reduction's norms. */
export const DEFAULT_NORM_POWER = 2;
