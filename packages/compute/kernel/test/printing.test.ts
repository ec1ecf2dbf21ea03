// The listing of the IR, the OpenCL C that speed depends on, and dumps of both.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { emit, KernelBuilder, printKernel } from '../src/index.js';
import { imitateCapabilities } from '../src/interpreter/capabilities.js';

const OPENCL = { ...imitateCapabilities({ schedule: 'work-group' }), codeFormat: 'opencl-c' } as const;

function sample(greatestLength = 4096) {
  const k = new KernelBuilder('sums', [64, 1, 1]);
  const [source, destination, cells] = [k.buffer('f32', 'read'), k.buffer('f32', 'write'), k.local('f32', 256)];
  const own = k.mul(k.thread(0), 4);
  const sum = k.variable(k.constant('f32', 0, 4));
  k.loop(own, k.scalar(0, greatestLength), 256, (at) => {
    k.write(sum, k.fma(k.load(source, at, { lanes: 4, offset: 8 }), 0.5, k.read(sum)));
  });
  k.store(cells, own, k.read(sum));
  k.barrier();
  k.if(k.eq(own, 0), () => k.store(destination, 0, k.load(cells, 4, { lanes: 4 }), { mask: k.firstLanes(2, 4) }));
  return k.finish();
}

function dumpInto(name: string): string {
  const root = mkdtempSync(join(tmpdir(), 'tsdnn-dump-'));
  vi.stubEnv('TSDNN_DUMP_KERNELS', join(root, name));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(root, { recursive: true });
  });
  return join(root, name);
}

it('lists a kernel', () => {
  expect(printKernel(sample())).toMatchInlineSnapshot(`
    "kernel sums, groups of 64x1x1, 32-bit indices {
      global0: f32[], read
      global1: f32[], write
      local0: f32[256]
      %0: index = thread 0  // 0..63
      %5: index = scalar 0  // 0..4096
      %2: index = mul %0, 4  // 0..252
      %4: f32x4 = variable 0
      loop %6 from %2 below %5 step 256 {  // 0..4095
        %7: f32x4 = load global0[%6 + 8]
        %8: f32x4 = read %4
        %10: f32x4 = fma %7, 0.5, %8
        write %4, %10
      }
      %12: f32x4 = read %4
      store local0[%2], %12
      barrier
      %16: bool = eq %2, 0
      if %16 {
        %18: f32x4 = load local0[0 + 4]
        %20: boolx4 = lanePattern 0b11
        store global1[0], %18, mask %20
      }
    }
    "
  `);
});

it('emits aligned vector accesses, one statement for a sum, and only the lanes of a pattern', () => {
  expect(emit(sample(), OPENCL).source).toMatchInlineSnapshot(`
    "#pragma OPENCL FP_CONTRACT OFF
    kernel __attribute__((reqd_work_group_size(64, 1, 1)))
    void tsdnn_sums(
        global const char* restrict global0_base, long global0_offset,
        global char* global1_base, long global1_offset,
        long scalar0) {
      local float local0[256] __attribute__((aligned(64)));
      global const float* const global0 = (global const float*)(global0_base + global0_offset);
      global float* const global1 = (global float*)(global1_base + global1_offset);
      const int v2 = (((int)get_local_id(0)) * 4);
      float4 v4 = ((float4)(0.0f));
      const int v5 = ((int)scalar0);
      for (int v6 = v2; (v6 < v5); v6 = (v6 + 256)) {
        const float4 v7 = (*(global const float4*)(global0 + (v6 + 8)));
        v4 = fma(v7, ((float4)(0.5f)), v4);
      }
      (*(local float4*)(local0 + v2)) = v4;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (v2 == 0) {
        const float4 v18 = (*(local float4*)(local0 + 4));
        global1[0] = v18.x;
        global1[1] = v18.y;
      }
    }
    "
  `);
});

it('emits long indices where int is too small', () => {
  expect(emit(sample(2 ** 31), OPENCL).source).toMatch(/for \(long v\d+ = .* \+ 256L\)/);
});

it('dumps the listing and the code of each distinct kernel', () => {
  const folder = dumpInto('new folder');
  const { source } = emit(sample(), OPENCL);
  emit(sample(), OPENCL);
  const files = readdirSync(folder).map((file) => [extname(file), readFileSync(join(folder, file), 'utf8')]);
  expect(files.sort()).toEqual([
    ['.cl', source],
    ['.ir', printKernel(sample())],
  ]);
  emit(sample(100), OPENCL);
  expect(readdirSync(folder)).toHaveLength(4);
});

it('names the setting if the dump cannot be written', () => {
  writeFileSync(dumpInto('file'), '');
  expect(() => emit(sample(), OPENCL)).toThrow(/^TSDNN_DUMP_KERNELS: expected a folder/);
});
