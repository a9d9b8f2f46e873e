import type { Command } from 'commander';
import { setAction } from '../action.ts';
import { createOverwriteFlag } from '../flags.ts';
import { OutputFlag } from '../output-flag.ts';

interface Flags {
  out: string;
  overwrite?: boolean;
}

export function addExportCommand(program: Command): void {
  const command = program
    .command('export')
    .description("write a neural network's model as an ONNX file")
    .argument('<model>', 'a model from tsgn train')
    .addOption(new OutputFlag('--out <file>', 'the .onnx file to write', { mandatory: true }))
    .addOption(createOverwriteFlag())
    .option('-q, --quiet', 'print no summary');

  setAction<Flags>(command, async ({ tsgn, terminal, options }, [model]) => {
    await (await tsgn.loadDetector(model)).exportOnnx(options.out, options);
    terminal.printStatus(`Saved the model in ${options.out}`);
  });
}
