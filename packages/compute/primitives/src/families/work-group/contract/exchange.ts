// Shares out sums that lie in local memory, so that neighbouring threads store neighbouring vectors.
import type { Input, LocalBuffer, Value } from '@tsdnn/kernel';
import { WIDEST_LANES } from '../device.js';
import type { GroupContext } from '../group-context.js';

/** The finished sums that one thread stores. Positions are within the group's tile. */
export interface Share {
  /** For each of its lines, vectors along the tile's width. */
  readonly vectors: readonly (readonly Value[])[];
  /** Where each vector of a line starts. */
  readonly starts: readonly Value[];
  /** The position of a line along the tile's height. */
  readonly lineAt: (line: Input) => Value;
  /** False for the threads that get no share. */
  readonly isUsed: Value;
}

/** Each slice has `height` lines of its own, one after the other from the start of `local`. */
export interface PartialSums {
  readonly local: LocalBuffer;
  readonly type: 'f32' | 's32';
  readonly slices: number;
  readonly height: number;
  readonly width: number;
  /** From one line to the next. */
  readonly pitch: number;
}

/** Adds up the slices in a fixed order. The sums are the tile's lines from `firstLine` on. */
export function shareSums(
  context: GroupContext,
  sums: PartialSums,
  firstLine: Input = 0,
  lanes: number = WIDEST_LANES,
): Share {
  const { builder, threads } = context;
  const { local, type, slices, height, width, pitch } = sums;
  const linesPerTurn = (threads * lanes) / width;
  const [first, position] = context.cell(0, width / lanes);
  const start = builder.mul(position, lanes);
  const lineAt = (turn: Input): Value => builder.add(builder.rem(first, height), builder.mul(turn, linesPerTurn));
  const isUsed = builder.lt(first, height);
  const vectors = Array.from({ length: Math.ceil(height / linesPerTurn) }, (_, turn) => {
    const index = builder.add(builder.mul(lineAt(turn), pitch), start);
    const parts = Array.from({ length: slices }, (_, slice) =>
      builder.load(local, index, { lanes, offset: slice * height * pitch, mask: isUsed }),
    );
    return [parts.map((part) => builder.bitcast(part, type)).reduce((sum, part) => builder.add(sum, part))];
  });
  return { vectors, starts: [start], lineAt: (turn) => builder.add(firstLine, lineAt(turn)), isUsed };
}
