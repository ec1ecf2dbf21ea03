// oneDNN's format tags, read by their grammar: axes from outermost to innermost, then the inner blocks.
import { describeValue } from './checks.js';
import { InvalidArgumentError } from './errors.js';

/** `size` consecutive indices of `axis` that are stored together, inside all the strided axes. */
export interface Block {
  readonly axis: number;
  readonly size: number;
}

export interface Format {
  /** The axes from outermost to innermost. */
  readonly order: readonly number[];
  /** From outermost to innermost. */
  readonly blocks: readonly Block[];
}

const LETTERS = 'abcdefghijkl';

/**
 * The logical order of the letters in each family of aliases: activations, weights, and the RNN tensors.
 * A tag's axes are its letters in the order of the first family that has them all.
 */
const ALIAS_FAMILIES = ['tncdhw', 'goidhw', 'ldnc', 'ldigo'];

const TAG_GRAMMAR = /^([a-zA-Z]{0,12})((?:[1-9]\d{0,5}[a-z]){0,12})$/;

export function parseTag(tag: string, rank: number): Format {
  const refuse = (problem: string): never => {
    throw new InvalidArgumentError('tag', `${describeValue(tag)} ${problem}`);
  };
  const match = typeof tag === 'string' ? TAG_GRAMMAR.exec(tag) : null;
  if (!match) return refuse('is not a format tag; expected one like abcd, nhwc, aBx16b or any');

  const outer = expandRest(match[1], rank);
  const names = outer.toLowerCase();
  if (names.length !== rank) refuse(`has ${names.length} axes, but the shape has ${rank}`);
  const logical = [LETTERS.slice(0, rank), ...ALIAS_FAMILIES]
    .map((family) => [...family].filter((letter) => names.includes(letter)))
    .find((letters) => letters.length === rank);
  if (!logical) return refuse(`does not name each of the ${rank} axes once`);

  const blocks = [...match[2].matchAll(/(\d+)([a-z])/g)].map(([, size, letter]): Block => {
    if (!outer.includes(letter.toUpperCase())) refuse(`has a block of ${letter}, which needs a capital letter`);
    return { axis: logical.indexOf(letter), size: Number(size) };
  });
  for (const letter of outer.match(/[A-Z]/g) ?? []) {
    if (!match[2].includes(letter.toLowerCase())) refuse(`marks ${letter} as blocked but gives it no block`);
  }
  return { order: [...names].map((letter) => logical.indexOf(letter)), blocks };
}

/** Replaces `x` by the axes that the tag does not name. A named axis past the rank is dropped, as in `abx` for 1-d. */
function expandRest(outer: string, rank: number): string {
  if (!outer.includes('x')) return outer;
  const rest = [...LETTERS.slice(0, rank)].filter((letter) => !outer.toLowerCase().includes(letter));
  return [...outer.replace('x', rest.join(''))].filter((letter) => LETTERS.indexOf(letter) < rank).join('');
}

export function formatTag({ order, blocks }: Format): string {
  const outer = order.map((axis) =>
    blocks.some((block) => block.axis === axis) ? LETTERS[axis].toUpperCase() : LETTERS[axis],
  );
  return [...outer, ...blocks.map(({ axis, size }) => `${size}${LETTERS[axis]}`)].join('');
}
