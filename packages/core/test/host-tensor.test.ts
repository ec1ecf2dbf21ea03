import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { checkHostTensor } from '../src/index.js';

describe('host tensors', () => {
  it.each([
    ['f32', new Float32Array(6)],
    ['f32', new Float32Array(new SharedArrayBuffer(32), 8)],
    ['f32', runInNewContext('new Float32Array(6)')],
    ['s64', new BigInt64Array(6)],
    ['u8', Buffer.alloc(6)],
    ['u8', new Uint8ClampedArray(6)],
  ])('tells %s from the array of case %#', (dtype, data) => {
    expect(checkHostTensor('x', { shape: [2, 3], data })).toEqual({ shape: [2, 3], data, dtype });
  });

  it('takes the type from the tensor or the receiver where the array does not tell', () => {
    const data = new Uint16Array(2);
    expect(checkHostTensor('x', { shape: [2], data, dtype: 'bf16' }).dtype).toBe('bf16');
    expect(checkHostTensor('x', { shape: [2], data }, 'f16').dtype).toBe('f16');
    expect(checkHostTensor('x', { shape: [3], data: new Uint8Array(2) }, 's4').dtype).toBe('s4');
  });

  it.each([
    ['x: expected a tensor', undefined, undefined],
    ['x.shape: expected an array', { data: new Float32Array(1) }, undefined],
    ['x.dtype: expected one of', { shape: [1], data: new Uint16Array(1) }, undefined],
    ['x.dtype: expected f16, got bf16', { shape: [1], data: new Uint16Array(1), dtype: 'bf16' }, 'f16'],
    ['x.data: expected f32 data in a Float32Array', { shape: [1], data: new Int32Array(1) }, 'f32'],
    ['x.data: expected f32 data in a Float32Array', { shape: [1], data: [1] }, 'f32'],
    ['x.data: expected a typed array', { shape: [1], data: [1] }, undefined],
    ['x.data: expected 6 elements for the shape 2x3, got 5', { shape: [2, 3], data: new Float32Array(5) }, undefined],
  ] as const)('says "%s" in case %#', (message, tensor, expected) => {
    expect(() => checkHostTensor('x', tensor as never, expected)).toThrow(message);
  });
});
