// Takes a picture that is chosen, dropped or pasted, and reads it on the chosen engine.
import { PageReader, type Progress } from './page-reader.js';
import { element, showPicture, showResult, showStatus } from './view.js';

const SAMPLE = new URL('../sample.png', import.meta.url);

/** A larger picture is scaled down first. Its lines are still higher than the models need. */
const LONGEST_SIDE = 2400;

const engineChoice = element<HTMLSelectElement>('engine');
const fileChoice = element<HTMLInputElement>('file');
const onProgress: Progress = (step, fraction) => showStatus('working', `${step}…`, fraction);

let picture: OffscreenCanvasRenderingContext2D | undefined;
let opened: { readonly name: string; readonly reader: PageReader } | undefined;
/** Requests take turns. */
let lastRequest: Promise<void> = Promise.resolve();

async function decode(file: Blob): Promise<OffscreenCanvasRenderingContext2D> {
  const bitmap = await createImageBitmap(file).catch((cause) => {
    throw new Error('That is not a picture that this browser can open. Try a PNG or a JPEG.', { cause });
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
  return context;
}

function closeEngine(): void {
  opened?.reader.engine.dispose();
  opened = undefined;
}

/** Without a file, it reads the last picture again. */
async function read(file?: Blob): Promise<void> {
  if (file) picture = await decode(file);
  if (!picture) return;
  showPicture(picture.canvas);
  const timings = new Map<string, number>();
  const name = engineChoice.value;
  if (opened?.name !== name) {
    closeEngine();
    const start = performance.now();
    opened = { name, reader: await PageReader.open(name, onProgress) };
    timings.set('Loading the models', performance.now() - start);
  }
  const { reader } = opened;
  try {
    // The first reading may generate kernels. A second one shows their speed.
    const first = await reader.read(picture, onProgress);
    showPicture(picture.canvas, first.lines);
    const { lines, findingMilliseconds, readingMilliseconds } = await reader.read(picture, () => onProgress('Timing'));
    timings.set('First run, with compiling', first.findingMilliseconds + first.readingMilliseconds);
    timings.set('Then: finding the lines', findingMilliseconds).set('Then: reading them', readingMilliseconds);
    showResult(lines, timings);
    const count = lines.length === 1 ? '1 line' : `${lines.length || 'no'} lines`;
    showStatus('done', `Found ${count} on ${reader.engine.name} (${reader.engine.device.name})`);
  } catch (error) {
    // Its device may be lost.
    closeEngine();
    throw error;
  }
}

function request(file?: Blob | Promise<Blob>): void {
  onProgress('Opening the picture');
  lastRequest = lastRequest
    .then(async () => read(await file))
    .catch((error: Error) => showStatus('failed', error.message));
}

function requestFirst(files: FileList | null | undefined): void {
  if (files?.length) request(files[0]);
}

engineChoice.addEventListener('change', () => picture && request());
fileChoice.addEventListener('change', () => {
  requestFirst(fileChoice.files);
  // So that choosing the same file again counts as a change.
  fileChoice.value = '';
});
element('sample').addEventListener('click', () => request(fetch(SAMPLE).then((response) => response.blob())));
document.addEventListener('paste', ({ clipboardData }) => requestFirst(clipboardData?.files));
for (const type of ['dragover', 'dragleave', 'drop'] as const) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle('dragging', type === 'dragover');
    if (type === 'drop') requestFirst(event.dataTransfer?.files);
  });
}
