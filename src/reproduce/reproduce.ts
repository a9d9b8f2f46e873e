import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { reserveOutputs, writeAtomically } from '../runtime/atomic-file.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkChoice, createArgumentError, createOptionError } from '../util/validation.ts';
import { CellStore } from './cell-store.ts';
import type { StudyOptions, StudyResult } from './study.ts';
import { runTegDetectorStudy } from './tegdetector/study.ts';
import { runTsgnStudy } from './tsgn/study.ts';
import { runTimingStudy, type TimingResults, type TimingStudyOptions } from './tsgn/timing.ts';

export const papers = ['tsgn', 'tegdetector'] as const;
export type Paper = (typeof papers)[number];

const studies = { tsgn: runTsgnStudy, tegdetector: runTegDetectorStudy };

export interface ReproduceOptions extends StudyOptions {
  /** The output directory for `PAPER.md`, `PAPER.json` and the cached measurements. */
  out: string;
  /** Replaces `PAPER.md` and `PAPER.json` even if no earlier run wrote them. */
  overwrite?: boolean;
  timing?: false;
}

export interface TimingOptions extends TimingStudyOptions {
  /** Measures the TSGN paper's Tables II and V, on sizes and times, instead of its scores. */
  timing: true;
  /** A directory for `tsgn-timing.md` and `tsgn-timing.json`. Default: no file is written. */
  out?: string;
  overwrite?: boolean;
}

export interface Reproduction extends StudyResult {
  /** The total duration of the measurements, including those cached by earlier runs. */
  seconds: number;
}

export interface TimingReproduction extends Reproduction {
  results: TimingResults;
}

function checkDirectory(option: 'data' | 'out', path: unknown): void {
  if (typeof path !== 'string' || path === '')
    throw createOptionError(option, 'a directory path', path);
}

/** Reserves `stem`.md and `stem`.json, calls `run`, and writes its result to them. */
function writeReproduction<Result extends Reproduction>(
  stem: string,
  options: { overwrite: boolean; signal: AbortSignal | undefined },
  run: () => Promise<Result>,
): Promise<Result> {
  return reserveOutputs([`${stem}.md`, `${stem}.json`], options, async () => {
    const reproduction = await run();
    const { markdown, results, seconds } = reproduction;
    const texts = { md: markdown, json: `${JSON.stringify({ ...results, seconds }, null, 2)}\n` };
    for (const [extension, text] of Object.entries(texts))
      await writeAtomically(`${stem}.${extension}`, options.overwrite, (tempPath) =>
        writeFile(tempPath, text),
      );
    return reproduction;
  });
}

function reproduceScores(paper: Paper, options: ReproduceOptions): Promise<Reproduction> {
  checkDirectory('data', options.data);
  checkDirectory('out', options.out);
  const stem = join(options.out, paper);
  const overwrite = options.overwrite === true || existsSync(`${stem}-cells`);
  return writeReproduction(stem, { overwrite, signal: options.signal }, async () => {
    const cells = new CellStore(`${stem}-cells`, options);
    const { markdown, results } = await studies[paper](cells, options);
    const { seconds, cellCount } = cells.total;
    const durationNote = `${pluralize(cellCount, 'measurement')} took ${(seconds / 60).toFixed(1)} minutes.`;
    return { markdown: `${markdown}\n\n${durationNote}\n`, results, seconds };
  });
}

/** Times are never cached, because they depend on the machine and on its load. */
function reproduceTiming(paper: Paper, options: TimingOptions): Promise<TimingReproduction> {
  if (paper !== 'tsgn')
    throw createArgumentError(
      msg`${citeOption('timing', true)} requires the paper tsgn, received ${paper}, whose tables include its times.`,
      { option: 'timing', received: paper },
    );
  for (const option of ['full', 'methods']) {
    const received: unknown = Reflect.get(options, option);
    if (received === undefined || received === false) continue;
    throw createArgumentError(
      msg`${citeOption(option)} does not apply with ${citeOption('timing', true)}, which trains no method.`,
      { option, received },
    );
  }
  const { data, out, signal } = options;
  if (data !== undefined) checkDirectory('data', data);
  const run = async () => {
    const start = performance.now();
    return { ...(await runTimingStudy(options)), seconds: (performance.now() - start) / 1000 };
  };
  if (out === undefined) return run();
  checkDirectory('out', out);
  const overwrite = options.overwrite === true;
  return writeReproduction(join(out, 'tsgn-timing'), { overwrite, signal }, run);
}

/** Measures the sizes and construction times of the TSGN paper, on its sets or on generated ones. */
export function reproduce(paper: 'tsgn', options: TimingOptions): Promise<TimingReproduction>;
/** Runs a paper's experiments, and writes tables of the measured and the published values. */
export function reproduce(
  paper: Paper,
  options: ReproduceOptions | TimingOptions,
): Promise<Reproduction>;
export async function reproduce(
  paper: Paper,
  options: ReproduceOptions | TimingOptions,
): Promise<Reproduction> {
  checkOptionNames(options);
  checkChoice('paper', paper, papers);
  checkChoice('timing', options.timing ?? false, [true, false]);
  return await (options.timing ? reproduceTiming(paper, options) : reproduceScores(paper, options));
}
