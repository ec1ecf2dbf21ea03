// A kernel as text, for people. Values keep their numbers in emitted source code and in the interpreter's errors.
import { isCooperative } from './cooperative-operations.js';
import { type Block, bufferName, type KernelFunction, maskOf, type Value } from './kernel-function.js';
import { hasEffect, type Operation } from './operations.js';

const INDENT = '  ';

const WITH_IMMEDIATE: ReadonlySet<Operation> = new Set([
  'scalar',
  'group',
  'thread',
  'shiftLeft',
  'shiftRight',
  'extract',
  'swapLanes',
  'swapThreads',
]);

export function printKernel({ signature, buffers, locals, body, indexBits }: KernelFunction): string {
  const lines = [
    ...buffers.map((buffer) => `${bufferName(buffer)}: ${buffer.element}[], ${buffer.writable ? 'write' : 'read'}`),
    ...locals.map((buffer) => `${bufferName(buffer)}: ${buffer.element}[${buffer.length}]`),
    ...(signature.tensorMaps ?? []).map((map, at) => `tensor${at}: ${JSON.stringify(map)}`),
    ...printBlock(body),
  ];
  const header = `kernel ${signature.name}, groups of ${signature.groupSize.join('x')}, ${indexBits}-bit indices {`;
  return [header, ...indented(lines), '}\n'].join('\n');
}

/** One line, without the contents of a loop or branch. */
export function printInstruction(instruction: Value): string {
  const { operation, immediate } = instruction;
  const operands = instruction.operands.map(printOperand);
  if (operation === 'loop') return `loop %${instruction.id} from ${operands[0]} below ${operands[1]} step ${immediate}`;
  if (instruction.buffer) {
    const sign = immediate < 0 ? '-' : '+';
    const position = immediate === 0 ? operands[0] : `${operands[0]} ${sign} ${Math.abs(immediate)}`;
    operands[0] = `${bufferName(instruction.buffer)}[${position}]`;
    if (maskOf(instruction)) operands.push(`mask ${operands.pop()}`);
  }
  if (WITH_IMMEDIATE.has(operation) || (isCooperative(operation) && !instruction.buffer && immediate !== 0))
    operands.push(String(immediate));
  if (operation === 'lanePattern') operands.push(`0b${immediate.toString(2)}`);
  if (instruction.detail) operands.push(JSON.stringify(instruction.detail, omitUnit));
  const action = `${operation} ${operands.join(', ')}`.trimEnd();
  return hasEffect(operation) ? action : `%${instruction.id}: ${printType(instruction)} = ${action}`;
}

export function printType({ type, lanes }: Pick<Value, 'type' | 'lanes'>): string {
  return lanes === 1 ? type : `${type}x${lanes}`;
}

function omitUnit(key: string, value: unknown): unknown {
  return key === 'unit' ? undefined : value;
}

function printBlock(block: Block): string[] {
  return block.flatMap((instruction) => {
    const { body, otherwise, minimum, maximum } = instruction;
    const line = printInstruction(instruction);
    const range = minimum === -Infinity && maximum === Infinity ? '' : `  // ${minimum}..${maximum}`;
    if (!body) return line + range;
    const rest = otherwise ? ['} else {', ...indented(printBlock(otherwise))] : [];
    return [`${line} {${range}`, ...indented(printBlock(body)), ...rest, '}'];
  });
}

function printOperand({ id, type, constant }: Value): string {
  if (constant === undefined) return `%${id}`;
  if (type === 'bool') return String(constant !== 0);
  return Object.is(constant, -0) ? '-0' : String(constant);
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => INDENT + line);
}
