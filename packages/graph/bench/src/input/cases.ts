// benchdnn's state machine: options are state, and each descriptor makes a case for every combination of their values.
import { describeValue, InvalidArgumentError } from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, bindAttributes } from '../attributes/attributes.js';
import type { Driver } from '../drivers/driver.js';
import { DRIVERS } from '../drivers/table.js';
import type { Problem } from '../problem.js';
import { COMMON_OPTIONS, type CommonValues, FILTER_OPTIONS } from './common-options.js';
import { formatSetting, type OptionTable, readSetting, type Setting, valuesOf } from './option.js';
import { chooseSpread } from './spread.js';
import { blaming, readTokens } from './tokens.js';

/** Far more than anyone can wait for. A few long lists multiply to much more. */
const MAX_CASES = 10_000_000;

/** Older spellings that benchdnn still takes. */
const ALIASES: ReadonlyMap<string, string> = new Map([['bia_dt', 'bia-dt']]);

/** One problem with everything that says how to run it. */
export interface BenchCase {
  readonly driver: Driver;
  readonly problem: Problem;
  readonly common: CommonValues;
  /** The value of each of the driver's options. */
  readonly settings: readonly Setting[];
  /** The arguments that make this case alone. */
  readonly reproducer: readonly string[];
  /** The options, as typed, whose values tsdnn lacks. */
  readonly lacking: readonly string[];
}

/** Each option's values. It is replaced, never changed, so that a descriptor can keep the state that it met. */
type State = Readonly<Record<string, readonly Setting[]>>;

interface Request {
  readonly driver: Driver;
  readonly geometry: unknown;
  readonly common: State;
  readonly lists: State;
}

/** Reads and checks all the input at once, so that a typing error costs no run. The cases are made as they are used. */
export function parseCases(args: readonly string[]): Iterable<BenchCase> {
  const parser = new Parser();
  for (const token of readTokens(args)) blaming(token, () => parser.read(token.text));
  const cases = {
    *[Symbol.iterator](): Generator<BenchCase> {
      for (const request of parser.requests) yield* casesOf(request);
    },
  };
  const [first] = cases;
  const { count = 0, seed = 0 } = first?.common.spread ?? {};
  return count > 0 ? chooseSpread([...cases], count, seed) : cases;
}

class Parser {
  readonly requests: Request[] = [];
  private driver?: Driver;
  private common = defaultsOf(COMMON_OPTIONS);
  private lists: State = {};
  private caseCount = 0;

  read(text: string): void {
    const driver = DRIVERS.find(({ name }) => text === `--${name}`);
    const [, name, value] = /^--([^=]+)=(.*)$/s.exec(text.replace(/^-v(?=\d)/, '--verbose=')) ?? [];
    // A line of the verbose log starts with this, and goes on with its problem.
    if (text.startsWith('tsdnn_verbose,')) return;
    if (driver) {
      this.driver = driver;
      this.lists = defaultsOf(optionsOf(driver));
    } else if (text === '--reset') {
      this.lists = this.driver ? defaultsOf(optionsOf(this.driver)) : {};
      this.common = { ...this.common, ...defaultsOf(FILTER_OPTIONS) };
    } else if (name !== undefined) {
      this.set(ALIASES.get(name) ?? name, value);
    } else if (text.startsWith('-')) {
      throw new InvalidArgumentError('option', `expected --NAME=VALUE, --reset or a driver: ${driverNames()}`);
    } else {
      this.addDescriptor(text);
    }
  }

  private set(name: string, text: string): void {
    if (Object.hasOwn(COMMON_OPTIONS, name)) {
      this.common = { ...this.common, [name]: [readSetting(name, (COMMON_OPTIONS as OptionTable)[name], text)] };
      return;
    }
    const driver = this.requireDriver();
    const options = optionsOf(driver);
    if (!Object.hasOwn(options, name)) {
      const known = Object.keys(options).join(', ');
      throw new InvalidArgumentError(`--${driver.name}`, `has no option ${describeValue(name)}; its own are ${known}`);
    }
    this.lists = { ...this.lists, [name]: text.split(',').map((item) => readSetting(name, options[name], item)) };
  }

  private addDescriptor(text: string): void {
    const driver = this.requireDriver();
    const geometry = driver.parseDescriptor(text);
    const repeats = this.common['repeats-per-prb'][0].value as number;
    this.caseCount += Object.values(this.lists).reduce((count, list) => count * list.length, repeats);
    if (this.caseCount > MAX_CASES) throw new InvalidArgumentError('options', `make more than ${MAX_CASES} cases`);
    this.requests.push({ driver, geometry, common: this.common, lists: this.lists });
  }

  private requireDriver(): Driver {
    if (this.driver) return this.driver;
    throw new InvalidArgumentError('driver', `expected one before this: ${driverNames()}`);
  }
}

function optionsOf(driver: Driver): OptionTable {
  return { ...driver.options, ...ATTRIBUTE_OPTIONS };
}

function driverNames(): string {
  return DRIVERS.map(({ name }) => `--${name}`).join(', ');
}

function defaultsOf(table: OptionTable): State {
  return Object.fromEntries(Object.entries(table).map(([name, option]) => [name, [readSetting(name, option)]]));
}

function* casesOf({ driver, geometry, common: commonState, lists }: Request): Generator<BenchCase> {
  const commonSettings = Object.values(commonState).flat();
  const common = valuesOf<typeof COMMON_OPTIONS>(commonSettings);
  const listed = (settings: readonly Setting[]): string[] =>
    settings.filter(({ isListed, isDefault }) => isListed && (common.canonical || !isDefault)).map(formatSetting);

  for (const settings of combinations(Object.values(lists))) {
    const definition = driver.define(geometry, valuesOf(settings));
    const problem = { ...definition, ...bindAttributes(valuesOf(settings), definition) };
    const own = [...listed(settings), problem.descriptor];
    if (!common.match.test(own.join(' '))) continue;
    const reproducer = [...listed(commonSettings), `--${driver.name}`, ...own];
    const lacking = [...commonSettings, ...settings].filter(({ isSupported }) => !isSupported).map(formatSetting);
    for (let repeat = 0; repeat < common['repeats-per-prb']; repeat++) {
      yield { driver, problem, common, settings, reproducer, lacking };
    }
  }
}

/** The Cartesian product. The last list changes fastest. */
function* combinations(lists: readonly (readonly Setting[])[]): Generator<Setting[]> {
  const last = lists.at(-1);
  if (!last) yield [];
  else for (const start of combinations(lists.slice(0, -1))) for (const item of last) yield [...start, item];
}
