// Memory that passes between two engines by its address.
import { constants } from 'node:buffer';
import { InvalidArgumentError, OutOfMemoryError } from '@tsdnn/core';
import { expect, it } from 'vitest';
import { openCpuEngine } from '../src/index.js';

it("works in another engine's memory, and sees where two borrowed storages overlap", async () => {
  await using lender = await openCpuEngine({ threads: 1 });
  await using engine = await openCpuEngine({ threads: 1 });
  using owned = lender.allocate(256, { contents: 'zeros' });
  const [whole, tail] = [0, 64].map((offset) => engine.borrow(owned.subStorage(offset).getHandle(), 128));
  expect([whole.kind, whole.hostAccessible, tail.offsetFrom(whole)]).toEqual(['host', true, 64]);
  expect(() => engine.stream.copy({ storage: tail }, { storage: whole }, 65)).toThrow('apart from the source');
  await engine.stream.fill({ storage: tail }, 7, 1);
  for (const storage of [whole, tail]) storage.dispose();
  expect([...new Uint8Array(await lender.stream.read({ storage: owned, offset: 63 }, 3))]).toEqual([0, 7, 0]);
});

it('refuses buffer objects, and ranges that leave the memory of the process', async () => {
  await using lender = await openCpuEngine({ threads: 1 });
  await using engine = await openCpuEngine({ threads: 1 });
  expect(() => engine.borrow({ buffer: 64n }, 4)).toThrow(InvalidArgumentError);
  expect(() => engine.borrow(lender.allocateRaw(64), 2 ** 47)).toThrow(InvalidArgumentError);
});

it('refuses to map more than an array can hold', async () => {
  await using engine = await openCpuEngine({ threads: 1 });
  // Pages that nothing touches cost nothing. Where a storage cannot be so large, allocating is what refuses.
  const byteLength = Math.min(constants.MAX_LENGTH + 1, Number.MAX_SAFE_INTEGER);
  await expect(async () => engine.allocate(byteLength).map()).rejects.toThrow(OutOfMemoryError);
});
