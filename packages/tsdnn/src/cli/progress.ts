// A progress bar under the lines that a long command prints.
import { clearLine, cursorTo } from 'node:readline';
import type { Progress } from '@tsdnn/bench';
import { SingleBar } from 'cli-progress';

/** A command that ends sooner shows no bar. */
const DELAY_MILLISECONDS = 1000;

const SAVE_CURSOR = '\x1B7';

const FORMAT = '{bar} {value}/{total}, {failed} failed, {eta_formatted} left';

export class ProgressBar {
  private bar?: SingleBar;
  private isErased = false;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  start(total: number): Progress {
    const start = performance.now();
    return {
      update: (done, failed): void => {
        if (!this.bar && performance.now() - start < DELAY_MILLISECONDS) return;
        this.bar ??= this.show(total);
        this.bar.update(done, { failed });
        // Work that runs inline never lets the bar's own timer fire.
        if (this.isErased) this.bar.render();
        this.isErased = false;
      },
      stop: (): void => {
        // The bar goes back to the cursor that it saved when it started, above all the lines since.
        if (this.bar) this.stream.write(SAVE_CURSOR);
        this.bar?.stop();
        this.bar = undefined;
      },
    };
  }

  /** Makes room for a line of output. The next update draws the bar again. */
  erase(): void {
    if (!this.bar) return;
    cursorTo(this.stream, 0);
    clearLine(this.stream, 0);
    this.isErased = true;
  }

  private show(total: number): SingleBar {
    // Lines stay wrapped, so that an interrupted run leaves the terminal as it was.
    const options = { stream: this.stream, format: FORMAT, clearOnComplete: true, forceRedraw: true, linewrap: true };
    const bar = new SingleBar({ ...options, barsize: 30, etaBuffer: 200 });
    bar.start(total, 0, { failed: 0 });
    return bar;
  }
}
