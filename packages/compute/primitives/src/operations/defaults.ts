// The defaults that the verbose log must spell out, since benchdnn has its own.

export const LRN_DEFAULTS = { alpha: 1e-4, beta: 0.75, k: 1 } as const;

/** The `p` of a reduction's norms. */
export const DEFAULT_NORM_POWER = 2;

/** Of the normalisations. */
export const DEFAULT_EPSILON = 1e-5;

export const DEFAULT_SOFTMAX_AXIS = -1;
export const DEFAULT_SHUFFLE_AXIS = 1;
