import {
  type JobPaths,
  type OpenGraphs,
  type ReadGraphsOptions,
  readSelection,
} from '../extract/from-files.ts';
import { type ConsumerOptions, GraphStream, streamGraphs } from '../extract/graph-stream.ts';
import { resolveActivityMode } from '../read/ledger/options.ts';
import { ReadSession } from '../read/ledger/session.ts';
import { TempDirectory } from '../runtime/temp-directory.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import type { Explorer, HistoryOptions } from './explorer.ts';
import { writeHistories } from './write-histories.ts';

export type StreamHistoriesOptions = ReadGraphsOptions & HistoryOptions;

/** Fetches histories into a temporary file, so that they are read exactly like saved histories. */
class HistoryStream extends GraphStream {
  readonly #explorer: Explorer;
  readonly #options: StreamHistoriesOptions;

  constructor(explorer: Explorer, options: StreamHistoriesOptions) {
    super([], options);
    this.#explorer = explorer;
    this.#options = options;
  }

  override async open(
    callOptions: ConsumerOptions,
    jobPaths?: JobPaths,
    isBatched?: boolean,
  ): Promise<OpenGraphs> {
    const options = this.#options;
    const { selection } = await ReadSession.use(options, (session) =>
      readSelection(session, options),
    );
    const { targets = [], labels, isByLabels } = selection;
    const signal = AbortSignal.any([options.signal ?? [], callOptions.signal ?? []].flat());
    await using resources = new AsyncDisposableStack();
    const out = resources.use(new TempDirectory()).createPath('histories.csv');
    const consumerMode = resolveActivityMode(callOptions, callOptions.defaultActivity);
    const usesActivity = resolveActivityMode(options, consumerMode) !== 'none';
    const hasActivityOption = (options.activity ?? callOptions.activity) !== undefined;
    const kinds = hasActivityOption ? undefined : callOptions.fetchedKinds;
    const { internal = kinds?.internal ?? usesActivity, tokens = kinds?.tokens ?? usesActivity } =
      options;
    await writeHistories(this.#explorer, {
      ...options,
      internal,
      tokens,
      signal,
      addresses: targets,
      out,
    });
    // The target and label files are not read again, because either may be a pipe.
    const selectionOptions = {
      targets: undefined,
      labels,
      addresses: isByLabels ? undefined : targets,
    };
    const stream = streamGraphs(out, { ...options, ...selectionOptions });
    const openGraphs = await stream.open(callOptions, jobPaths, isBatched);
    resources.defer(() => openGraphs.close());
    const ownedResources = resources.move();
    return {
      ...openGraphs,
      // Each shard fetches only its own accounts, so the input sizes of shards differ.
      getIdentity: () => ({ ...openGraphs.getIdentity(), inputBytes: undefined }),
      close: () => ownedResources.disposeAsync(),
    };
  }
}

/** Throws for an option that requires more than the targets' own histories. */
function checkExplorerSupport(options: StreamHistoriesOptions): void {
  const isUnsupported = {
    form: options.form === 'net',
    hops: options.hops === 2,
    allAccounts: options.allAccounts,
    perFile: options.perFile,
    asset: options.asset !== undefined,
  };
  const option = Object.entries(isUnsupported).find(([, value]) => value)?.[0];
  if (option === undefined) return;
  const received: unknown = Reflect.get(options, option);
  throw createArgumentError(
    msg`${citeOption(option, received)} is not supported with an explorer, which returns only the targets' own histories.`,
    { option, received },
  );
}

/** Streams graphs like `streamGraphs`, from histories that `explorer` fetches instead of files. */
export function streamHistories(explorer: Explorer, options: StreamHistoriesOptions): GraphStream {
  checkExplorerSupport(options);
  return new HistoryStream(explorer, options);
}
