import { UnavailableError } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { lazyAddon, listIfAvailable } from '../src/index.js';

describe('a missing addon', () => {
  const load = lazyAddon<{ list(): string[] }>('toy', new URL('missing.node', import.meta.url));

  it('fails only when it is used, and says how to get it', () => {
    expect(load).toThrow(UnavailableError);
    expect(load).toThrow(/addon of the toy engine did not load .*missing\.node.*pnpm build/);
  });

  it('has no devices, while other errors pass', () => {
    expect(listIfAvailable(() => load().list())).toEqual([]);
    expect(() => listIfAvailable(() => JSON.parse('['))).toThrow(SyntaxError);
  });
});
