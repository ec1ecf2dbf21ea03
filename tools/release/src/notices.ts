// The licences of the libraries that a package's build has bundled.
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readManifest } from './workspace.js';

/** What tsup writes beside the build, with the list of its inputs. */
export const METAFILE = 'metafile-esm.json';

const LIBRARY_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEADING_COMMENT = /^(\/\/.*\n)+/;

/** A Markdown page, or nothing if the package in `folder` bundles no library. */
export function thirdPartyNotices(folder: string): string | undefined {
  const { inputs } = JSON.parse(readFileSync(join(folder, 'dist', METAFILE), 'utf8'));
  const filesOf = new Map<string, string[]>();
  for (const file of Object.keys(inputs).map((input) => resolve(folder, input))) {
    const [library] = LIBRARY_FOLDER.exec(file) ?? [];
    if (library && !folder.startsWith(library)) filesOf.set(library, [...(filesOf.get(library) ?? []), file]);
  }
  if (filesOf.size === 0) return undefined;
  const sections = [...filesOf].map(([library, files]) => {
    const { name, version, license } = readManifest(library);
    const texts = licenceTexts(library, files).map((text) => `\n\`\`\`\n${text.trim()}\n\`\`\`\n`);
    return `## ${name} ${version}\n\n${license}\n${texts.join('')}`;
  });
  return `# Third-party notices\n\nThis package holds code of these libraries.\n\n${sections.join('\n')}`;
}

/** A library with no licence file states its terms at the top of its sources. */
function licenceTexts(library: string, files: readonly string[]): string[] {
  const read = (file: string): string => readFileSync(resolve(library, file), 'utf8');
  const licences = readdirSync(library).filter((name) => /^(licen[cs]e|notice)/i.test(name));
  if (licences.length > 0) return licences.map(read);
  return [...new Set(files.flatMap((file) => LEADING_COMMENT.exec(read(file))?.[0] ?? []))];
}
