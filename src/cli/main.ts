#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { addBuildCommand } from './commands/build.ts';
import { addCampaignsCommand } from './commands/campaigns.ts';
import { addEmbedCommand } from './commands/embed.ts';
import { addEvaluateCommand } from './commands/evaluate.ts';
import { addExportCommand } from './commands/export.ts';
import { addFeaturesCommand } from './commands/features.ts';
import { addFetchCommand } from './commands/fetch.ts';
import { addGenerateCommand } from './commands/generate.ts';
import { addInspectCommand } from './commands/inspect.ts';
import { addPoisoningCommand } from './commands/poisoning.ts';
import { addReproduceCommand } from './commands/reproduce.ts';
import { addRobustnessCommand } from './commands/robustness.ts';
import { addScoreCommand } from './commands/score.ts';
import { addTraceCommand } from './commands/trace.ts';
import { addTrainCommand } from './commands/train.ts';
import { addViewCommand } from './commands/view.ts';
import { addWorkerCommand } from './commands/worker.ts';

const { version }: { version: string } = createRequire(import.meta.url)('../../package.json');

const commandGroups = {
  'Accounts:': [
    addScoreCommand,
    addViewCommand,
    addTraceCommand,
    addPoisoningCommand,
    addCampaignsCommand,
    addFetchCommand,
  ],
  'Graphs:': [addInspectCommand, addBuildCommand, addFeaturesCommand, addEmbedCommand],
  'Models:': [
    addTrainCommand,
    addEvaluateCommand,
    addRobustnessCommand,
    addExportCommand,
    addReproduceCommand,
  ],
  'Tools:': [addGenerateCommand, addWorkerCommand],
};

const examples = `
Examples:
  tsgn score export.csv
  tsgn build ledger.csv --labels labels.csv --variant temporal --out out
  tsgn evaluate ledger.csv --labels labels.csv --method handcrafted`;

const program = new Command('tsgn')
  .description('Transaction subgraph networks and phishing detection for Ethereum.')
  .version(version)
  .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'tsgn:')) })
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .addHelpText('after', examples)
  .exitOverride();
for (const [heading, commands] of Object.entries(commandGroups)) {
  program.commandsGroup(heading);
  for (const addCommand of commands) addCommand(program);
}
program.helpCommand('help [command]', "list a command's flags, as in: tsgn help score");

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? 0 : 2;
});
