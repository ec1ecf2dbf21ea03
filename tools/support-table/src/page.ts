// The page of the manual that holds the table.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { probe, type Support } from './probe.js';
import { listProblems } from './problems.js';

export const PAGE = new URL('../../../docs/primitives/support.md', import.meta.url);

const INTRODUCTION = `# What the primitives support

\`pnpm run support-table\` writes this page, by describing each primitive with every algorithm, type and attribute. A function
whose name has \`Backward\` gives gradients; the others are the forward direction.`;

const TYPES_NOTE = `The data types are those that all of a primitive's data tensors may have at once, with s8 weights for u8 data. The weight types
are those that go with f32 data.`;

type Row = readonly [name: string, support: Support];

const list = (items: readonly string[]): string => items.join(', ') || '–';

/** Primitives with the same cells share a row. Those with no entry in any are left out. */
function table(rows: readonly Row[], columns: Readonly<Record<string, keyof Support>>): string {
  const groups = new Map<string, string[]>();
  for (const [name, support] of rows) {
    const lists = Object.values(columns).map((field) => support[field]);
    const cells = lists.map(list).join(' | ');
    if (lists.flat().length > 0) groups.set(cells, [...(groups.get(cells) ?? []), `\`${name}\``]);
  }
  const headings = ['Function', ...Object.keys(columns)];
  const lines = [...groups].map(([cells, names]) => `| ${list(names)} | ${cells} |`);
  return [`| ${headings.join(' | ')} |`, `|${'---|'.repeat(headings.length)}`, ...lines].join('\n');
}

export async function renderPage(): Promise<string> {
  using engine = await openInterpreterEngine({ schedule: 'vector', hasFeatures: true });
  const rows = [...listProblems()].map(
    ([operation, problems]): Row => [
      `describe${operation[0].toUpperCase()}${operation.slice(1)}`,
      probe(engine, problems),
    ],
  );
  const sections = [
    INTRODUCTION,
    '## Algorithms',
    table(rows, { Algorithms: 'algorithms' }),
    '## Types',
    TYPES_NOTE,
    table(rows, { Data: 'types', Weights: 'weightTypes' }),
    '## Attributes',
    table(rows, { 'Post-ops': 'postOps', 'Scales of': 'scales', 'Zero points of': 'zeroPoints', Others: 'others' }),
  ];
  return `${sections.join('\n\n')}\n`;
}
