// The text of --help, made from the option tables.
import { ATTRIBUTE_OPTIONS } from '../attributes/attributes.js';
import { DRIVERS } from '../drivers/table.js';
import { GRAPH_DRIVER } from '../graph/options.js';
import { COMMON_OPTIONS } from '../input/common-options.js';
import type { OptionTable } from '../input/option.js';

export function usageLines(): string[] {
  const listed = (table: OptionTable): string[] =>
    Object.entries(table).map(([name, option]) => `  --${name}=${option.default}`);
  return [
    'Usage: tsdnn bench [COMMON OPTION]... --DRIVER [OPTION | --reset | --batch=FILE | DESCRIPTOR]...',
    "Checks (--mode=C) or times (--mode=P) primitives. The arguments are those of oneDNN's benchdnn.",
    '',
    '  tsdnn bench --matmul --attr-post-ops=,relu 128x768:768x768',
    '  tsdnn bench --conv --mode=P mb1ic64ih56oc64kh3ph1',
    '  tsdnn bench --graph --dt=f32,bf16 --case=graph/attention.json',
    '',
    'Common options, with their defaults:',
    ...listed(COMMON_OPTIONS),
    '',
    'Attributes, each a list, of every driver:',
    ...listed(ATTRIBUTE_OPTIONS),
    ...[...DRIVERS, GRAPH_DRIVER].flatMap(({ name, options }) => [
      '',
      `Options of --${name}, each a list:`,
      ...listed(options),
    ]),
  ];
}
