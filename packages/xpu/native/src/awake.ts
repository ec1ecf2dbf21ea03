// Keeps the event loop turning while a short command is awaited. Waking it from sleep would add tens of microseconds.

/** After this long, they are a small part of the wait. */
const AWAKE_MILLISECONDS = 1;

let [waits, deadline, isTurning] = [0, 0, false];

function turn(): void {
  isTurning = waits > 0 && performance.now() < deadline;
  if (isTurning) setImmediate(turn);
}

function endWait(): void {
  waits--;
}

/** Returns `ending`. */
export function stayAwake(ending: Promise<void>): Promise<void> {
  waits++;
  deadline = performance.now() + AWAKE_MILLISECONDS;
  ending.then(endWait, endWait);
  if (!isTurning) turn();
  return ending;
}
