// The page in headless Chromium, bundled from the built packages. TSDNN_SCREENSHOTS names a folder for pictures of it.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium, type Page } from 'playwright-core';
import { build, preview } from 'vite';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeIfInstalled, isInstalled } from '../../../tools/test/installed.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const SAMPLE_TEXT = ['Harbour Bakery', 'Open daily from 7:30'];

async function outcome(page: Page) {
  const status = page.locator('#status:is([data-state=done], [data-state=failed])');
  await status.waitFor({ timeout: 0 });
  return { status: await status.textContent(), lines: await page.locator('#lines li:visible').allTextContents() };
}

async function drop(page: Page, bytes: Uint8Array) {
  const dataTransfer = await page.evaluateHandle(
    (numbers) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(numbers)], 'dropped.png'));
      return transfer;
    },
    [...bytes],
  );
  await page.dispatchEvent('#stage', 'drop', { dataTransfer });
}

describeIfInstalled('chromium', "Debian's package chromium", () => {
  let [browser, server, outDir] = [];

  beforeAll(async () => {
    outDir = mkdtempSync(join(tmpdir(), 'tsdnn-page-'));
    const options = { root: ROOT, logLevel: 'error', build: { outDir }, preview: { host: '127.0.0.1', port: 0 } };
    await build(options);
    server = await preview(options);
    const executablePath = process.env.PATH.split(delimiter)
      .map((folder) => join(folder, 'chromium'))
      .find(isInstalled);
    // Chromium brings its own software GPU, and the other tests' drivers would only be in its way.
    const { VK_ICD_FILENAMES, LD_LIBRARY_PATH, ...env } = process.env;
    browser = await chromium.launch({ executablePath, env, args: ['--enable-unsafe-webgpu'] });
  });

  afterAll(async () => {
    await browser?.close();
    await server?.close();
    rmSync(outDir, { recursive: true });
  });

  async function openPage(prepare?: () => void) {
    const page = await browser.newPage({ viewport: { width: 1160, height: 680 } });
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    if (prepare) await page.addInitScript(prepare);
    await page.goto(server.resolvedUrls.local[0]);
    return { page, errors, [Symbol.asyncDispose]: () => page.close() };
  }

  it.each(['wasm', 'webgpu'])('reads a dropped picture on %s', { timeout: 300_000 }, async (engine) => {
    await using opened = await openPage();
    const { page, errors } = opened;
    await page.selectOption('#engine', engine);
    await drop(page, readFileSync(join(ROOT, 'sample.png')));
    expect(await outcome(page)).toEqual({
      status: expect.stringContaining(`2 lines on ${engine}`),
      lines: SAMPLE_TEXT,
    });
    expect(await page.locator('#timings dd').allTextContents()).toEqual(
      Array(4).fill(expect.stringMatching(/^\d+ ms$/)),
    );
    expect(errors).toEqual([]);
    const folder = process.env.TSDNN_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${engine}.png`) });
  });

  it('explains a file that is no picture and a missing WebGPU, and goes on', async () => {
    await using opened = await openPage(() => delete Navigator.prototype.gpu);
    const { page } = opened;
    await page.setInputFiles('#file', join(ROOT, 'package.json'));
    expect(await outcome(page)).toEqual({ status: expect.stringContaining('not a picture'), lines: [] });
    await page.selectOption('#engine', 'webgpu');
    await page.click('#sample');
    expect(await outcome(page)).toEqual({ status: expect.stringContaining('this page has no WebGPU'), lines: [] });
    await page.selectOption('#engine', 'auto');
    expect(await outcome(page)).toEqual({ status: expect.stringContaining('on wasm'), lines: SAMPLE_TEXT });
  });
});
