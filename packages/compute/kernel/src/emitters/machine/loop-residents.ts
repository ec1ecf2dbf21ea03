// Chooses the values that stay in registers throughout a loop. The rest wait in memory until it has ended.
import { type Demand, IN_MEMORY } from './machine-function.js';
import type { RegisterFile } from './register-file.js';

/**
 * Makes the transfers in front of a loop. `demands` are of the file's bank, and `growth` is the number of registers
 * that the loop needs for the values that it makes.
 */
export function enterLoop(file: RegisterFile, demands: Demand[], growth: number): void {
  const room = Math.max(file.size - growth, 0);
  const fits = demands.length <= room;
  const chosen = fits ? demands : chooseHeaviest(demands, room, file.description.reloadRegisters);

  for (const { register } of chosen) if (register.physical !== IN_MEMORY) file.locked |= 1 << register.physical;
  // Values that only pass through the loop may keep what room is left.
  let passing = 0;
  file.holders.forEach((holder, physical) => {
    if (holder && !((file.locked >>> physical) & 1)) passing++;
  });
  const spare = fits ? room - chosen.length : 0;
  for (; passing > spare; passing--) file.evict(file.chooseVictim());
  file.locked = 0;

  for (const { register } of chosen) {
    if (register.physical === IN_MEMORY) file.place(register, file.take(register.hint));
    register.hint = register.physical;
  }
  file.settle();
}

/** The values left out need registers to be loaded into. Those are taken from the lightest, but not from a variable. */
function chooseHeaviest(demands: Demand[], room: number, reloadRegisters: number): Demand[] {
  demands.sort((a, b) => b.weight - a.weight);
  let count = room;
  while (count > 0 && count > room - reloadRegisters && !demands[count - 1].register.mutable) count--;
  return demands.slice(0, count);
}
