// The options that every driver takes and that hold one value each, not a list.
import { describeValue, InvalidArgumentError } from '@tsdnn/core';
import { splitFields } from '../attributes/entries.js';
import { checkTemplate } from '../report/perf-template.js';
import {
  booleanOption,
  choiceOption,
  integerOption,
  lackingOption,
  type Option,
  parseInteger,
  parseReal,
  unlisted,
  type Values,
} from './option.js';

/** benchdnn moves a time limit into this range. */
const MIN_MILLISECONDS = 10;
const MAX_MILLISECONDS = 60_000;

const timeLimit: Option<number> = {
  default: '3000',
  parse: (text) => Math.min(Math.max(parseReal('value', text), MIN_MILLISECONDS), MAX_MILLISECONDS),
};

/** tsdnn's own option. Its value at the first problem holds for all. */
const spread: Option<{ count: number; seed: number }> = {
  default: '0',
  parse(text) {
    const [count, seed = '1'] = splitFields(text, 'COUNT[:SEED]');
    return { count: parseInteger('count', count), seed: parseInteger('seed', seed) };
  },
};

const names: Option<string[]> = { default: '', parse: (text) => text.split(',').filter(Boolean) };

/** Options that choose among problems. Unlike the other common ones, --reset restores them. */
export const FILTER_OPTIONS = {
  match: unlisted({ default: '', parse: parseBasicRegex }),
  impl: unlisted(names),
  'skip-impl': unlisted(names),
};

export const COMMON_OPTIONS = {
  mode: choiceOption(['C', 'P', 'CP', 'F', 'B', 'R', 'I', 'L'], ['S']),
  engine: { default: 'cpu', parse: (text: string): string => text },
  'max-ms-per-prb': timeLimit,
  'fix-times-per-prb': integerOption(0),
  'perf-template': unlisted({ default: 'def', parse: checkTemplate }),
  'repeats-per-prb': unlisted(integerOption(1, 1)),
  start: unlisted(integerOption(0)),
  verbose: unlisted(integerOption(0)),
  spread: unlisted(spread),
  canonical: unlisted(booleanOption(false)),
  'mem-check': booleanOption(true),
  'cold-cache': lackingOption('none', 'wei', 'all'),
  summary: lackingOption('no-failures', 'failures'),
  ...FILTER_OPTIONS,

  // These only make benchdnn itself faster or stricter about spelling. No result depends on them.
  'mode-modifier': unlisted(choiceOption(['', 'P', 'M', 'PM', 'MP'])),
  'fast-ref': unlisted(booleanOption(true)),
  'allow-enum-tags-only': unlisted(booleanOption(true)),

  'attr-same-pd-check': lackingOption('false', '0'),
  'buffer-prefix': lackingOption(),
  'check-ref-impl': lackingOption('false', '0'),

  'cpu-isa-hints': lackingOption('none', 'no_hints'),
  'execution-mode': lackingOption('direct'),
  'memory-kind': lackingOption(),
  'num-streams': lackingOption('1'),
  'stream-kind': lackingOption('def', 'in_order'),
};

export type CommonValues = Values<typeof COMMON_OPTIONS>;

/** benchdnn's patterns are POSIX basic ones, in which `+?|(){}` are operators only after a backslash. */
function parseBasicRegex(text: string): RegExp {
  const source = text.replace(/\\.|[+?|(){}]/g, (found) =>
    found.length === 1 ? `\\${found}` : found.replace(/^\\([+?|(){}])/, '$1'),
  );
  try {
    return new RegExp(source);
  } catch (error) {
    throw new InvalidArgumentError('value', `${describeValue(text)} is not a regular expression`, { cause: error });
  }
}
