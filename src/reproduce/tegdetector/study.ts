import { mapConcurrently } from '../../util/concurrency.ts';
import type { CellStore } from '../cell-store.ts';
import type { StudyOptions, StudyResult } from '../study.ts';
import { createExperimentContext } from './context.ts';
import { reproduceFigureFour } from './filter.ts';
import { reproduceFiguresFiveAndSix } from './robustness.ts';
import { reproduceTableThree, reproduceTableTwo } from './scores.ts';
import { reproduceTableOne } from './sizes.ts';
import { reproduceFigureThree } from './timing.ts';

const preface = [
  "# TEGDetector's tables and figures",
  "The paper's figures are in brackets, as context. None is strictly comparable:",
  [
    "- The authors' code gives its three networks the account's own label as an input. Ours get none.",
    '- Their second hop is not available. Tables II and III have their accounts with one hop, and the figures other accounts with two.',
    '- Their code reports its best test epoch, with precision and recall averaged over both classes.',
  ].join('\n'),
];

export async function runTegDetectorStudy(
  cells: CellStore,
  options: StudyOptions,
): Promise<StudyResult> {
  using resources = new DisposableStack();
  const context = await createExperimentContext(cells, options, resources);
  const hasTegDetector = context.methods.includes('tegdetector');
  const experiments = [
    reproduceTableOne,
    reproduceTableTwo,
    ...(hasTegDetector ? [reproduceTableThree] : []),
    reproduceFigureThree,
    ...(hasTegDetector ? [reproduceFigureFour] : []),
    reproduceFiguresFiveAndSix,
  ];
  const sections = await mapConcurrently(experiments, 1, (runExperiment) => runExperiment(context));
  return {
    markdown: [...preface, ...sections.flatMap(({ markdown }) => markdown)].join('\n\n'),
    results: Object.assign(
      { seed: context.callOptions.seed },
      ...sections.map(({ results }) => results),
    ),
  };
}
