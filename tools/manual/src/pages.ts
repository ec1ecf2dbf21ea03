// The repository's Markdown pages, parsed.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { marked, type Token } from 'marked';

export const ROOT: string = fileURLToPath(new URL('../../..', import.meta.url));

/** Folders of what is installed or generated. */
const NOT_OURS = /^(\..*|node_modules|dist|build|bundle)$/;

/** The paths of all files under `folder`, from the root. */
export function listFiles(folder = ''): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true })
    .filter(({ name }) => !NOT_OURS.test(name))
    .flatMap((entry) => (entry.isDirectory() ? listFiles(join(folder, entry.name)) : join(folder, entry.name)));
}

export function listPages(): string[] {
  return listFiles().filter((path) => path.endsWith('.md'));
}

/** The page's parts of one type, however deep they lie. */
export function partsOf<Type extends Token['type']>(page: string, type: Type): Extract<Token, { type: Type }>[] {
  const parts: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), 'utf8')), (token) => {
    if (token.type === type) parts.push(token);
  });
  return parts as Extract<Token, { type: Type }>[];
}
