// Both models on one engine: this is all that the page asks of tsdnn.
import { createReader, lineTensor, type Reader, readLine } from '@tsdnn/example-read-text/recognition';
import { type Engine, loadOnnx, type Model, openEngine } from 'tsdnn';
import { type Box, findLines, pageTensor } from './detection.js';
import { downloadFiles } from './download.js';

export interface Line {
  readonly box: Box;
  readonly text: string;
}

export interface Reading {
  readonly lines: readonly Line[];
  readonly findingMilliseconds: number;
  readonly readingMilliseconds: number;
}

/** `fraction` is absent where nobody knows how long the step takes. */
export type Progress = (step: string, fraction?: number) => void;

export class PageReader {
  private constructor(
    readonly engine: Engine,
    private readonly detector: Model,
    private readonly reader: Reader,
  ) {}

  static async open(engineName: string, onProgress: Progress): Promise<PageReader> {
    onProgress('Opening the engine');
    const engine = await openEngine(engineName);
    try {
      const files = await downloadFiles((fraction) => onProgress('Downloading the models', fraction));
      onProgress('Loading the models');
      const detector = await loadOnnx(files.detection, { engine });
      const recogniser = await loadOnnx(files.recognition, { engine });
      return new PageReader(engine, detector, createReader(recogniser, files.dictionary));
    } catch (error) {
      engine.dispose();
      throw error;
    }
  }

  /** The first picture of about this size also generates the kernels. */
  async read(picture: OffscreenCanvasRenderingContext2D, onProgress: Progress): Promise<Reading> {
    const start = performance.now();
    onProgress('Finding the lines');
    const pixels = picture.getImageData(0, 0, picture.canvas.width, picture.canvas.height);
    const boxes = await findLines(this.detector, pixels, pageTensor(pixels));
    const found = performance.now();
    const lines: Line[] = [];
    for (const [at, box] of boxes.entries()) {
      onProgress(`Reading line ${at + 1} of ${boxes.length}`, at / boxes.length);
      const crop = picture.getImageData(box.x, box.y, box.width, box.height);
      const text = await readLine(this.reader, lineTensor(`line ${at + 1}`, crop));
      if (text) lines.push({ box, text });
    }
    return { lines, findingMilliseconds: found - start, readingMilliseconds: performance.now() - found };
  }
}
