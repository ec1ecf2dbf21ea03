// Short spellings of `apply`, for formulas of many terms.
import { apply, type Expression } from './expression.js';

type Operand = Expression | number;

export const add = (a: Operand, b: Operand): Expression => apply('add', [a, b]);
export const sub = (a: Operand, b: Operand): Expression => apply('sub', [a, b]);
export const mul = (a: Operand, b: Operand): Expression => apply('mul', [a, b]);
export const div = (a: Operand, b: Operand): Expression => apply('div', [a, b]);
export const below = (a: Operand, b: Operand): Expression => apply('lt', [a, b]);
export const atMost = (a: Operand, b: Operand): Expression => apply('le', [a, b]);
export const both = (a: Expression, b: Expression): Expression => apply('and', [a, b]);
export const choose = (condition: Expression, a: Operand, b: Operand): Expression => apply('select', [condition, a, b]);
export const logistic = (x: Expression): Expression => apply('logistic', [x]);
