export type { ClusterCommand, ClusterPlan, WorkerPlan } from './cluster/plan.ts';
export { planClusterJob } from './cluster/plan-job.ts';
export { readSplit, type SplitSummary } from './cluster/read-split.ts';
export { type PartitionSummary, runPartition } from './cluster/run-partition.ts';
export { computeCentralRatios, type RatioOptions } from './describe/central-ratio.ts';
export { computeFeatures, type FeatureOptions } from './describe/compute-features.ts';
export type { EvidenceMode, EvidenceOptions } from './describe/evidence-transactions.ts';
export {
  type FeatureName,
  type FeatureRow,
  FeatureTable,
  featureNames,
} from './describe/feature-table.ts';
export {
  computeFlowFeatures,
  type FlowRow,
  FlowTable,
  flowFeatureNames,
} from './describe/flow-features.ts';
export { type LabelNodesOptions, labelNodes } from './describe/wl-labels.ts';
export { type CampaignMember, type CampaignOptions, findCampaigns } from './detector/campaigns.ts';
export { Detector, type Extent, type ScoreOptions } from './detector/detector.ts';
export { type EmbedOptions, embed } from './detector/embed.ts';
export { loadDetector } from './detector/load-detector.ts';
export { createScorer, type Scorer, type ScorerOptions } from './detector/scorer.ts';
export { type Cohort, type TrainOptions, train } from './detector/train.ts';
export type { ReasonScope } from './detector/verdict-policy.ts';
export { type Verdict } from './detector/verdicts.ts';
export { BoostedTrees, type BoostingOptions, fitBoostedTrees } from './estimators/boosting.ts';
export { Forest, type ForestOptions, fitForest } from './estimators/forest.ts';
export type { Estimate } from './estimators/intervals.ts';
export type { Metrics, Spread } from './estimators/metrics.ts';
export {
  type ComparedModel,
  type CompareModelsOptions,
  compareModels,
  type ModelComparison,
} from './evaluation/compare-models.ts';
export type { CustomMethod, CustomScorer } from './evaluation/custom.ts';
export {
  type EvaluateOptions,
  type Evaluation,
  evaluate,
  type Run,
  type ScoredRun,
} from './evaluation/evaluate.ts';
export { tabulateComparison, tabulateEvaluation } from './evaluation/evaluation-table.ts';
export type { LabelledVerdict } from './evaluation/model-metrics.ts';
export {
  measureRobustness,
  type Robustness,
  type RobustnessPoint,
  type RobustnessScores,
} from './evaluation/robustness/measure.ts';
export type { RobustnessOptions } from './evaluation/robustness/options.ts';
export type { MappedAccount } from './evaluation/vector-map.ts';
export {
  Explorer,
  type ExplorerOptions,
  type FetchedTransaction,
  type HistoryOptions,
} from './explorer/explorer.ts';
export { type StreamHistoriesOptions, streamHistories } from './explorer/stream-histories.ts';
export { type WriteHistoriesOptions, writeHistories } from './explorer/write-histories.ts';
export { type CreateGraphsOptions, createGraphs } from './extract/create-graphs.ts';
export type { ReadGraphsOptions } from './extract/from-files.ts';
export {
  type GraphInfo,
  GraphSet,
  type GraphTransactions,
  type Provenance,
  type Reject,
} from './extract/graph-set.ts';
export { type GraphSource, GraphStream, readGraphs, streamGraphs } from './extract/graph-stream.ts';
export { inspect } from './extract/inspect.ts';
export type { SelectionOptions } from './extract/selection.ts';
export { type GenerateOptions, generateLedger } from './generate/generate-ledger.ts';
export type { Chart, ChartPage } from './html/chart-data.ts';
export { type ComparisonReport, writeComparisonReport } from './html/comparison-report.ts';
export { type EvaluationReport, writeEvaluationReport } from './html/evaluation-report.ts';
export { writeRobustnessReport } from './html/robustness-report.ts';
export { writeCharts } from './html/write-charts.ts';
export { type WriteTraceReportOptions, writeTraceReport } from './html/write-trace-report.ts';
export { type WriteViewOptions, writeView } from './html/write-view.ts';
export {
  Blocklist,
  type BlocklistEntry,
  type BlocklistOptions,
  createBlocklist,
  type Listing,
  readBlocklist,
} from './investigate/blocklist.ts';
export {
  computeExposure,
  type Exposure,
  type ExposureOptions,
  formatExposure,
  type ListedCounterparty,
} from './investigate/exposure.ts';
export {
  type AssetAmount,
  findPoisoning,
  findPoisoningBatches,
  type PoisoningAttempt,
  type PoisoningKind,
  type PoisoningOptions,
} from './investigate/poisoning.ts';
export {
  checkRecipient,
  createRecipientChecker,
  type RecipientCheck,
  RecipientChecker,
  type RecipientOptions,
} from './investigate/recipient-check.ts';
export type { Trace } from './investigate/trace.ts';
export { traceFunds } from './investigate/trace-funds.ts';
export type { TraceOptions } from './investigate/trace-options.ts';
export type { Manifest, Part } from './jobs/manifest.ts';
export { type BuildOptions, buildTsgn, type WeightFunction } from './map/build-tsgn.ts';
export { type BuiltGraph, BuiltGraphs } from './map/built-graphs.ts';
export {
  type EdgeAttributes,
  fromGraphology,
  type NodeAttributes,
  toGraphology,
} from './map/graphology.ts';
export type { SliceOptions } from './map/slices.ts';
export {
  type BuiltVariant,
  type GapOptions,
  type Variant,
  variants,
  type WeightName,
} from './map/variants.ts';
export {
  describeMethods,
  ignoredOptions,
  learnsVectors,
  type MethodCatalog,
  type OptionDescription,
} from './methods/catalog.ts';
export type { OnnxInput } from './methods/core/capabilities.ts';
export type { Embedding, EvidenceTransaction, Period, Reason } from './methods/core/method.ts';
export {
  type RandomWalks,
  type RandomWalksOptions,
  randomWalks,
} from './methods/embeddings/walks.ts';
export type { DeviceOptions, NeuralOptions } from './methods/neural/options.ts';
export type { Device } from './methods/neural/settings.ts';
export {
  type MethodName,
  type MethodOptions,
  methodNames,
} from './methods/registry.ts';
export type { PrefilterOptions } from './methods/rules/prefilter.ts';
export type { Block, Receipt } from './monitor/block.ts';
export {
  createMonitor,
  type LoadMonitorOptions,
  loadMonitor,
  type MonitorOptions,
} from './monitor/create-monitor.ts';
export {
  type Alert,
  type BlockResult,
  type ExposureAlert,
  Monitor,
  type MonitorStatus,
  type MonitorVerdict,
  type PoisoningAlert,
} from './monitor/monitor.ts';
export type { SkippedFile } from './read/files/input-files.ts';
export type { AssetCount } from './read/ledger/inference/asset-choice.ts';
export type { Inspection, LayoutFound } from './read/ledger/inspection.ts';
export type { ApiRow } from './read/ledger/memory/plain-rows.ts';
export type {
  ArrowTable,
  Transaction,
  TransactionColumns,
  Transactions,
} from './read/ledger/memory/transactions.ts';
export type { Moment, ReadOptions } from './read/ledger/options.ts';
export type { Skipped } from './read/ledger/scan/skipped-rows.ts';
export type { ColumnNames } from './read/ledger/schema/columns.ts';
export type { Inputs } from './read/ledger/session.ts';
export { type Label, readAddresses } from './read/tables/address-lists.ts';
export type { AddressSplit } from './read/tables/splits.ts';
export type { KeyedRows, ScoreRows } from './read/tables/vectors.ts';
export {
  type Paper,
  papers,
  type ReproduceOptions,
  type Reproduction,
  reproduce,
  type TimingOptions,
  type TimingReproduction,
} from './reproduce/reproduce.ts';
export type {
  AccountActivity,
  AccountTransfer,
  Coverage,
  Matrix,
  TransferDetails,
} from './runtime/addon/index.ts';
export { type ReserveOptions, reserveOutputs } from './runtime/atomic-file.ts';
export type { CallOptions, Progress, Stage } from './runtime/task.ts';
export { type DiagnosticDetails, type ErrorCode, TsgnError } from './util/errors.ts';
export type { OptionFormatter } from './util/message.ts';
export type {
  CarryingTransfer,
  TraceDirection,
  TracedAddress,
  TraceSummary,
} from './util/trace-types.ts';
export type { TsgnWarning, WarningCode, WarningOptions } from './util/warnings.ts';
export {
  type ArrowOutputTable,
  type ArrowTablesOptions,
  buildArrowTables,
  type GraphTables,
  toArrowTable,
} from './write/arrow-tables.ts';
export { writeCampaigns } from './write/write-campaigns.ts';
export { type WriteFeaturesOptions, writeFeatures } from './write/write-features.ts';
export {
  type GraphSizes,
  type MeasureOptions,
  measureGraphs,
  type WriteGraphsOptions,
  writeGraphs,
} from './write/write-graphs.ts';
export { writePoisoning } from './write/write-poisoning.ts';
export type { WriteRecordsOptions } from './write/write-records.ts';
export { writeScores, writeSplits } from './write/write-runs.ts';
export { resolveTraceFormat, type WriteTraceOptions, writeTrace } from './write/write-trace.ts';
export { type WriteVectorsOptions, writeVectors } from './write/write-vectors.ts';
export { type WriteVerdictsOptions, writeVerdicts } from './write/write-verdicts.ts';
