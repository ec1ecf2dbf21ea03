// A race's rows, printed as a table while they come, or as JSON at the end.
import type { Settings } from './settings.js';
import { DeclinedError } from './side.js';

export interface Measurement {
  /** The median of one run. */
  readonly milliseconds?: number;
  readonly implementation?: string;
  /** Of a model: loading it and running it once. */
  readonly firstRunMilliseconds?: number;
  /** Of a model: each output's relative L2 error against ONNX Runtime on the CPU. */
  readonly errors?: Readonly<Record<string, number>>;
}

export interface Row {
  readonly ours?: Measurement;
  readonly peer?: Measurement;
  /** A third side, which shows what the hardware allows. */
  readonly yardstick?: Measurement;
  readonly operations?: number;
  /** Why this row makes the race fail. */
  readonly failure?: string;
}

export interface NamedRow extends Row {
  readonly problem: string;
  readonly ratio?: number;
}

export interface Column {
  readonly title: string;
  value(row: Row): number | undefined;
}

/** Rows below this are listed again at the end. */
const SLOW_RATIO = 0.5;

const CELL_WIDTH = 12;
const SIGNIFICANT_DIGITS = 4;

const gigaflops = ({ operations }: Row, side?: Measurement): number | undefined =>
  operations && side?.milliseconds && operations / side.milliseconds / 1e6;

export const TIME_COLUMNS: readonly Column[] = [
  { title: 'ours ms', value: ({ ours }) => ours?.milliseconds },
  { title: 'peer ms', value: ({ peer }) => peer?.milliseconds },
  { title: 'ratio', value: ratioOf },
];

export const RATE_COLUMNS: readonly Column[] = [
  { title: 'ours GFLOP/s', value: (row) => gigaflops(row, row.ours) },
  { title: 'peer GFLOP/s', value: (row) => gigaflops(row, row.peer) },
];

/** The peer's time over ours: above 1, tsdnn is faster. A wrong result has no ratio. */
function ratioOf({ ours, peer, failure }: Row): number | undefined {
  return ours?.milliseconds && peer?.milliseconds && !failure ? peer.milliseconds / ours.milliseconds : undefined;
}

export class Results {
  readonly rows: NamedRow[] = [];

  constructor(
    private readonly peer: string,
    private readonly columns: readonly Column[],
    private readonly settings: Settings,
    private readonly write: (line: string) => void = console.log,
  ) {
    const { engine, threads, maxIsa } = settings;
    this.print(`tsdnn on ${engine} against ${peer}; threads: ${threads}${maxIsa ? `; up to ${maxIsa}` : ''}`);
    this.print(`${columns.map(({ title }) => title.padStart(CELL_WIDTH)).join(' ')}  problem`);
  }

  /** A side that declines makes a failed row. A problem for which `measure` gives nothing is left out. */
  async add(problem: string, measure: () => Promise<Row | undefined>): Promise<void> {
    const row = await measure().catch((error: unknown): Row => {
      if (error instanceof DeclinedError) return { failure: error.message };
      throw error;
    });
    if (!row) return;
    this.rows.push({ problem, ratio: ratioOf(row), ...row });
    const cells = this.columns.map((column) => formatNumber(column.value(row)).padStart(CELL_WIDTH));
    this.print(`${cells.join(' ')}  ${problem}${row.failure ? `  FAILED: ${row.failure}` : ''}`);
  }

  /** Gives the exit status. */
  close(): number {
    const { peer, settings, rows } = this;
    const ratios = rows.flatMap(({ ratio }) => ratio ?? []);
    const meanRatio = geometricMean(ratios);
    if (ratios.length > 0) {
      const [mean, lowest] = [meanRatio, Math.min(...ratios)].map(formatNumber);
      this.print(
        `Peer's time over ours, in ${ratios.length} of ${rows.length}: geometric mean ${mean}, lowest ${lowest}`,
      );
    }
    const slow = rows.filter(({ ratio }) => ratio !== undefined && ratio < SLOW_RATIO);
    if (slow.length > 0) this.print(`Below ${SLOW_RATIO}:`);
    for (const { ratio, problem } of slow) this.print(`${formatNumber(ratio).padStart(CELL_WIDTH)}  ${problem}`);
    if (settings.json) this.write(JSON.stringify({ peer, settings, rows, geometricMean: meanRatio }, null, 2));
    return rows.length === 0 || rows.some(({ failure }) => failure) ? 1 : 0;
  }

  private print(line: string): void {
    if (!this.settings.json) this.write(line);
  }
}

export function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export function formatNumber(value: number | undefined): string {
  if (value === undefined) return '-';
  if (value !== 0 && value < 1e-3) return value.toExponential(2);
  return value >= 10 ** SIGNIFICANT_DIGITS ? value.toFixed(0) : value.toPrecision(SIGNIFICANT_DIGITS);
}
