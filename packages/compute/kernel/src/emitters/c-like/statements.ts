// Prints the body of a kernel in a C-like language: declarations, control flow, and which values need no name.
import { isCooperative } from '../../ir/cooperative-operations.js';
import { type Block, type KernelFunction, type Value, walk } from '../../ir/kernel-function.js';
import { hasEffect } from '../../ir/operations.js';
import { printLoad, printStore } from './accesses.js';
import type { Dialect } from './dialect.js';
import { printConstant, printExpression } from './expressions.js';

/**
 * A longer expression gets a name. That keeps nesting far from the compilers' limits, and stops operations that
 * repeat an operand, as `min` does, from growing exponentially.
 */
const MAX_INLINE_CHARACTERS = 64;

const INDENT = '  ';

/** Gives the lines between the kernel's braces. */
export function printStatements(kernel: KernelFunction, dialect: Dialect): string[] {
  const printer = new StatementPrinter(kernel, dialect);
  printer.block(kernel.body);
  return printer.lines;
}

/** The same number as in the listing of the IR. */
function nameOf(value: Value): string {
  return `v${value.id}`;
}

class StatementPrinter {
  readonly lines: string[] = [];
  private indent = '';
  private readonly useCounts: Uint32Array;
  /**
   * Expressions with one use, which they go into unless an effect comes first. A tile's `read`, `fma` and `write`
   * thus become one statement, and the driver has a third of the declarations to compile.
   */
  private readonly waiting = new Map<Value, string>();

  constructor(
    kernel: KernelFunction,
    private readonly dialect: Dialect,
  ) {
    this.useCounts = new Uint32Array(kernel.valueCount);
    walk(kernel.body, ({ operands }) => {
      for (const operand of operands) this.useCounts[operand.id]++;
    });
  }

  block(block: Block): void {
    const outer = this.indent;
    this.indent += INDENT;
    for (const instruction of block) this.instruction(instruction);
    this.declareWaiting();
    this.indent = outer;
  }

  private instruction(instruction: Value): void {
    const { dialect } = this;
    // A loop tests its end again and again, while its body may write a variable that the end was read from.
    if (instruction.operation === 'loop') this.declareWaiting();
    const operands = instruction.operands.map((operand) => this.use(operand));
    if (hasEffect(instruction.operation)) this.declareWaiting();
    switch (instruction.operation) {
      case 'load':
      case 'gather':
        this.declare(instruction, printLoad(dialect, instruction, operands));
        break;
      case 'store':
        for (const statement of printStore(dialect, instruction, operands)) this.line(statement);
        break;
      case 'prefetch':
        // A GPU hides latency behind other threads.
        break;
      case 'swapThreads':
        // It gets a name, since its one use may stand under a mask.
        this.declare(instruction, printExpression(dialect, instruction, operands));
        break;
      case 'variable':
        this.declare(instruction, operands[0]);
        break;
      case 'write':
        this.line(`${operands[0]} = ${operands[1]};`);
        break;
      case 'loop': {
        const counter = nameOf(instruction);
        const start = dialect.declare(instruction, counter, operands[0], true);
        const goesOn = dialect.binary(instruction, '<', counter, operands[1]);
        const next = dialect.binary(instruction, '+', counter, dialect.literal('index', instruction.immediate));
        this.nested(`for (${start}; ${goesOn}; ${counter} = ${next})`, instruction);
        break;
      }
      case 'if':
        // Compilers warn of an equality in two pairs of parentheses.
        this.nested(`if (${operands[0].replace(/^\((.*)\)$/, '$1')})`, instruction);
        break;
      case 'barrier':
        this.line(`${dialect.barrier};`);
        break;
      case 'readFragment':
        this.define(instruction, dialect.cooperate(instruction, operands, nameOf(instruction)));
        break;
      default:
        if (isCooperative(instruction.operation) && instruction.operation !== 'address') {
          this.line(`${dialect.cooperate(instruction, operands, nameOf(instruction))};`);
        } else this.define(instruction, printExpression(dialect, instruction, operands));
    }
  }

  private nested(header: string, { body = [], otherwise }: Value): void {
    this.line(`${header} {`);
    this.block(body);
    if (otherwise) {
      this.line('} else {');
      this.block(otherwise);
    }
    this.line('}');
  }

  private use(value: Value): string {
    if (value.operation === 'constant') return printConstant(this.dialect, value, value.immediate);
    const expression = this.waiting.get(value);
    this.waiting.delete(value);
    return expression ?? nameOf(value);
  }

  private define(value: Value, expression: string): void {
    const canWait = this.useCounts[value.id] === 1 && expression.length <= MAX_INLINE_CHARACTERS;
    if (canWait) this.waiting.set(value, expression);
    else this.declare(value, expression);
  }

  private declareWaiting(): void {
    for (const [value, expression] of this.waiting) this.declare(value, expression);
    this.waiting.clear();
  }

  private declare(value: Value, expression: string): void {
    this.line(`${this.dialect.declare(value, nameOf(value), expression, value.operation === 'variable')};`);
  }

  private line(text: string): void {
    this.lines.push(this.indent + text);
  }
}
