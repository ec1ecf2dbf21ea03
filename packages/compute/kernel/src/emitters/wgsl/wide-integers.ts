// 64-bit integers, which WGSL lacks, as functions on pairs of words.
import type { Prelude } from './prelude.js';

const PAIR = '(a: vec2u, b: vec2u)';

/** A function calls another as `s64_NAME(`. */
const FUNCTIONS = {
  add: `${PAIR} -> vec2u { return a + b + vec2(0u, u32(a.x + b.x < a.x)); }`,
  sub: `${PAIR} -> vec2u { return a - b - vec2(0u, u32(a.x < b.x)); }`,
  mul: `${PAIR} -> vec2u {
  let low = vec2(a.x, b.x) & vec2(0xffffu);
  let high = vec2(a.x, b.x) >> vec2(16u);
  let first = high.x * low.y + ((low.x * low.y) >> 16u);
  let second = low.x * high.y + (first & 0xffffu);
  return vec2(a.x * b.x, high.x * high.y + (first >> 16u) + (second >> 16u) + a.x * b.y + a.y * b.x);
}`,
  less: `${PAIR} -> bool { return (i32(a.y) < i32(b.y)) | ((a.y == b.y) & (a.x < b.x)); }`,
  negate_if: '(a: vec2u, negate: bool) -> vec2u { return select(a, s64_sub(vec2u(), a), negate); }',
  abs: '(a: vec2u) -> vec2u { return s64_negate_if(a, i32(a.y) < 0); }',
  // Long division of the magnitudes, one bit at a time. It gives the quotient and then the remainder.
  divide: `${PAIR} -> vec4u {
  var quotient = s64_abs(a);
  let divisor = s64_abs(b);
  if ((quotient.y | divisor.y) == 0u) { return vec4(quotient.x / divisor.x, 0u, quotient.x % divisor.x, 0u); }
  var rest = vec2u();
  for (var bit = 0; bit < 64; bit++) {
    rest = (rest << vec2(1u)) | (vec2(quotient.y, rest.x) >> vec2(31u));
    let fits = (rest.y > divisor.y) | ((rest.y == divisor.y) & (rest.x >= divisor.x));
    rest = select(rest, s64_sub(rest, divisor), fits);
    quotient = (quotient << vec2(1u)) | vec2(u32(fits), quotient.x >> 31u);
  }
  return vec4(quotient, rest);
}`,
  div: `${PAIR} -> vec2u { return s64_negate_if(s64_divide(a, b).xy, i32(a.y ^ b.y) < 0); }`,
  rem: `${PAIR} -> vec2u { return s64_negate_if(s64_divide(a, b).zw, i32(a.y) < 0); }`,
  from_s32: '(a: i32) -> vec2u { return vec2(u32(a), u32(a >> 31u)); }',
  from_f32: `(a: f32) -> vec2u {
  let high = floor(abs(a) * 0x1p-32f);
  return s64_negate_if(vec2(u32(abs(a) - high * 0x1p32f), u32(high)), a < 0.0);
}`,
  // The top 32 bits are converted. Their last one tells whether any below is set, so that they round as all would.
  to_f32: `(a: vec2u) -> f32 {
  let size = s64_abs(a);
  let zeros = countLeadingZeros(size.y);
  let top = (size.y << zeros) | ((size.x >> 1u) >> (31u - zeros)) | u32((size.x << zeros) != 0u);
  let magnitude = select(ldexp(f32(top), i32(32u - zeros)), f32(size.x), size.y == 0u);
  return select(magnitude, -magnitude, i32(a.y) < 0);
}`,
};

type WideFunction = keyof typeof FUNCTIONS;

const ARITHMETIC: Readonly<Record<string, WideFunction>> = {
  '+': 'add',
  '-': 'sub',
  '*': 'mul',
  '/': 'div',
  '%': 'rem',
};

export function callWide(prelude: Prelude, name: WideFunction, ...operands: string[]): string {
  return prelude.call(`s64_${name}`, operands, () => {
    for (const [, callee] of FUNCTIONS[name].matchAll(/s64_(\w+)\(/g)) callWide(prelude, callee as WideFunction);
    return FUNCTIONS[name];
  });
}

export function printWideOperator(prelude: Prelude, operator: string, a: string, b: string): string {
  if (operator in ARITHMETIC) return callWide(prelude, ARITHMETIC[operator], a, b);
  switch (operator) {
    case '<':
      return callWide(prelude, 'less', a, b);
    case '>':
      return callWide(prelude, 'less', b, a);
    case '<=':
      return `(!${callWide(prelude, 'less', b, a)})`;
    case '==':
      return `all(${a} == ${b})`;
    case '!=':
      return `any(${a} != ${b})`;
    default:
      return `(${a} ${operator} ${b})`;
  }
}
