// Slows down Dawn's polling. While one of its promises is open, Dawn in Node polls in every turn of the event loop, and
// each poll leaves a native object that only a full garbage collection frees. An idle loop turns so often that freeing
// them takes a tenth of a second. So idle turns are made longer, except when the wait is about to end.
import { isNode, runtimeGpu } from './gpu.js';

/**
 * In milliseconds, like all times here. Whatever comes to an idle loop waits for at most this long. Only such a turn
 * is spent asleep, since waking would add too much to a shorter one.
 */
const LONGEST_TURN = 0.5;

/** A wait that ends when it is expected to is prolonged by half of this. */
const SHORTEST_TURN = 0.015;

/** Turns double from this length, so that a short wait after a long one stays short. */
const FIRST_TURN = 0.1;

/** A longer turn has done other work, and a loop that has such work is not slowed. */
const BUSY_TURN = 0.1;

/** Each turn covers this part of the way to the expected end, so that an earlier one is seen too. */
const APPROACH = 1 / 2;

/** After the expected end, a turn is this part of the time since then. */
const RETREAT = 1 / 4;

/** For a wait that has lasted `elapsed` so far. */
export function turnLength(elapsed: number, expected: number): number {
  const wanted =
    elapsed < expected
      ? Math.min((expected - elapsed) * APPROACH, Math.max(elapsed, FIRST_TURN))
      : (elapsed - expected) * RETREAT;
  return Math.min(Math.max(wanted, SHORTEST_TURN), LONGEST_TURN);
}

class Brake {
  /** Nothing ever changes it, so waiting for that is sleeping. */
  readonly #word = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  #waits = 0;
  #isTurning = false;
  #wasBusy = false;
  #lastTurn = 0;
  /** When the oldest wait began, or the one before it ended. */
  #start = 0;
  /** A program's runs are mostly alike, so the last wait tells when this one will end. */
  #expected = 0;

  applyUntil(promise: Promise<unknown>): void {
    if (this.#waits++ === 0) this.#start = this.#lastTurn = performance.now();
    if (!this.#isTurning) setImmediate(this.#turn);
    this.#isTurning = true;
    promise.then(this.#endWait, this.#endWait);
  }

  readonly #endWait = (): void => {
    const now = performance.now();
    this.#waits--;
    this.#expected = now - this.#start;
    this.#start = this.#lastTurn = now;
  };

  readonly #turn = (): void => {
    this.#isTurning = this.#waits > 0;
    if (!this.#isTurning) return;
    const isBusy = performance.now() - this.#lastTurn > BUSY_TURN;
    // Work that yields to the timers, as the generating of kernels does, comes in every second turn.
    if (!isBusy && !this.#wasBusy) this.#lengthenTurn();
    this.#wasBusy = isBusy;
    this.#lastTurn = performance.now();
    setImmediate(this.#turn);
  };

  #lengthenTurn(): void {
    const length = turnLength(this.#lastTurn - this.#start, this.#expected);
    if (length === LONGEST_TURN) Atomics.wait(this.#word, 0, 0, length);
    else while (performance.now() < this.#lastTurn + length);
  }
}

let brake: Brake | undefined;

/** Returns `promise`, which is one of WebGPU's or waits for one. A runtime with a WebGPU of its own does not poll. */
export function pollSlowly<Result>(promise: Promise<Result>): Promise<Result> {
  if (runtimeGpu() || !isNode()) return promise;
  brake ??= new Brake();
  brake.applyUntil(promise);
  return promise;
}
