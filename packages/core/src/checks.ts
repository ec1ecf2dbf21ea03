// Argument checks for public entry points, which plain JavaScript can reach with anything.
import { InvalidArgumentError } from './errors.js';

/** Enough of a string to recognise it, so that a huge argument cannot make a huge message. */
const SHOWN_CHARACTERS = 80;

/** A short rendering of any value, for error messages. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') {
    return JSON.stringify(value.length > SHOWN_CHARACTERS ? `${value.slice(0, SHOWN_CHARACTERS)}…` : value);
  }
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'object' && value !== null) return value.constructor?.name ?? 'an object';
  return String(value);
}

export function checkInteger(
  argument: string,
  value: unknown,
  minimum = 0,
  maximum: number = Number.MAX_SAFE_INTEGER,
): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= minimum && value <= maximum) return value;
  const range = maximum === Number.MAX_SAFE_INTEGER ? `of at least ${minimum}` : `from ${minimum} to ${maximum}`;
  throw new InvalidArgumentError(argument, `expected an integer ${range}, got ${describeValue(value)}`);
}

export function checkNumber(argument: string, value: unknown): number {
  if (typeof value === 'number') return value;
  throw new InvalidArgumentError(argument, `expected a number, got ${describeValue(value)}`);
}

export function checkFlag(argument: string, value: unknown = false): boolean {
  if (typeof value === 'boolean') return value;
  throw new InvalidArgumentError(argument, `expected true or false, got ${describeValue(value)}`);
}

/** An address, or one of a driver's objects. */
export function checkNativeHandle(argument: string, value: unknown): bigint {
  if (typeof value === 'bigint' && value > 0n && value === BigInt.asUintN(64, value)) return value;
  throw new InvalidArgumentError(argument, `expected a positive bigint of up to 64 bits, got ${describeValue(value)}`);
}

export function checkArrayLength<Item>(
  argument: string,
  items: readonly Item[],
  minimum = 0,
  maximum: number = Number.POSITIVE_INFINITY,
): readonly Item[] {
  if (Array.isArray(items) && items.length >= minimum && items.length <= maximum) return items;
  let length = minimum > 0 ? ` of length at least ${minimum}` : '';
  if (Number.isFinite(maximum)) length = ` of length ${minimum === maximum ? minimum : `${minimum} to ${maximum}`}`;
  throw new InvalidArgumentError(argument, `expected an array${length}, got ${describeValue(items)}`);
}

export function checkIntegers(
  argument: string,
  values: unknown,
  length: number,
  minimum = 0,
  maximum?: number,
): number[] {
  const items = checkArrayLength(argument, values as unknown[], length, length);
  return Array.from(items, (value, index) => checkInteger(`${argument}[${index}]`, value, minimum, maximum));
}

export function checkChoice<Choice extends string>(
  argument: string,
  value: unknown,
  choices: readonly Choice[],
): Choice {
  if (choices.includes(value as Choice)) return value as Choice;
  throw new InvalidArgumentError(argument, `expected one of ${choices.join(', ')}, got ${describeValue(value)}`);
}

export function checkObject<Value>(argument: string, value: Value, expected = 'an object'): NonNullable<Value> {
  if (typeof value === 'object' && value !== null) return value;
  throw new InvalidArgumentError(argument, `expected ${expected}, got ${describeValue(value)}`);
}

/** Refuses options that are not `known`, since a misspelt one would otherwise change the result silently. */
export function checkOptions(argument: string, options: object, known: readonly string[]): void {
  for (const [name, value] of Object.entries(checkObject(argument, options))) {
    if (value !== undefined && !known.includes(name)) {
      const expected = known.join(', ') || 'none';
      throw new InvalidArgumentError(argument, `has no option ${describeValue(name)}; expected ${expected}`);
    }
  }
}
