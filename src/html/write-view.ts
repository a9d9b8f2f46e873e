import { checkDetector, type Detector, type ScoreOptions } from '../detector/detector.ts';
import { loadDetector } from '../detector/load-detector.ts';
import { openForScoring } from '../detector/scoring-input.ts';
import type { OpenGraphs } from '../extract/from-files.ts';
import type { GraphSet } from '../extract/graph-set.ts';
import type { GraphSource } from '../extract/graph-stream.ts';
import { throwIfRejected } from '../extract/rejects.ts';
import { checkSlicing } from '../map/slices.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, omitProgress } from '../runtime/task.ts';
import type { TextOutput } from '../sinks/text-output.ts';
import { TsgnError } from '../util/errors.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkInteger, createArgumentError } from '../util/validation.ts';
import { createViewData, type ViewSettings } from './create-view-data.ts';
import { writePage } from './write-page.ts';

export interface WriteViewOptions
  extends Pick<ScoreOptions, 'falseAlarmRate' | 'allow' | 'blocklist'>,
    TextOutput,
    CallOptions {
  /** The model that scores the account. Default: the bundled model. */
  detector?: Detector;
  /** The steps of the time slider, unless the model reports its own periods. Default: 10. */
  slices?: number;
  /** The most transactions that the page lists, from 100 to 1,000,000. Default: 250,000. */
  maxRows?: number;
}

const maxSliceCount = 100;

/** Returns the batch of `source` that has its only graph. */
async function loadSingleGraph(source: OpenGraphs): Promise<GraphSet> {
  const createAccountCountError = () =>
    createArgumentError(
      msg`A page shows exactly one account. Select it with ${citeOption('addresses')}.`,
      { option: 'addresses', expected: 'one account' },
    );
  using resources = new DisposableStack();
  let result: GraphSet | undefined;
  for await (const batch of source.generateBatches()) {
    using graphs = await batch.load();
    throwIfRejected(graphs.rejects);
    if (graphs.size > (result ? 0 : 1)) throw createAccountCountError();
    if (graphs.size === 1) result = resources.use(graphs.select([0]));
  }
  if (!result) throw createAccountCountError();
  // The error of `targetOf` would suggest selecting every account.
  if (result.graphs[0]?.target === undefined)
    throw new TsgnError(
      'NO_TARGET',
      msg`Cannot infer the account of the page from its input. Name it with ${citeOption('addresses')}.`,
      { option: 'addresses' },
    );
  resources.move();
  return result;
}

/** Writes one account's verdict, transactions, network and four TSGNs as a self-contained page. */
export async function writeView(source: GraphSource, options: WriteViewOptions): Promise<void> {
  checkOptionNames(options);
  const { falseAlarmRate, allow, blocklist, maxRows = 250_000 } = options;
  using resources = new DisposableStack();
  const { detector = resources.use(await loadDetector()) } = options;
  checkDetector(detector);
  const settings: ViewSettings = {
    sliceCount: checkSlicing({ slices: options.slices }, maxSliceCount).slices,
    // The page must list the 100 transactions that it draws.
    maxListedCount: checkInteger('maxRows', maxRows, 100, 1_000_000),
    detector,
    policy: detector.createPolicy({ falseAlarmRate, allow, blocklist, reasons: 'all' }),
    callOptions: omitProgress(options),
  };
  await using opened = await openForScoring(source, detector, settings.policy, {
    ...options,
    keepsAmountCells: true,
  });
  using graphs = await loadSingleGraph(opened);
  await writePage('view', await createViewData(graphs, opened.attemptsByTarget, settings), options);
}
