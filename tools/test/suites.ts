// Declares tests for several engines, and sets how long the seeded searches are.
import type { Capabilities, Engine } from '@tsdnn/core';
import { afterAll, beforeAll, describe } from 'vitest';
import type { TestEngine } from './engines.js';

/** For a longer search, TSDNN_TEST_SCALE multiplies the number of cases, and TSDNN_TEST_SEED chooses others. */
export const SCALE = Number(process.env.TSDNN_TEST_SCALE ?? 1);
export const SEED = Number(process.env.TSDNN_TEST_SEED ?? 1);

/** A guard page lies on one side of a storage, so each of the CPU's instruction sets takes one. */
export function openGuarded({ name, open }: TestEngine): Promise<Engine> {
  process.env.TSDNN_GUARD_PAGES = name.endsWith('avx2') ? 'before' : 'after';
  return open();
}

/** One engine for the tests of the enclosing suite or file. */
export function useEngine(one: TestEngine): () => Engine {
  let engine: Engine;
  beforeAll(async () => {
    engine = await openGuarded(one);
  });
  afterAll(() => engine?.dispose());
  return () => engine;
}

export function onEngines(engines: readonly TestEngine[], define: (engine: () => Engine, name: string) => void): void {
  describe.each(engines)('$name', (one) => define(useEngine(one), one.name));
}

/** Opens each engine once, so that a test need not be declared where it would have nothing to check. */
export async function withCapabilities(
  engines: readonly TestEngine[],
): Promise<(TestEngine & { capabilities: Capabilities })[]> {
  const found = [];
  for (const one of engines) {
    await using engine = await one.open();
    found.push({ ...one, capabilities: engine.capabilities });
  }
  return found;
}
