// The functions that OpenCL C kernels call. Those with inline PTX serve features that only NVIDIA's driver has.
import { laneList } from '../../ir/kernel-function.js';
import type { SpecialFloatOperation } from '../../ir/operations.js';
import { printLane } from '../c-like/expressions.js';
import { SPECIAL_INSTRUCTIONS } from '../ptx/special-floats.js';

const WORD_BITS = 32;

const SPECIAL_OPERANDS = {
  f32: { outer: 'float', inner: 'float', constraint: 'f' },
  s32: { outer: 'int', inner: 'int', constraint: 'r' },
  b16: { outer: 'int', inner: 'ushort', constraint: 'h' },
} as const;

export function withLanes(name: string, lanes: number): string {
  return lanes === 1 ? name : `${name}${lanes}`;
}

/** Each method gives a function's name, and notes that the kernel needs it. */
export class Helpers {
  private readonly functions = new Map<string, string>();

  get definitions(): string[] {
    return [...this.functions.values()];
  }

  declare(name: string, text: string): void {
    this.functions.set(name, text);
  }

  define(result: string, name: string, parameters: string, body: string): string {
    this.declare(name, `static inline ${result} ${name}(${parameters}) { ${body} }`);
    return name;
  }

  special(operation: SpecialFloatOperation): string {
    const { opcode, ...types } = SPECIAL_INSTRUCTIONS[operation];
    const [result, ...operands] = [types.result, ...types.operands].map((type) => SPECIAL_OPERANDS[type]);
    const inputs = operands.map(({ inner, constraint }, at) => `"${constraint}"((${inner})a${at})`);
    const text = `${opcode} %0${operands.map((_, at) => `, %${at + 1}`).join('')};`;
    return this.define(
      result.outer,
      `special_${operation}`,
      operands.map(({ outer }, at) => `${outer} a${at}`).join(', '),
      `${result.inner} r; asm("${text}" : "=${result.constraint}"(r) : ${inputs.join(', ')}); return r;`,
    );
  }

  swapThreads(): string {
    const text = '"shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(r) : "r"(a), "r"(distance)';
    return this.define('int', 'swap_threads', 'int a, int distance', `int r; asm volatile(${text}); return r;`);
  }

  /** From words to a lane for each of their fields. NVIDIA's compiler would cut an access to narrow lanes in pieces. */
  split(lanes: number, bits: number, isSigned: boolean): string {
    const perWord = WORD_BITS / bits;
    const fields = laneList(lanes).map((lane) => {
      const word = lanes === perWord ? 'a' : printLane('a', Math.floor(lane / perWord));
      const field = `(${word} >> ${(lane % perWord) * bits})`;
      return isSigned ? `(int)as_char((uchar)${field})` : `(int)(${field} & ${2 ** bits - 1}u)`;
    });
    const name = `split_${isSigned ? 's' : 'u'}${bits}x${lanes}`;
    const body = `return (int${lanes})(${fields.join(', ')});`;
    return this.define(`int${lanes}`, name, `${withLanes('uint', lanes / perWord)} a`, body);
  }

  join(lanes: number, bits: number): string {
    const perWord = WORD_BITS / bits;
    const [result, field] = [withLanes('uint', lanes / perWord), bits === 8 ? 'uchar' : 'ushort'];
    const words = laneList(lanes / perWord).map((word) => {
      const fields = laneList(perWord).map((at) => `(${field})${printLane('a', word * perWord + at)}`);
      return `as_uint((${field}${perWord})(${fields.join(', ')}))`;
    });
    return this.define(result, `join_${bits}x${lanes}`, `int${lanes} a`, `return (${result})(${words.join(', ')});`);
  }
}
