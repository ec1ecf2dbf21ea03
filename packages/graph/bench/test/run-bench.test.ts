// The whole command on the CPU engine: statuses, lines, exit status, and that the checker catches wrong results.
import { UnavailableError } from '@tsdnn/core';
import { listCpuDevices, openCpuEngine } from '@tsdnn/cpu';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { runBench, Workload } from '../src/index.js';

afterEach(() => vi.restoreAllMocks());

async function bench(line, host = {}) {
  const [lines, opened] = [[], []];
  const openEngine = async (name) => {
    opened.push({ name, engine: await openCpuEngine({ threads: 2 }) });
    return opened.at(-1).engine;
  };
  const status = await runBench(line.split(' '), { openEngine, write: (text) => lines.push(text), ...host });
  return { status, lines, opened, text: lines.join('\n') };
}

/** Changes an output's buffer after every run. */
function sabotage(change, output = 'dst') {
  const { runBatch } = Workload.prototype;
  vi.spyOn(Workload.prototype, 'runBatch').mockImplementation(async function (count) {
    const time = await runBatch.call(this, count);
    const data = await this.memories[output].read();
    change(data);
    await this.memories[output].write(data);
    return time;
  });
}

describe('correctness mode', () => {
  test.each([
    ['--matmul --stag=any,ba --wtag=any,ab --bia-dt=undef,f32 7x33:33x19', 8],
    ['--matmul --strides=::64x9x1 3x5x4:1x4x7', 1],
    ['--matmul --attr-post-ops=sum:0.5+gelu_erf,mul:f32:per_tensor+prelu:per_oc,sqrt 2x5x9:2x9x17', 3],
    ['--matmul 3x0:0x4 0x3:3x4', 2],
    ['--matmul 2x4:3x4x5 2x1x3x4:5x4x6', 2],
    ['--conv --dir=FWD_B,FWD_I --dtag=any,abx,aBx8b ic3oc5ih8kh3sh2ph1', 6],
    ['--conv g4ic8oc12iw9kw3dw1 g3ic3oc3id4kd3pd1', 2],
    ['--conv --attr-post-ops=dw:k3s1p0,dw:k5s2p1 ic2oc3ih6kh1', 2],
    ['--reorder --sdt=s32 --attr-zero-points=dst:2 8x8', 1],
  ])('%s passes', async (line, count) => {
    const { status, lines, text } = await bench(line);
    expect(text).toContain(`tests:${count} passed:${count} `);
    expect(lines[0]).toMatch(/^0:PASSED \(\d+ ms\) __REPRO: --impl=\S+ --(conv|matmul|reorder) /);
    expect(status).toBe(0);
  });

  test('a reproducer runs as it is printed', async () => {
    const first = await bench('--conv --mb=3 --attr-post-ops=relu ic2oc2ih4kh3');
    const reproducer = first.lines[0].split('__REPRO: ')[1];
    expect((await bench(reproducer)).lines[0].replace(/\(\d+ ms\)/, '')).toBe(`0:PASSED  __REPRO: ${reproducer}`);
  });

  test('one element that is slightly off fails, and is shown', async () => {
    sabotage((data) => {
      data[7] += 1e-4;
    });
    const { status, lines } = await bench('--matmul --dtag=ab 4x16:16x5');
    expect(lines[0]).toMatch(/^\[DST\]\[1:2\] expected:/);
    expect(lines[1]).toMatch(/^0:FAILED \(errors:1 total:20\)/);
    expect(status).toBe(1);
  });

  test('a primitive that writes nothing fails, even where zero is right', async () => {
    vi.spyOn(Workload.prototype, 'runBatch').mockResolvedValue(1);
    expect((await bench('--matmul 3x0:0x4')).text).toContain('0:FAILED (errors:12 total:12)');
  });

  test('a large result is sampled, yet poison anywhere in it is found', async () => {
    sabotage((data) => {
      data[500 * 1024 + 500] = NaN;
    });
    const [, total] = /FAILED \(errors:1 total:(\d+)\)/.exec(
      (await bench('--matmul --dtag=ab 1024x512:512x1024')).text,
    );
    expect(Number(total)).toBeLessThan((1024 * 1024) / 4);
  });

  test.each([
    ['--matmul --dt=u8:s8:s32 --dtag=ab 4x900:900x5', 'dst', 'DST'],
    ['--matmul --dt=bf16 --dtag=ab 4x16:16x5', 'dst', 'DST'],
    ['--reorder --sdt=s32 --ddt=s32 --dtag=ba 4x5', 'dst', 'DST'],
    ['--pool ic2iw8kw2', 'workspace', 'WORKSPACE'],
  ])('%s fails if the last bit of one element is wrong', async (line, output, label) => {
    sabotage((data) => {
      data[7] ^= 1;
    }, output);
    expect((await bench(line)).text).toMatch(new RegExp(`^\\[${label}].*\n0:FAILED \\(errors:1 `));
  });

  test('padding that is not zero fails', async () => {
    sabotage((data) => data.fill(1, 7, 8));
    expect((await bench('--eltwise --tag=aB8b 1x5')).text).toMatch(/in the padding.*\n0:FAILED/);
  });

  test('a dropout mask that drops nothing fails', async () => {
    sabotage((data) => data.fill(1), 'dropoutMask');
    expect((await bench('--matmul --attr-dropout=0.5 16x4:4x16')).text).toContain('[DROPOUT_MASK] is not a mask');
  });

  test('what oneDNN does not define is skipped, and counted by its reason', async () => {
    const { status, lines } = await bench('--eltwise --dir=BWD_D --alg=round 2x3 4x5');
    expect([status, lines[2]]).toEqual([0, '2 skipped: Not defined by oneDNN: round has no gradient']);
  });

  test('progress is told the total, each step and the end', async () => {
    const calls = [];
    const startProgress = (total) => ({
      update: (...done) => calls.push([total, ...done]),
      stop: () => calls.push('end'),
    });
    await bench('--matmul 1x1:1x1 2x3:4x5', { startProgress });
    expect(calls).toEqual([[2, 1, 0], [2, 2, 1], 'end']);
  });

  test('a write between the elements fails', async () => {
    sabotage((data) => {
      data[3] = 1;
    });
    expect((await bench('--matmul --strides=::4x1 2x2:2x2')).text).toMatch(/between the elements.*\n0:FAILED/);
  });
});

test('bitwise mode passes equal runs and fails different ones', async () => {
  expect((await bench('--mode=B --matmul --attr-post-ops=sum 4x4:4x4')).lines[0]).toMatch(/^0:PASSED/);
  let runs = 0;
  sabotage((data) => data.fill(runs++, 0, 1));
  expect((await bench('--mode=B --matmul 4x4:4x4')).text).toContain('0:FAILED (errors:2 ');
});

test('each status is counted as in benchdnn, and a bad case does not stop the next', async () => {
  const { status, lines, opened } = await bench(
    '--matmul --start=1 1x1:1x1 --ctx-exe=2 1x1:1x1 --ctx-exe= 2x3:4x5 --mode=I 1x1:1x1 --mode=R 1x1:1x1 ' +
      '--impl=absent 1x1:1x1 --impl= 4000000x4000000:4000000x1 --mode=L 1x1:1x1',
  );
  expect(lines.map((line) => line.replace(/ \(\d+ ms\).*/, ''))).toEqual([
    '0:SKIPPED (Skip-start option hit)',
    '1:UNIMPLEMENTED (no support for --ctx-exe=2)',
    expect.stringMatching(/^2:INVALID_ARGUMENTS \(.*weights/),
    '3:INITIALIZED',
    '4:EXECUTED',
    '5:SKIPPED (Skip-impl option hit)',
    '6:SKIPPED (Not enough RAM)',
    '7:LISTED',
    '1 skipped: Skip-start option hit',
    '1 skipped: Skip-impl option hit',
    '1 skipped: Not enough RAM',
    'tests:8 passed:2 skipped:3 mistrusted:0 unimplemented:1 invalid_arguments:1 failed:2 listed:1',
  ]);
  expect(status).toBe(1);
  expect(opened.map(({ engine }) => engine.disposed)).toEqual([true]);
});

test('--summary=failures repeats their lines before the count', async () => {
  const { lines } = await bench('--summary=failures --matmul 2x3:4x5 1x1:1x1');
  expect(lines.slice(2, -1)).toEqual(['Failed problems:', lines[0]]);
});

describe('performance mode', () => {
  test.each([
    ['none', [1, 1, 1]],
    ['wei', [1, 3, 1]],
    ['all', [3, 3, 3]],
  ])('--cold-cache=%s takes turns among copies with the same values', async (mode, counts) => {
    const turns = [];
    vi.spyOn(Workload.prototype, 'runBatch').mockImplementation(async function (_, cold) {
      const memories = cold?.next() ?? this.memories;
      if (turns.push(memories) === 1) expect(await memories.weights.read()).toEqual(await this.memories.weights.read());
      return 4;
    });
    expect((await bench(`--mode=F --cold-cache=${mode} --matmul 2x3:3x4`)).status).toBe(0);
    const distinct = (name) => new Set(turns.slice(0, 3).map((memories) => memories[name].storage)).size;
    expect(['src', 'weights', 'dst'].map(distinct)).toEqual(counts);
  });

  test.each(['--eltwise --inplace=true 256x1024', '--graph --case=graph/gated-mlp.json'])(
    '%s runs cold',
    async (line) => {
      expect((await bench(`--mode=F --cold-cache=all ${line}`)).text).toContain('tests:1 passed:1 ');
    },
  );

  test('a template gets its fields, statistics and units', async () => {
    vi.spyOn(Workload.prototype, 'runBatch').mockResolvedValue(4);
    const template = '%idx%|%driver%|%name%|%desc%|%sdt%|%Kops%|%-time%|%0Mflops%|%iobytes%|%+Kbw%';
    const { lines } = await bench(
      `--mode=P --matmul --stag=ab --wtag=ab --dtag=ab --perf-template=${template} 10x20:20x30nfc`,
    );
    expect(lines).toEqual([
      `Template entries: ${template}`,
      'idx|driver|name|desc|sdt|Kops|min_time|avg_Mflops|iobytes|max_Kbw',
      '0|matmul|fc|10x20:20x30_nfc|f32|12|4|3|4400|1100',
      'tests:1 passed:1 skipped:0 mistrusted:0 unimplemented:0 invalid_arguments:0 failed:0 listed:0',
      'total perf: min(ms):4 avg(ms):4',
    ]);
  });

  test.each([
    ['def', 11],
    ['csv', 19],
  ])('the %s template has %d columns', async (template, columns) => {
    const { lines } = await bench(`--mode=F --conv --perf-template=${template} ic4oc4ih4kh3`);
    expect(lines.slice(1, 3).map((line) => line.split(',').length)).toEqual([columns, columns]);
    expect(lines[2]).toMatch(/^perf,cpu,.*(,\d[\d.e-]*){6}$/);
  });
});

describe('engines', () => {
  const listDevices = async () => [...listCpuDevices(), { engine: 'ocl:1', kind: 'gpu' }];

  test('gpu means a device of that kind', async () => {
    const { opened } = await bench('--engine=gpu --matmul 1x1:1x1', { listDevices });
    expect(opened.map(({ name }) => name)).toEqual(['ocl:1']);
    const absent = await bench('--engine=gpu:1 --matmul 1x1:1x1', { listDevices });
    expect(absent).toMatchObject({ status: 2, text: 'Error: --engine=gpu:1: there is no such GPU; found ocl:1' });
  });

  test('listing needs no engine, and running does', async () => {
    const openEngine = () => Promise.reject(new UnavailableError('no driver'));
    expect((await bench('--mode=L --matmul 1x1:1x1', { openEngine })).status).toBe(0);
    expect(await bench('--matmul 1x1:1x1', { openEngine })).toMatchObject({ status: 2, text: 'Error: no driver' });
  });
});

test('malformed input is reported before anything runs', async () => {
  const errors = [];
  const result = await bench('--matmul 1x1:1x1 oops', { writeError: (line) => errors.push(line) });
  expect(result).toMatchObject({ status: 2, lines: [], opened: [] });
  expect(errors).toEqual([expect.stringContaining('Error: command line: "oops"')]);
});

test('an option after the last problem draws a warning', async () => {
  expect((await bench('--matmul --mode=L 1x1:1x1 --mode=P')).lines[0]).toMatch(/^Warning: --mode=P has no effect/);
});

test('input without a problem draws a warning', async () => {
  expect((await bench('--matmul --match=none 1x1:1x1')).lines[0]).toMatch(/^Warning: the input holds no problem/);
});

test('--help lists the options', async () => {
  expect(await bench('--help')).toMatchObject({ status: 0, text: expect.stringContaining('--bia_mask=2') });
});
