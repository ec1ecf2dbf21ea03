// benchdnn's state machine: options are state, and each descriptor makes a case for every combination of their values.
import { describeValue, InvalidArgumentError, InvalidModelError } from '@tsdnn/core';
import { readGraphJson } from '@tsdnn/graph';
import { ATTRIBUTE_OPTIONS, bindAttributes } from '../attributes/attributes.js';
import type { Driver } from '../drivers/driver.js';
import { DRIVERS } from '../drivers/table.js';
import { GRAPH_DRIVER } from '../graph/options.js';
import { defineGraphProblem, type GraphFile, type GraphProblem } from '../graph/problem.js';
import type { Problem } from '../problem.js';
import { COMMON_OPTIONS, type CommonValues, FILTER_OPTIONS } from './common-options.js';
import { formatSetting, type OptionTable, readSetting, type Setting, valuesOf } from './option.js';
import { chooseSpread } from './spread.js';
import { BatchFiles, blaming, readTokens } from './tokens.js';

/** Far more than anyone can wait for. A few long lists multiply to much more. */
const MAX_CASES = 10_000_000;

/** Older spellings that benchdnn still takes. */
const ALIASES: ReadonlyMap<string, string> = new Map([['bia_dt', 'bia-dt']]);

/** One problem with everything that says how to run it. */
export interface Case {
  readonly driver: Pick<Driver, 'name' | 'csvFields' | 'options'>;
  readonly problem: Pick<Problem, 'descriptor' | 'name'> & Partial<Pick<Problem, 'tensors'>>;
  readonly common: CommonValues;
  /** The value of each of the driver's options. */
  readonly settings: readonly Setting[];
  /** The arguments that make this case alone. */
  readonly reproducer: readonly string[];
  /** The options, as typed, whose values tsdnn lacks. */
  readonly lacking: readonly string[];
}

export interface BenchCase extends Case {
  readonly driver: Driver;
  readonly problem: Problem;
}

export interface GraphCase extends Case {
  readonly problem: GraphProblem;
}

export function isGraphCase(given: Case): given is GraphCase {
  return given.driver === GRAPH_DRIVER;
}

type AnyDriver = Driver | typeof GRAPH_DRIVER;

const ALL_DRIVERS: readonly AnyDriver[] = [...DRIVERS, GRAPH_DRIVER];

/** Each option's values. It is replaced, never changed, so that a descriptor can keep the state that it met. */
type State = Readonly<Record<string, readonly Setting[]>>;

interface Request {
  readonly driver: AnyDriver;
  readonly geometry: unknown;
  readonly common: State;
  readonly lists: State;
}

/** Reads and checks all the input at once, so that a typing error costs no run. The cases are made as they are used. */
export function parseAllCases(args: readonly string[]): Iterable<BenchCase | GraphCase> {
  const parser = new Parser();
  for (const token of readTokens(args, parser.files)) blaming(token, () => parser.read(token.text));
  const cases = {
    *[Symbol.iterator](): Generator<BenchCase | GraphCase> {
      for (const request of parser.requests) yield* casesOf(request);
    },
  };
  const [first] = cases;
  const { count = 0, seed = 0 } = first?.common.spread ?? {};
  if (count === 0) return cases;
  return [...chooseSpread([...primitivesAmong(cases)], count, seed), ...[...cases].filter(isGraphCase)];
}

/** The same, without the cases of --graph. */
export function parseCases(args: readonly string[]): Iterable<BenchCase> {
  return primitivesAmong(parseAllCases(args));
}

function primitivesAmong(cases: Iterable<BenchCase | GraphCase>): Iterable<BenchCase> {
  return {
    *[Symbol.iterator](): Generator<BenchCase> {
      for (const one of cases) if (!isGraphCase(one)) yield one;
    },
  };
}

class Parser {
  readonly requests: Request[] = [];
  readonly files = new BatchFiles();
  private driver?: AnyDriver;
  private common = defaultsOf(COMMON_OPTIONS);
  private lists: State = {};
  private caseCount = 0;

  read(text: string): void {
    const driver = ALL_DRIVERS.find(({ name }) => text === `--${name}`);
    const [, name, value] = /^--([^=]+)=(.*)$/s.exec(text.replace(/^-v(?=\d)/, '--verbose=')) ?? [];
    // A line of the verbose log starts with this, and goes on with its problem.
    if (text.startsWith('tsdnn_verbose,')) return;
    if (driver) {
      this.driver = driver;
      this.lists = defaultsOf(optionsOf(driver));
    } else if (text === '--reset') {
      this.lists = this.driver ? defaultsOf(optionsOf(this.driver)) : {};
      this.common = { ...this.common, ...defaultsOf(FILTER_OPTIONS) };
    } else if (name === 'case' && this.driver === GRAPH_DRIVER) {
      this.addDescriptor(value);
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
    const geometry = 'define' in driver ? driver.parseDescriptor(text) : this.readGraph(text);
    const repeats = this.common['repeats-per-prb'][0].value as number;
    this.caseCount += Object.values(this.lists).reduce((count, list) => count * list.length, repeats);
    if (this.caseCount > MAX_CASES) throw new InvalidArgumentError('options', `make more than ${MAX_CASES} cases`);
    this.requests.push({ driver, geometry, common: this.common, lists: this.lists });
  }

  private readGraph(name: string): GraphFile {
    try {
      return { name, graph: readGraphJson(this.files.open(name, []).text) };
    } catch (error) {
      if (error instanceof InvalidArgumentError) throw new InvalidArgumentError('graph file', error.problem);
      throw error instanceof InvalidModelError ? new InvalidArgumentError('graph file', error.message) : error;
    }
  }

  private requireDriver(): AnyDriver {
    if (this.driver) return this.driver;
    throw new InvalidArgumentError('driver', `expected one before this: ${driverNames()}`);
  }
}

function problemOf({ driver, geometry }: Request, settings: readonly Setting[]): Problem | GraphProblem {
  if (!('define' in driver))
    return defineGraphProblem(geometry as GraphFile, valuesOf<typeof driver.options>(settings));
  const definition = driver.define(geometry, valuesOf<typeof ATTRIBUTE_OPTIONS>(settings));
  return { ...definition, ...bindAttributes(valuesOf(settings), definition) };
}

function optionsOf(driver: AnyDriver): OptionTable {
  return 'define' in driver ? { ...driver.options, ...ATTRIBUTE_OPTIONS } : driver.options;
}

function driverNames(): string {
  return ALL_DRIVERS.map(({ name }) => `--${name}`).join(', ');
}

function defaultsOf(table: OptionTable): State {
  return Object.fromEntries(Object.entries(table).map(([name, option]) => [name, [readSetting(name, option)]]));
}

function* casesOf(request: Request): Generator<BenchCase | GraphCase> {
  const { driver, common: commonState, lists } = request;
  const commonSettings = Object.values(commonState).flat();
  const common = valuesOf<typeof COMMON_OPTIONS>(commonSettings);
  const listed = (settings: readonly Setting[]): string[] =>
    settings.filter(({ isListed, isDefault }) => isListed && (common.canonical || !isDefault)).map(formatSetting);

  for (const settings of combinations(Object.values(lists))) {
    const problem = problemOf(request, settings);
    const own = [...listed(settings), problem.descriptor];
    if (!common.match.test(own.join(' '))) continue;
    const reproducer = [...listed(commonSettings), `--${driver.name}`, ...own];
    const lacking = [...commonSettings, ...settings].filter(({ isSupported }) => !isSupported).map(formatSetting);
    for (let repeat = 0; repeat < common['repeats-per-prb']; repeat++) {
      yield { driver, problem, common, settings, reproducer, lacking } as BenchCase | GraphCase;
    }
  }
}

/** The Cartesian product. The last list changes fastest. */
function* combinations(lists: readonly (readonly Setting[])[]): Generator<Setting[]> {
  const last = lists.at(-1);
  if (!last) yield [];
  else for (const start of combinations(lists.slice(0, -1))) for (const item of last) yield [...start, item];
}
