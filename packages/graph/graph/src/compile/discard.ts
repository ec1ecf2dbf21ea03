// Frees a large buffer soon, where the garbage collector would take its time.

/** An old buffer would wait for a full collection. The next minor one frees the new buffer that takes its memory over. */
export function discard(buffer: ArrayBuffer): void {
  structuredClone(buffer, { transfer: [buffer] });
}
