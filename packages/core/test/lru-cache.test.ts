// The bounded map behind the caches of kernels, primitives, plans and constants.
import { expect, it } from 'vitest';
import { LruCache } from '../src/index.js';

function filled(capacity: number, keys: string) {
  const released: string[] = [];
  const cache = new LruCache<string, string>(capacity, (value) => released.push(value));
  for (const key of keys) cache.set(key, key.toUpperCase());
  return { cache, released };
}

it('evicts what was used longest ago, where a peek is no use', () => {
  const { cache, released } = filled(3, 'abc');
  expect([cache.get('a'), cache.find((value) => value === 'B'), cache.peek('c')]).toEqual(['A', 'B', 'C']);
  cache.set('d', 'D');
  cache.set('e', 'E');
  expect(released).toEqual(['C', 'A']);
  expect([cache.get('c'), cache.find((value) => value === 'A'), cache.size]).toEqual([undefined, undefined, 3]);
});

it('bounds the weight, and keeps the others when a value can never fit', () => {
  const { cache, released } = filled(5, 'abc');
  cache.set('d', 'D', 6);
  cache.set('e', 'E', 4);
  expect([released, cache.weight, cache.size]).toEqual([['D', 'A', 'B'], 5, 2]);
});

it('releases each value once, whether it is replaced, deleted or cleared', () => {
  const { cache, released } = filled(3, 'abc');
  cache.set('b', 'new');
  cache.delete('c');
  cache.delete('c');
  cache.clear();
  expect([released, cache.weight, cache.size]).toEqual([['B', 'C', 'A', 'new'], 0, 0]);
});
