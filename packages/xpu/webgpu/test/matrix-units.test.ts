// Which of an adapter's subgroup matrices become matrix units. It needs no driver.
import { expect, it } from 'vitest';
import { listMatrixUnits } from '../src/matrix-units.js';

const subgroupMatrixConfigs = (
  [
    ['f16', 'f16', 32, 32, 16],
    ['f16', 'f32', 16, 16, 16],
    ['f16', 'f32', 16, 8, 8],
    ['i8', 'i32', 16, 16, 32],
    ['u8', 'u32', 8, 8, 8],
  ] as const
).map(([componentType, resultComponentType, M, N, K]) => ({ componentType, resultComponentType, M, N, K }));

const infoOf = (fields: object) => ({ subgroupMinSize: 32, subgroupMaxSize: 32, ...fields }) as GPUAdapterInfo;

it('takes the largest shape of each type that has wide sums and whole vectors', () => {
  expect(listMatrixUnits(infoOf({ subgroupMatrixConfigs }))).toMatchObject([
    { types: ['f16'], threads: 32, rows: 16, columns: 16, terms: 16 },
    { types: ['s8'], threads: 32, rows: 16, columns: 16, terms: 32 },
  ]);
});

it('takes none where subgroups vary in size, or none are listed', () => {
  expect(listMatrixUnits(infoOf({ subgroupMatrixConfigs, subgroupMaxSize: 64 }))).toEqual([]);
  expect(listMatrixUnits(infoOf({}))).toEqual([]);
});
