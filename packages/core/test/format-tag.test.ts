import { describe, expect, it } from 'vitest';
import { formatTag, InvalidArgumentError, parseTag } from '../src/index.js';

describe('format tags', () => {
  // The pairs are aliases in oneDNN's list of tags.
  it.each([
    ['x', 1, 'a'],
    ['nc', 2, 'ab'],
    ['cn', 2, 'ba'],
    ['tn', 2, 'ab'],
    ['nt', 2, 'ba'],
    ['io', 2, 'ba'],
    ['nwc', 3, 'acb'],
    ['ntc', 3, 'bac'],
    ['wio', 3, 'cba'],
    ['nhwc', 4, 'acdb'],
    ['chwn', 4, 'bcda'],
    ['hwio', 4, 'cdba'],
    ['iohw', 4, 'bacd'],
    ['ldnc', 4, 'abcd'],
    ['ldio', 4, 'abcd'],
    ['ldoi', 4, 'abdc'],
    ['ldgo', 4, 'abcd'],
    ['ndhwc', 5, 'acdeb'],
    ['hwigo', 5, 'decab'],
    ['giohw', 5, 'acbde'],
    ['ldgoi', 5, 'abdec'],
    ['dhwigo', 6, 'defcab'],
    ['nChw16c', 4, 'aBcd16b'],
    ['OIhw4i16o4i', 4, 'ABcd4b16a4b'],
    ['gOIhw8i8o', 5, 'aBCde8c8b'],
    ['abx', 1, 'a'],
    ['abx', 5, 'abcde'],
    ['axb', 4, 'acdb'],
    ['xba', 3, 'cba'],
    ['aBx8b', 3, 'aBc8b'],
    ['abx', 0, ''],
  ])('reads %s of rank %i as %s', (tag, rank, expected) => {
    expect(formatTag(parseTag(tag, rank))).toBe(expected);
  });

  it.each([
    ['abc', 4, 'has 3 axes'],
    ['abb', 3, 'each of the 3 axes once'],
    ['abd', 3, 'each of the 3 axes once'],
    ['ab16b', 2, 'needs a capital'],
    ['aB', 2, 'gives it no block'],
    ['aB0b', 2, 'not a format tag'],
    ['aB8b8c', 2, 'needs a capital'],
    ['aBx8b', 1, 'axes'],
    ['axx', 3, 'axes'],
    ['nchw ', 4, 'not a format tag'],
    ['a'.repeat(100_000), 1, 'not a format tag'],
  ])('refuses case %#', (tag, rank, problem) => {
    expect(() => parseTag(tag, rank)).toThrow(InvalidArgumentError);
    expect(() => parseTag(tag, rank)).toThrow(problem);
  });
});
