// The corners of the encodings, read back by objdump. The other tests run every instruction.
import { describe, expect, it } from 'vitest';
import { NONE } from '../src/emitters/machine/machine-function.js';
import { CONSTANT_POOL, Encoder, memoryAt } from '../src/emitters/x64/encoder.js';
import { R8, R12, R13, R15, RAX, RBP, RCX, RSI, RSP } from '../src/emitters/x64/encoding.js';
import { instructionSetOf } from '../src/emitters/x64/instruction-set.js';
import { AVX2, AVX512, CONDITIONS, INTEGER, LANES } from '../src/emitters/x64/opcodes.js';
import { disassemble } from './x64-disassemble.js';

const indexed = (base, index, scale, displacement = 0) => ({ ...memoryAt(base, displacement), index, scale });

/** The text, its length in bytes, the opcode, and the fields `reg`, `vvvv`, `rm`, the immediate and the mask. */
const CASES = {
  avx2: [
    ['mov rax,[rsp]', 4, INTEGER.load, RAX, 0, memoryAt(RSP, 0)],
    ['mov r15,[r12]', 4, INTEGER.load, R15, 0, memoryAt(R12, 0)],
    ['mov rax,[r13+0x0]', 4, INTEGER.load, RAX, 0, memoryAt(R13, 0)],
    ['lea rcx,[rbp+r12*8-0x80]', 5, INTEGER.lea, RCX, 0, indexed(RBP, R12, 8, -128)],
    ['lea rcx,[r8+rax*2+0x80]', 8, INTEGER.lea, RCX, 0, indexed(R8, RAX, 2, 128)],
    ['add r8,0x7f', 4, INTEGER.addImmediate, 0, 0, R8, 127],
    ['imul rsi,r8,0x80', 7, INTEGER.mulImmediate, RSI, 0, R8, 128],
    ['setl sil', 4, INTEGER.setIf, 0, 0, RSI, CONDITIONS.lt],
    ['prefetcht1 [r8+0x40]', 5, INTEGER.prefetchLevel2, 0, 0, memoryAt(R8, 64)],
    ['vaddps ymm15,ymm14,ymm7', 4, LANES.addFloat, 15, 14, 7],
    ['vaddps ymm0,ymm1,ymm8', 5, LANES.addFloat, 0, 1, 8],
    ['vblendvps ymm1,ymm2,[rax+0x100],ymm13', 10, AVX2.blend, 1, 2, memoryAt(RAX, 256), 13 << 4],
    ['vgatherdps ymm1,[rax+ymm4*4],ymm9', 6, AVX2.gather, 1, 9, indexed(RAX, 4, 4)],
    ['vpslld ymm9,ymm3,0x17', 5, LANES.shiftLeft, 0, 9, 3, 23],
  ],
  avx512: [
    ['vfmadd231ps zmm31,zmm16,zmm23', 6, LANES.fma, 31, 16, 23],
    ['vfmadd231ps zmm8,zmm15,[r15+0x1fc]{1to16}', 7, LANES.fma, 8, 15, memoryAt(R15, 508, true)],
    ['vmovups zmm17,[rax-0x2000]', 7, LANES.load, 17, 0, memoryAt(RAX, -8192)],
    ['vmovups zmm17,[rax+0x2000]', 10, LANES.load, 17, 0, memoryAt(RAX, 8192)],
    ['vmovups zmm17,[rax+0x20]', 10, LANES.load, 17, 0, memoryAt(RAX, 32)],
    ['vbroadcastss zmm1,[rax+r8*4+0x4]', 8, LANES.broadcast, 1, 0, { ...indexed(RAX, R8, 4, 4), broadcast: true }],
    ['vmovups zmm2{k7}{z},[rcx]', 6, AVX512.maskedLoad, 2, 0, memoryAt(RCX, 0), 0, 7],
    ['vpmovdb [rcx+0x10]{k1},zmm20', 7, AVX512.maskedStoreBytes, 20, 0, memoryAt(RCX, 16), 0, 1],
    ['vgatherdps zmm1{k2},[r13+zmm28*4+0x8]', 8, AVX512.gather, 1, 0, indexed(R13, 28, 4, 8), 0, 2],
    ['vcvttss2si r8,xmm25', 6, LANES.lane0FloatToWide, R8, 0, 25],
    ['kmovw k3,[rsp+0x40]', 6, AVX512.loadMask, 3, 0, memoryAt(RSP, 64)],
    ['kandw k1,k2,k7', 4, AVX512.and, 1, 2, 7],
  ],
};

const textOf = (encoder: Encoder, pool: number[] = []) => disassemble(encoder.finish(pool)).map(({ text }) => text);

describe('the encoder', () => {
  it.each(Object.entries(CASES))('writes the shortest form of each instruction under %s', (feature, cases) => {
    const encoder = new Encoder(instructionSetOf([feature]));
    const lengths = cases.map(([, , opcode, ...fields]) => {
      const start = encoder.code.length;
      encoder.encode(opcode.forms[0], ...fields);
      return encoder.code.length - start;
    });
    expect(textOf(encoder).map((text, at) => [text, lengths[at]])).toEqual(cases.map((row) => row.slice(0, 2)));
  });

  it('reaches a constant from an instruction that ends in an immediate', () => {
    const encoder = new Encoder(instructionSetOf([]));
    encoder.encode(INTEGER.mulImmediate.forms[0], RAX, 0, memoryAt(CONSTANT_POOL, 8), 1000);
    expect(textOf(encoder, [1, 2, 3, 4])[0]).toMatch(/^imul rax,\[rip.*\],0x3e8 # 0x48$/);
  });

  it('jumps near and far, in both directions', () => {
    const encoder = new Encoder(instructionSetOf([]));
    const forward = encoder.jumpForward(NONE);
    encoder.align(126);
    encoder.jumpBack(CONDITIONS.lt, 0);
    encoder.jumpBack(CONDITIONS.ge, 0);
    encoder.land(forward);
    expect(textOf(encoder).filter((text) => !/nop|xchg/.test(text))).toEqual(['jmp 0x86', 'jl 0x0', 'jge 0x0']);
    expect(encoder.code.length).toBe(0x86);
  });
});
