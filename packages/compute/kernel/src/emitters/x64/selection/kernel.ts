// Selection for a whole kernel: its arguments, variables and control flow, and the dispatch of everything else.
import type { Block, KernelFunction, Value } from '../../../ir/kernel-function.js';
import {
  Address,
  GENERAL,
  type MachineFunction,
  type Source,
  type VirtualRegister,
} from '../../machine/machine-function.js';
import { isView, throughViews } from '../../machine/value-uses.js';
import { fitsInt32, type InstructionSet } from '../instruction-set.js';
import { CONDITIONS, INTEGER } from '../opcodes.js';
import type { CallingConvention } from '../system-v.js';
import { Addresses } from './addresses.js';
import { selectConversion } from './conversions.js';
import { selectDouble } from './doubles.js';
import { compare, compareWith, isComparison, selectInteger, test } from './integers.js';
import { selectLoad } from './loads.js';
import { selectMask, selectScalarComparison } from './masks.js';
import { isWide, Selector, unsupported } from './selector.js';
import { selectStore } from './stores.js';
import { selectVector } from './vectors.js';

const ARGUMENT_BYTES = 8;

export function selectKernel(
  kernel: KernelFunction,
  instructionSet: InstructionSet,
  convention: CallingConvention,
): MachineFunction {
  return new KernelSelection(kernel, instructionSet, convention).run();
}

class KernelSelection {
  private readonly selector: Selector;
  private readonly addresses: Addresses;
  private readonly argumentArray: VirtualRegister;
  private readonly group: VirtualRegister[];
  private readonly localMemory: VirtualRegister;

  constructor(
    private readonly kernel: KernelFunction,
    instructionSet: InstructionSet,
    convention: CallingConvention,
  ) {
    const selector = new Selector(kernel, instructionSet);
    this.selector = selector;
    this.addresses = new Addresses(selector);
    this.argumentArray = selector.parameter(convention.argumentArray);
    this.group = convention.group.map((register) => selector.parameter(register));
    this.localMemory = selector.parameter(convention.localMemory);
  }

  run(): MachineFunction {
    const { buffers, locals, body } = this.kernel;
    for (const buffer of buffers) this.addresses.declare(buffer, this.argument(buffer.position));
    for (const buffer of locals) this.addresses.declare(buffer, this.localMemory);
    this.selectBlock(body);
    return this.selector.finish();
  }

  private argument(position: number): VirtualRegister {
    const address = new Address(this.argumentArray, undefined, 1, position * ARGUMENT_BYTES, false);
    return this.selector.compute(INTEGER.load, GENERAL, [address]);
  }

  private selectBlock(block: Block): void {
    const { selector } = this;
    for (let at = 0; at < block.length; at++) {
      const instruction = block[at];
      const { lanes, operands } = instruction;
      if (lanes !== 1 && lanes !== selector.lanes) throw unsupported(instruction);
      switch (instruction.operation) {
        case 'write':
          this.selectWrite(operands[0], operands[1]);
          break;
        case 'store':
          selectStore(selector, instruction, this.addresses.of(instruction));
          break;
        case 'prefetch': {
          const opcode = operands[1].constant === 1 ? INTEGER.prefetchLevel1 : INTEGER.prefetchLevel2;
          selector.emit(opcode, undefined, [this.addresses.of(instruction)]);
          break;
        }
        case 'loop':
          this.selectLoop(instruction);
          break;
        case 'if':
          this.selectBranch(instruction);
          break;
        case 'barrier':
          // A group is one thread.
          break;
        default:
          selector.define(instruction, this.selectValue(instruction));
      }
    }
  }

  private selectValue(value: Value): Source {
    const { selector } = this;
    const { operation, type, operands, immediate } = value;
    if (isView(value)) return selector.source(operands[0]);
    switch (operation) {
      case 'read': {
        const variable = selector.register(operands[0]);
        return selector.uses.inPlace[value.id] ? variable : selector.copy(variable);
      }
      case 'load':
      case 'loadWord':
      case 'gather':
        return selectLoad(selector, this.addresses, value);
      case 'variable':
        return selector.variable(selector.register(operands[0]));
      case 'convert':
        return (type === 'f64' || operands[0].type === 'f64' ? selectDouble : selectConversion)(selector, value);
      case 'scalar':
        return this.argument(this.kernel.buffers.length + immediate);
      case 'group':
        return this.group[immediate];
    }
    if (type === 'f64') return selectDouble(selector, value);
    if (type === 'f32' || type === 's32') return selectVector(selector, value);
    if (value.lanes > 1) return selectMask(selector, value);
    if (isComparison(operation) && !isWide(operands[0])) return selectScalarComparison(selector, value);
    return selectInteger(selector, value);
  }

  private selectWrite(variable: Value, value: Value): void {
    const { selector } = this;
    const origin = throughViews(value);
    // Several masks may share one register.
    const isOnlyUse = selector.uses.counts[origin.id] === 1 && origin.type !== 'bool';
    if (isOnlyUse) selector.assignOnlyUse(selector.register(variable), selector.register(value));
    else selector.assign(selector.register(variable), selector.register(value));
  }

  private selectBranch({ operands, body, otherwise }: Value): void {
    const selectOtherwise = otherwise?.length ? () => this.selectBlock(otherwise) : undefined;
    this.selector.branch(test(this.selector, operands[0]), () => this.selectBlock(body as Block), selectOtherwise);
  }

  /** The test is at the bottom, with another in front unless the loop is known to run. */
  private selectLoop(loop: Value): void {
    const { selector } = this;
    const { operands, immediate: step } = loop;
    const [start, end] = operands;
    const selectIterations = (): void => {
      const counter = selector.variable(selector.register(start));
      selector.loop(CONDITIONS.lt, () => {
        selector.define(loop, counter);
        this.selectBlock(loop.body as Block);
        if (fitsInt32(step)) selector.emit(INTEGER.addImmediate, counter, [counter], step);
        else selector.emit(INTEGER.add, counter, [counter, selector.integer(step)]);
        compareWith(selector, counter, end);
      });
    };
    if (start.maximum < end.minimum) selectIterations();
    else selector.branch(compare(selector, 'lt', start, end), selectIterations);
  }
}
