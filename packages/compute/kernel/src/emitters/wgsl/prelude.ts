// The extensions, functions and constants that a kernel's statements name. Each is printed once, and only if it is used.
import type { ScalarType } from '../../ir/operations.js';
import { printFloatDigits } from '../c-like/expressions.js';

const SMALLEST_NORMAL = 2 ** -126;

/** The uniform with the launch's arguments. */
export const ARGUMENTS = 'launch';

export class Prelude {
  private readonly directives = new Set<string>();
  private readonly functions = new Map<string, string>();
  private readonly constants = new Map<string, string>();

  enable(extension: string): void {
    this.directives.add(`enable ${extension};`);
  }

  silence(diagnostic: string): void {
    this.directives.add(`diagnostic(off, ${diagnostic});`);
  }

  /** `define` gives the function's text after its name, and is asked only once. */
  call(name: string, operands: readonly string[], define: () => string): string {
    if (!this.functions.has(name)) this.functions.set(name, `fn ${name}${define()}`);
    return `${name}(${operands.join(', ')})`;
  }

  /**
   * WGSL works out expressions of literals as it compiles, and refuses those that overflow, divide by zero or leave
   * an array, even in code that never runs. A `let` counts as a run-time value, and drivers still fold it.
   */
  constant(type: ScalarType, value: number): string {
    const digits = type === 'f32' ? floatDigits(value) : String(BigInt(value));
    const name = `${type}_${digits.replaceAll('-', 'm').replace('.', '_').replace('+', '')}`;
    if (!this.constants.has(name)) {
      const literal = type === 'f32' ? floatLiteral(value) : type === 's64' ? wideLiteral(value) : `i32(${value | 0})`;
      this.constants.set(name, `  let ${name} = ${literal};`);
    }
    return name;
  }

  printDirectives(): string[] {
    return [...this.directives];
  }

  printFunctions(): string[] {
    return [...this.functions.values()];
  }

  /** Statements for the start of the kernel. */
  printConstants(): string[] {
    return [...this.constants.values()];
  }
}

function floatDigits(value: number): string {
  return Object.is(value, -0) ? '-0' : printFloatDigits(value);
}

function floatLiteral(value: number): string {
  if (Object.is(value, 0) || (Number.isFinite(value) && Math.abs(value) >= SMALLEST_NORMAL))
    return `f32(${value.toExponential()})`;
  // Compilers may assume that these values never occur, so they must not see them.
  const [bits] = new Uint32Array(Float32Array.of(value).buffer);
  return `bitcast<f32>(0x${bits.toString(16)}u | ${ARGUMENTS}.zero)`;
}

function wideLiteral(value: number): string {
  const [low, high] = [BigInt(value), BigInt(value) >> 32n].map((word) => BigInt.asUintN(32, word));
  return `vec2(${low}u, ${high}u)`;
}
