// The pages' relative links, and the list of settings.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import GithubSlugger from 'github-slugger';
import { expect, test } from 'vitest';
import { listFiles, listPages, partsOf, ROOT } from '../src/pages.js';

function leadsSomewhere(page, href) {
  const [path, anchor] = href.split('#');
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(join(ROOT, target))) return false;
  const slugger = new GithubSlugger();
  return !anchor || partsOf(target, 'heading').some(({ text }) => slugger.slug(text) === anchor);
}

test.each(listPages())('the links of %s lead somewhere', (page) => {
  const links = [...partsOf(page, 'link'), ...partsOf(page, 'image')].map(({ href }) => href);
  expect(links.filter((href) => !URL.canParse(href) && !leadsSomewhere(page, href))).toEqual([]);
});

test('the settings page names the variables that the packages read', () => {
  const variablesIn = (path) => readFileSync(join(ROOT, path), 'utf8').match(/TSDNN_[A-Z_]+/g) ?? [];
  const sources = listFiles('packages').filter((path) => path.includes('/src/'));
  expect(new Set(variablesIn('docs/settings.md'))).toEqual(new Set(sources.flatMap(variablesIn)));
});
