// Masked accesses for which there is no instruction go one lane at a time.
import type { Value } from '../../../ir/kernel-function.js';
import { CONDITIONS, INTEGER } from '../opcodes.js';
import { maskToBits } from './masks.js';
import type { Selector } from './selector.js';

/**
 * Selects `access` for each lane that `mask` may have on, behind a test where that is not known. `accessAll` is a
 * quicker way for when all lanes turn out to be on.
 */
export function forEachLane(
  selector: Selector,
  mask: Value | undefined,
  access: (lane: number) => void,
  accessAll?: () => void,
): void {
  const pattern = mask ? selector.patternOf(mask) : selector.allLanes;
  if (pattern !== undefined) {
    for (let lane = 0; lane < selector.lanes; lane++) if ((pattern >> lane) & 1) access(lane);
    return;
  }
  const bits = maskToBits(selector, selector.register(mask as Value));
  const accessEach = (): void => {
    for (let lane = 0; lane < selector.lanes; lane++) {
      selector.emit(INTEGER.testImmediate, undefined, [bits], 1 << lane);
      selector.branch(CONDITIONS.ne, () => access(lane));
    }
  };
  if (accessAll) {
    selector.emit(INTEGER.compareImmediate, undefined, [bits], selector.allLanes);
    selector.branch(CONDITIONS.eq, accessAll, accessEach);
  } else accessEach();
}
