// The soak's outcomes, briefly. Its memory and delays are for the command to judge.
import { createRandom } from '@tsdnn/reference';
import { describe, expect, it } from 'vitest';
import { testEngines } from '../../test/engines.js';
import { Workload } from '../src/workload.js';

describe.each(testEngines.filter(({ name }) => name !== 'cpu/avx2'))('on $name', ({ open }) => {
  it('all actions at once have the right outcomes', async () => {
    await using engine = await open();
    const actions = Object.values((await Workload.create(engine, createRandom(1))).actions);
    const outcomes = await Promise.allSettled([...actions, ...actions].map((action) => action()));
    expect(outcomes.filter(({ status }) => status === 'rejected')).toEqual([]);
  });
});
