// What the emitter and the adapter of the `wasm` code format agree on.

/** The start of the memory holds no buffer, so that a kernel can keep offsets below this in its instructions. */
export const WASM_RESERVED_BYTES = 2 ** 20;
