// Each pass does its job, and leaves alone what it must.
import { InvalidArgumentError } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { type Block, KernelBuilder } from '../src/index.js';
import { hoistInvariants } from '../src/passes/hoist-invariants.js';
import { mergeCommonSubexpressions } from '../src/passes/merge-common.js';
import { removeDeadCode } from '../src/passes/remove-dead-code.js';

/** The operations in order, such as `scalar loop(add store)`. */
function outline(block: Block): string {
  const contents = (inner?: Block) => (inner ? `(${outline(inner)})` : '');
  return block.map(({ operation, body, otherwise }) => operation + contents(body) + contents(otherwise)).join(' ');
}

function start() {
  const k = new KernelBuilder('passes');
  return { k, input: k.buffer('f32', 'read'), output: k.buffer('f32', 'write'), n: k.scalar(0, 100) };
}

describe('folding', () => {
  it('computes with constants', () => {
    const { k } = start();
    expect(k.mul(k.add(2, 3), 4).constant).toBe(20);
    expect(k.add(k.constant('s32', 2 ** 31 - 1), 1).constant).toBe(-(2 ** 31));
    expect(k.div(k.constant('f32', 1), 3).constant).toBe(Math.fround(1 / 3));
  });

  it('leaves to the device what a JavaScript number cannot hold', () => {
    const { k } = start();
    expect(k.mul(2 ** 31 + 1, 2 ** 31 + 1).operation).toBe('mul');
    expect(k.add(2 ** 60, 1).operation).toBe('add');
    expect(() => k.constant('s64', 2 ** 63)).toThrow(InvalidArgumentError);
    expect(() => k.constant('index', NaN)).toThrow(InvalidArgumentError);
  });

  it('moves constant terms into the offset of an access', () => {
    const { k, input, n } = start();
    const load = k.load(input, k.mul(k.mul(k.add(n, 3), 2), 4), { offset: 1 });
    expect(load.immediate).toBe(25);
    expect(load.operands[0]).toMatchObject({ operation: 'mul', operands: [n, { immediate: 8 }] });
  });

  it('drops only the float identities that hold for NaN, infinity and -0', () => {
    const { k, input } = start();
    const x = k.load(input, 0);
    expect(k.mul(x, 1)).toBe(x);
    expect([k.add(x, 0), k.mul(x, 0), k.sub(x, x)].map((value) => value.operation)).toEqual(['add', 'mul', 'sub']);
  });

  it('builds no mask, branch or loop that ranges decide', () => {
    const { k, output, n } = start();
    k.store(output, 0, 1, { mask: k.lt(n, 0) });
    k.if(k.le(n, 100), () => k.store(output, 0, 1, { lanes: 4, mask: k.firstLanes(2 ** 60, 4) }));
    k.loop(100, n, 1, () => k.barrier());
    k.loop(0, n, 100, () => k.barrier());
    const { body } = k.finish([]);
    expect(outline(body)).toBe('scalar store lt if(barrier)');
    expect(body[1].operands).toHaveLength(2);
  });
});

describe('hoisting', () => {
  it('moves an instruction out of as many loops as its operands allow', () => {
    const { k, output, n } = start();
    k.loop(0, n, 1, (row) => k.loop(0, n, 1, (column) => k.store(output, k.add(k.mul(row, k.min(n, 9)), column), 1)));
    expect(outline(k.finish([hoistInvariants]).body)).toBe('scalar min loop(mul loop(add store))');
  });

  it('leaves a branch only on the way out of a loop', () => {
    const { k, output, n } = start();
    k.if(k.lt(n, 5), () => k.loop(0, n, 1, (at) => k.if(k.lt(at, 2), () => k.store(output, k.mul(n, n), 1))));
    expect(outline(k.finish([hoistInvariants]).body)).toBe('scalar lt if(mul loop(lt if(store)))');
  });

  it('keeps loads, reads, and divisions that may be invalid, where they are', () => {
    const { k, input, output, n } = start();
    const sum = k.variable(k.constant('f32', 0));
    k.loop(0, n, 1, () => k.store(output, k.div(7, n), k.add(k.read(sum), k.load(input, k.rem(n, 7)))));
    expect(outline(k.finish([hoistInvariants]).body)).toBe('scalar variable rem loop(div read load add store)');
  });
});

describe('merging', () => {
  it('merges equal instructions, and loads from read-only buffers alone', () => {
    const { k, input, output, n } = start();
    for (let copy = 0; copy < 2; copy++) k.store(output, n, k.add(k.sqrt(k.load(input, n)), k.load(output, n)));
    expect(outline(k.finish([mergeCommonSubexpressions]).body)).toBe('scalar load sqrt load add store load add store');
  });

  it('tells offsets, lanes and masks apart', () => {
    const { k, input, n } = start();
    for (const options of [{}, { offset: 1 }, { lanes: 4 }, { mask: k.lt(n, 5) }]) k.load(input, n, options);
    expect(outline(k.finish([mergeCommonSubexpressions]).body)).toBe('scalar lt load load load load');
  });

  it('reuses values of enclosing blocks, but not those of a finished one', () => {
    const { k, output, n } = start();
    const store = () => k.store(output, k.mul(n, n), 1);
    k.if(k.lt(n, 5), store, store);
    store();
    k.loop(0, n, 1, store);
    const { body } = k.finish([mergeCommonSubexpressions]);
    expect(outline(body)).toBe('scalar lt if(mul store)(mul store) mul store loop(store)');
  });
});

describe('removing dead code', () => {
  it('removes a variable that only feeds itself, with its loop', () => {
    const { k, input, output, n } = start();
    const [used, unused] = [0, 1].map((initial) => k.variable(k.constant('f32', initial)));
    for (const sum of [used, unused]) k.loop(0, n, 1, (at) => k.write(sum, k.add(k.read(sum), k.load(input, at))));
    k.store(output, 0, k.read(used));
    expect(outline(k.finish([removeDeadCode]).body)).toBe('scalar variable loop(read load add write) read store');
  });

  it('keeps barriers and prefetches, with the control flow around them', () => {
    const { k, input, n } = start();
    k.if(
      k.lt(n, 5),
      () => k.load(input, n),
      () => k.barrier(),
    );
    k.prefetch(input, n);
    expect(outline(k.finish([removeDeadCode]).body)).toBe('scalar lt if()(barrier) prefetch');
  });
});
