// What speed depends on in the PTX, and that NVIDIA's assembler takes all of it. The suites of operations, memory and
// control check its meaning, where there is a GPU.
import { spawnSync } from 'node:child_process';
import { WARP_UNITS, WARPGROUP_UNITS } from '@tsdnn/core';
import { expect, it } from 'vitest';
import { describeIfInstalled } from '../../../../tools/test/installed.js';
import { emit, KernelBuilder, type KernelFunction, PASSES } from '../src/index.js';
import { imitateCapabilities } from '../src/interpreter/capabilities.js';
import { blockTranspose, maskedCopies, windowCopy } from './copy-kernels.js';
import { pipelinedProduct, stagedProduct } from './matrix-kernels.js';
import { randomKernel } from './random-kernel.js';

const PTX = { ...imitateCapabilities({ schedule: 'work-group' }), codeFormat: 'ptx' } as const;

const sourceOf = (kernel: KernelFunction) => emit(kernel, PTX).source as string;

function sample(greatestLength = 4096) {
  const k = new KernelBuilder('sums', [64, 1, 1]);
  const [source, destination, cells] = [k.buffer('f32', 'read'), k.buffer('f32', 'write'), k.local('f32', 256)];
  const own = k.mul(k.thread(0), 2);
  const length = k.scalar(0, greatestLength);
  k.loop(own, length, 128, (at) => {
    k.store(cells, own, k.load(source, at, { lanes: 2, offset: 8, mask: k.lt(at, 100) }));
  });
  k.barrier();
  k.store(destination, k.div(length, 7), k.load(cells, 4, { lanes: 4 }), { mask: k.firstLanes(2, 4) });
  return k.finish();
}

it('divides floats by a moderate constant without a division', () => {
  const divides = (divisor: number) => {
    const k = new KernelBuilder('quotient');
    const values = k.buffer('f32', 'write');
    k.store(values, 0, k.div(k.load(values, 0), divisor));
    return sourceOf(k.finish()).includes('div.rn');
  };
  expect([0.3, -7, 3e-30, 3e30].map(divides)).toEqual([false, false, true, true]);
});

it('emits vector accesses, predicates, only the lanes of a pattern, and no division by a constant', () => {
  expect(sourceOf(sample())).toMatchInlineSnapshot(`
    ".version 6.0
    .target sm_60
    .address_size 64
    .extern .shared .align 1024 .b8 local_memory[];
    .visible .entry tsdnn_sums(
        .param .u64 global0,
        .param .u64 global1,
        .param .s64 scalar0)
    .reqntid 64, 1, 1
    {
      .reg .pred %p<3>;
      .reg .b32 %r<7>;
      .reg .s64 %rd<4>;
      .reg .f32 %f<6>;
      .reg .pred %true, %false;
      setp.eq.s32 %true, 0, 0;
      not.pred %false, %true;
      ld.param.u64 %rd0, [global0];
      .reg .u64 %global0;
      cvta.to.global.u64 %global0, %rd0;
      ld.param.u64 %rd1, [global1];
      .reg .u64 %global1;
      cvta.to.global.u64 %global1, %rd1;
      .reg .u32 %local0;
      mov.u32 %local0, local_memory+0;
      mov.u32 %r0, %tid.x;
      ld.param.s32 %r1, [scalar0];
      mul.lo.s32 %r2, %r0, 2;
      mov.s32 %r3, %r2;
      setp.lt.s32 %p0, %r3, %r1;
      @!%p0 bra $end4;
    $loop4:
      setp.lt.s32 %p1, %r3, 100;
      mad.wide.s32 %rd2, %r3, 4, %global0;
      mov.f32 %f0, 0f00000000;
      mov.f32 %f1, 0f00000000;
      @%p1 ld.global.nc.v2.f32 {%f0, %f1}, [%rd2+32];
      mad.lo.s32 %r4, %r2, 4, %local0;
      st.shared.v2.f32 [%r4+0], {%f0, %f1};
      add.s32 %r3, %r3, 128;
      setp.lt.s32 %p2, %r3, %r1;
      @%p2 bra $loop4;
    $end4:
      bar.sync 0;
      mul.hi.u32 %r5, %r1, 0x92492493;
      shr.u32 %r6, %r5, 2;
      ld.shared.v4.f32 {%f2, %f3, %f4, %f5}, [%local0+16];
      mad.wide.s32 %rd3, %r6, 4, %global1;
      st.global.f32 [%rd3+0], %f2;
      st.global.f32 [%rd3+4], %f3;
      ret;
    }
    "
  `);
});

it('emits 64-bit indices where 32 bits are too few', () => {
  expect(sourceOf(sample(2 ** 31))).toMatch(/add\.s64 (%rd\d+), \1, 128;/);
});

describeIfInstalled(
  'ptxas',
  "NVIDIA's CUDA toolkit",
  () => {
    it('assembles the cooperative operations', () => {
      const imitated = imitateCapabilities({ schedule: 'work-group', matrixUnits: 'warpgroup' });
      const hopper = { ...imitated, codeFormat: 'ptx', features: [...imitated.features, 'early-starts'] } as const;
      const products = [...WARPGROUP_UNITS, ...WARP_UNITS].map((unit, at) => {
        const shape = { columns: 32, terms: unit.terms, lineBytes: 32, runsAlongSum: at % 4 !== 1 };
        return stagedProduct({
          ...shape,
          unit,
          types: [unit.types[0], unit.types.at(-1) ?? 'u8'],
          leftInRegisters: at % 2 === 0,
        });
      });
      const [unit] = WARPGROUP_UNITS;
      for (const kernel of [
        ...products,
        pipelinedProduct(unit),
        maskedCopies(8, 3),
        windowCopy([0, 0, 0], [1, 1]),
        blockTranspose(unit, 9),
      ]) {
        const options = { input: emit(kernel, hopper).source as string, encoding: 'utf8' } as const;
        const result = spawnSync('ptxas', ['-arch=sm_90a', '-o', '/dev/null', '-'], options);
        expect(result, kernel.signature.name).toMatchObject({ status: 0, stderr: '' });
      }
    });

    it('assembles random kernels', () => {
      for (let seed = 0; seed < 12; seed++) {
        const { kernel } = randomKernel(
          { seed, lanes: seed % 2 ? 2 : 4, threads: 5, isPortable: true },
          seed % 3 ? PASSES : [],
        );
        const options = { input: sourceOf(kernel), encoding: 'utf8' } as const;
        const result = spawnSync('ptxas', ['-arch=sm_80', '-o', '/dev/null', '-'], options);
        expect(result, `seed ${seed}`).toMatchObject({ status: 0, stderr: '' });
      }
    });
  },
  { optional: true },
);
