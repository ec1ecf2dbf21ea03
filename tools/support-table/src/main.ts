// Writes the page.
import { writeFile } from 'node:fs/promises';
import { PAGE, renderPage } from './page.js';

await writeFile(PAGE, await renderPage());
