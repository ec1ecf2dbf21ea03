// `tsdnn explain`: the kernels that a model becomes, and where its time and memory go.
import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { explain } from '../explain/explanation.js';
import { openLogicalGraph } from '../explain/logical-subject.js';
import { openModel } from '../explain/subject.js';
import { formatJson, formatReport } from '../explain/text.js';
import { blaming } from '../tensors/files.js';
import type { Terminal } from '../terminal.js';
import { type ModelOptions, openEngineFor, withModelOptions } from './model-options.js';

interface ExplainOptions extends ModelOptions {
  readonly json?: boolean;
  readonly html?: string;
}

export function addExplainCommand(program: Command, terminal: Terminal): void {
  withModelOptions(program.command('explain'))
    .description("list a model's kernels, with the ops fused in each and its time, rate and memory")
    .argument('<file>', "the path or URL of an .onnx file, or the path of a graph in oneDNN's .json format")
    .option('--json', 'print JSON')
    .option('--html <file>', 'also write one page with a picture of the graph and a timeline')
    .action(async (source: string, options: ExplainOptions) => {
      await using engine = await openEngineFor(options);
      using subject = await (/\.json$/i.test(source) ? openLogicalGraph : openModel)(engine, source, options);
      const explanation = await explain(engine, source, subject);
      if (options.html !== undefined) {
        // Only this needs the layout library.
        const { formatPage } = await import('../explain/page.js');
        await blaming(options.html, 'write it', writeFile(options.html, formatPage(explanation)));
      }
      terminal.write(options.json ? formatJson(explanation) : formatReport(explanation));
    });
}
