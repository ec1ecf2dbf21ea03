// Reads the names of the work-group schedule's variants from its source, so that a new one cannot go unsampled.
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const SCHEDULE = '../../../packages/compute/primitives/src/families/work-group/generators.ts';

/** Every kernel of the schedule starts as one of these, whose argument at this position is its name. */
const CONTEXT_CLASS = 'GroupContext';
const NAME_POSITION = 2;

/** A pattern for each variant. Names that differ only in their numbers, such as a tile's sizes, are one variant. */
export function listVariants(): RegExp[] {
  const options = { module: ts.ModuleKind.NodeNext, lib: ['lib.es5.d.ts'], types: [] };
  const program = ts.createProgram([fileURLToPath(new URL(SCHEDULE, import.meta.url))], options);
  const checker = program.getTypeChecker();
  const patterns: string[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isNewExpression(node) && node.expression.getText() === CONTEXT_CLASS && node.arguments) {
      patterns.push(...patternsOf(node.arguments[NAME_POSITION], checker));
    }
    ts.forEachChild(node, visit);
  };
  for (const file of program.getSourceFiles()) if (!file.isDeclarationFile) visit(file);
  return patterns.map((pattern) => new RegExp(`^${pattern}$`));
}

function patternsOf(name: ts.Expression, checker: ts.TypeChecker): string[] {
  if (ts.isTemplateExpression(name)) {
    return name.templateSpans.reduce(
      (starts, { expression, literal }) =>
        starts.flatMap((start) => patternsOf(expression, checker).map((part) => start + part + literal.text)),
      [name.head.text],
    );
  }
  const type = checker.getTypeAtLocation(name);
  return (type.isUnion() ? type.types : [type]).map((choice) => {
    if (choice.isStringLiteral()) return choice.value;
    if (choice.flags & ts.TypeFlags.NumberLike) return '\\d+';
    throw new Error(`cannot list the kernel names that ${name.getText()} stands for: expected literals or a number`);
  });
}
