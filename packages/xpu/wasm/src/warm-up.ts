// Gets a kernel optimised before its first run.
//
// V8 starts a function in a quick, slow form, and optimises it in the background only when it has run through a
// budget of code bytes. A call that is under way stays slow to its end, and a kernel has few and long calls. But each
// return counts as the function's whole length, so idle calls use the budget up at almost no cost.
import type { KernelFunction } from './worker/protocol.js';

/** That of present versions. Older ones have less. */
const BUDGET_BYTES = 13_000_000;

/** The quick form is at least this many times as long as the module. */
const EXPANSION = 1.5;

/** One call counts for at most a quarter of the budget. */
const FEWEST_CALLS = 5;

export function warmUp(kernel: KernelFunction, moduleBytes: number): void {
  const calls = FEWEST_CALLS + BUDGET_BYTES / (EXPANSION * moduleBytes);
  for (let call = 0; call < calls; call++) kernel(0, 0, 0, 0, 0);
}
