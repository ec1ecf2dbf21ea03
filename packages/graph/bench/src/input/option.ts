// An option is a record: its default, how to read it, and which of its values tsdnn can honour.
import { isDeepStrictEqual } from 'node:util';
import { checkChoice, checkInteger, describeValue, InvalidArgumentError } from '@tsdnn/core';

export interface Option<Value = unknown> {
  /** As it would be typed. */
  readonly default: string;
  /** Kept out of reproducers, because it only chooses or reports problems, or is folded into the descriptor. */
  readonly unlisted?: boolean;
  parse(text: string): Value;
  /** False for a value that benchdnn accepts and tsdnn lacks. It makes a problem UNIMPLEMENTED. */
  supports?(value: Value): boolean;
}

export type OptionTable = Readonly<Record<string, Option>>;

export type Values<Table extends OptionTable> = { readonly [Name in keyof Table]: ReturnType<Table[Name]['parse']> };

/** One value of one option. */
export interface Setting {
  readonly name: string;
  readonly text: string;
  readonly value: unknown;
  readonly isDefault: boolean;
  readonly isListed: boolean;
  readonly isSupported: boolean;
}

/** An empty text gives the default. */
export function readSetting(name: string, option: Option, given = ''): Setting {
  const text = given || option.default;
  const value = option.parse(text);
  return {
    name,
    text,
    value,
    isDefault: isDeepStrictEqual(value, option.parse(option.default)),
    isListed: !option.unlisted,
    isSupported: option.supports?.(value) ?? true,
  };
}

export function formatSetting({ name, text }: Setting): string {
  return `--${name}=${text}`;
}

export function valuesOf<Table extends OptionTable>(settings: readonly Setting[]): Values<Table> {
  return Object.fromEntries(settings.map(({ name, value }) => [name, value])) as Values<Table>;
}

export function parseInteger(argument: string, text: string, minimum = 0, maximum?: number): number {
  return checkInteger(argument, /^[-+]?\d+$/.test(text) ? Number(text) : text, minimum, maximum);
}

export function parseReal(argument: string, text: string): number {
  if (/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text)) return Number(text);
  if (/^[-+]?inf$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  throw new InvalidArgumentError(argument, `expected a number, got ${describeValue(text)}`);
}

/** Ignores case, as benchdnn does. */
export function parseChoice<Choice extends string>(argument: string, text: string, choices: readonly Choice[]): Choice {
  return checkChoice(argument, choices.find((choice) => choice.toLowerCase() === text.toLowerCase()) ?? text, choices);
}

export function integerOption(fallback: number, minimum = 0, maximum?: number): Option<number> {
  return { default: String(fallback), parse: (text) => parseInteger('value', text, minimum, maximum) };
}

export function booleanOption(fallback: boolean): Option<boolean> {
  return {
    default: String(fallback),
    parse: (text) => ['true', '1'].includes(parseChoice('value', text, ['true', 'false', '1', '0'])),
  };
}

/** The first supported choice is the default. */
export function choiceOption<const Choice extends string>(
  supported: readonly Choice[],
  lacking: readonly Choice[] = [],
): Option<Choice> {
  return {
    default: supported[0],
    parse: (text) => parseChoice('value', text, [...supported, ...lacking]),
    supports: (value) => supported.includes(value),
  };
}

/** A feature that tsdnn lacks, in whole or in part. It has only the given values, of which the first is the default. */
export function lackingOption(...supported: readonly string[]): Option<string> {
  return {
    default: supported[0] ?? '',
    parse: (text) => text.toLowerCase(),
    supports: (value) => value === '' || supported.includes(value),
  };
}

export function unlisted<Value>(option: Option<Value>): Option<Value> {
  return { ...option, unlisted: true };
}

export function realOption(fallback: number): Option<number> {
  return { default: String(fallback), parse: (text) => parseReal('value', text) };
}

/** Each of benchdnn's spellings gives the primitives' name for it. The first is the default. */
export function spellingOption<const Value>(spellings: Readonly<Record<string, Value>>): Option<Value> {
  const names = Object.keys(spellings);
  return { default: names[0], parse: (text) => spellings[parseChoice('value', text, names)] };
}

/** Spellings for `spellingOption`: each name by itself, and after `prefix`. */
export function prefixed<Name extends string>(prefix: string, names: readonly Name[]): Record<string, Name> {
  return Object.fromEntries(['', prefix].flatMap((start) => names.map((name) => [start + name, name])));
}
