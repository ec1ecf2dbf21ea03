// Fragments and their products. An asynchronous product is computed at once, but keeps its operands busy until awaited.

import type { FactorLayouts } from '../../ir/cooperative-operations.js';
import type { Value } from '../../ir/kernel-function.js';
import type { TileLayout } from '../../ir/local-tiles.js';
import { bitsOfFloat } from '../floats.js';
import type { Step, Threads } from '../group.js';
import { loadBlocksStep, storeBlocksStep } from './block-steps.js';
import type { Cooperation } from './cooperation.js';
import { DECODERS, FragmentState } from './fragment-state.js';
import { readTile, writeTile } from './tiles.js';

export class MatrixSteps {
  private readonly states = new Map<Value, FragmentState>();
  /** How often each thread has passed `beginProducts`. */
  private readonly beginnings: Int32Array;

  constructor(private readonly shared: Cooperation) {
    this.beginnings = new Int32Array(shared.group.size);
    shared.atStart.push(() => {
      for (const state of this.states.values()) state.busyUntil.fill(0);
    });
  }

  step(instruction: Value): Step | undefined {
    const { shared } = this;
    const { operation, operands, immediate } = instruction;
    switch (operation) {
      case 'fragment': {
        const state = new FragmentState(instruction, shared.group.size);
        this.states.set(instruction, state);
        return this.touching(instruction, state, (threads) => {
          for (const thread of threads) state.words.fill(0, thread * state.registers, (thread + 1) * state.registers);
        });
      }
      case 'readFragment':
      case 'writeFragment': {
        const state = this.stateOf(operands[0]);
        const bits = shared.group.register(operands[1] ?? instruction).bits;
        return this.touching(instruction, state, (threads) => {
          for (const thread of threads) {
            if (operation === 'readFragment') bits[thread] = state.words[thread * state.registers + immediate];
            else state.words[thread * state.registers + immediate] = bits[thread] as number;
          }
        });
      }
      case 'loadFragment':
      case 'storeFragment':
        return this.wholeMove(instruction);
      case 'loadBlocks': {
        const state = this.stateOf(operands[0]);
        return this.touching(instruction, state, loadBlocksStep(shared, instruction, state));
      }
      case 'storeBlocks':
        return storeBlocksStep(shared, instruction);
      case 'multiplyFragments':
        return this.multiply(instruction);
      case 'beginProducts':
      case 'commitProducts':
      case 'awaitProducts':
        return (threads) => {
          shared.leaders(instruction, threads, shared.ordering.unitThreads);
          if (operation === 'commitProducts') shared.ordering.commit('products', threads);
          else if (operation === 'awaitProducts') shared.ordering.await('products', threads, immediate);
          else for (const thread of threads) this.beginnings[thread]++;
        };
      default:
        return undefined;
    }
  }

  private stateOf(declaration: Value): FragmentState {
    return this.states.get(declaration) as FragmentState;
  }

  /** A step in which threads use a fragment's registers themselves. */
  private touching(instruction: Value, state: FragmentState, step: Step): Step {
    if (!state.fragment.unit.isAsynchronous) return step;
    const { shared } = this;
    return (threads) => {
      for (const thread of threads) {
        if (!shared.ordering.knows(thread, shared.actor('products', thread).agent, state.busyUntil[thread])) {
          shared.group.fail('race', instruction, thread, 'a fragment is used while its product is in flight');
        }
        state.touchedAt[thread] = this.beginnings[thread];
      }
      step(threads);
    };
  }

  private wholeMove(instruction: Value): Step {
    const { shared } = this;
    const [declaration, address] = instruction.operands;
    const state = this.stateOf(declaration);
    const { lines, positions, unit } = state.fragment;
    return (threads) => {
      for (const first of shared.leaders(instruction, threads, unit.threads)) {
        const part = { address, layout: instruction.detail as TileLayout, lines, positions, threads: unit.threads };
        const actor = shared.actor('thread', first);
        if (instruction.operation === 'loadFragment')
          state.wordsOf(first).set(readTile(shared, instruction, actor, part));
        else writeTile(shared, instruction, actor, part, state.wordsOf(first));
      }
    };
  }

  private multiply(instruction: Value): Step {
    const { shared } = this;
    const [target, left, right, keeps] = instruction.operands;
    const layouts = instruction.detail as FactorLayouts;
    const sums = this.stateOf(target);
    const { unit, positions: columns, element } = sums.fragment;
    const { terms, threads: size } = unit;
    const factorOf = (address: Value, layout: TileLayout | undefined, lines: number, first: number): Float64Array => {
      if (!layout) return this.stateOf(address).matrixOf(first);
      const part = { address, layout: { ...layout, isSwizzled: true }, lines, positions: terms, threads: size };
      return new Float64Array(readTile(shared, instruction, shared.actor('products', first), part)).map(
        DECODERS[layout.element],
      );
    };
    return (threads) => {
      for (const first of shared.leaders(instruction, threads, size)) {
        const [a, b] = [factorOf(left, layouts.left, unit.rows, first), factorOf(right, layouts.right, columns, first)];
        const isKept = shared.uniform(instruction, keeps, first, size) !== 0;
        const words = sums.wordsOf(first);
        for (let at = 0; at < words.length; at++) {
          const [row, column] = [Math.floor(sums.places[at] / columns) * terms, (sums.places[at] % columns) * terms];
          let sum = isKept ? DECODERS[element](words[at]) : 0;
          for (let term = 0; term < terms; term++) sum += a[row + term] * b[column + term];
          words[at] = element === 'f32' ? bitsOfFloat(sum) : sum;
        }
      }
      if (!unit.isAsynchronous) return;
      for (const state of layouts.left ? [sums] : [sums, this.stateOf(left)]) this.occupy(instruction, state, threads);
    };
  }

  private occupy(instruction: Value, state: FragmentState, threads: Threads): void {
    for (const thread of threads) {
      if (state.touchedAt[thread] === this.beginnings[thread]) {
        this.shared.group.fail('race', instruction, thread, 'a fragment was used since the last beginProducts');
      }
      state.busyUntil[thread] = this.shared.actor('products', thread).stamp;
    }
  }
}
