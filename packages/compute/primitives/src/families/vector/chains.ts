// A costly expression, as with exp, is a long chain of waits. So several vectors go through it side by side.
import type { VectorCapabilities } from '@tsdnn/core';

/** A processor overlaps shorter chains by itself, and longer ones have enough side branches. */
const SHORTEST_CHAIN = 16;
const LONGEST_CHAIN = 160;

/** With their share of the constants. */
const REGISTERS_PER_CHAIN = 8;

export function isChain(cost: number): boolean {
  return cost >= SHORTEST_CHAIN && cost <= LONGEST_CHAIN;
}

export function chainsOf({ vectorRegisters }: VectorCapabilities): number {
  return Math.max(1, Math.floor(vectorRegisters / REGISTERS_PER_CHAIN));
}
