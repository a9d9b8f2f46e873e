// Bindings of PCA, the random forest, gradient boosting and TreeSHAP.

#include "assessments.h"
#include "checked_trees.h"
#include "estimators/boosting.h"
#include "estimators/forest.h"
#include "estimators/pca.h"
#include "estimators/target_scores.h"
#include "extract/assemble.h"
#include "handle.h"
#include "job.h"
#include "read/duplicates.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

// Matrix elements that JavaScript appends in chunks, because one large copy would block its event
// loop.
using MatrixValues = std::vector<double>;

Napi::Value createMatrixValues(const Napi::CallbackInfo& info) {
  const auto buffer = std::make_shared<MatrixValues>();
  buffer->reserve(readU64(info[0]));
  return wrap(info.Env(), buffer, buffer->capacity() * sizeof(double));
}

Napi::Value appendMatrixValues(const Napi::CallbackInfo& info) {
  const auto buffer = unwrap<MatrixValues>(info[0]);
  const auto chunk = viewTypedArray<double>(info[1]);
  buffer->insert(buffer->end(), chunk.begin(), chunk.end());
  return {};
}

bool isFloat64Array(Napi::Value value) {
  return value.IsTypedArray() &&
         value.As<Napi::TypedArray>().TypedArrayType() == napi_float64_array;
}

// Takes ownership of the elements of a JavaScript matrix, which may be a user's unchecked argument.
// Returns a function that the job calls once, to validate the elements and move them into a Matrix.
auto readMatrix(Napi::Value value) {
  checkArgument(value.IsObject(), "A matrix must be an object with values and width.");
  const Napi::Value values = getField(value, "values");
  checkArgument(values.IsExternal() || isFloat64Array(values),
                "Matrix values must be a Float64Array.");
  const auto buffer = values.IsExternal()
                          ? unwrap<MatrixValues>(values)
                          : std::make_shared<MatrixValues>(copyTypedArray<double>(values));
  if (values.IsExternal()) releaseHandle(value.Env(), getHandle(values));
  const Napi::Value widthValue = getField(value, "width");
  checkArgument(widthValue.IsNumber(), "Matrix width must be a number.");
  const double width = readDouble(widthValue);
  if (!(width >= 1 && width <= 0x1p53) || width != std::trunc(width)) {
    throw Error("INVALID_ARGUMENT",
                "Matrix width must be a positive integer, received " + formatElement(width) + ".");
  }
  return [buffer, width] { return Matrix(std::move(*buffer), static_cast<size_t>(width)); };
}

Napi::Value toMatrixObject(Napi::Env env, const std::shared_ptr<Matrix>& matrix) {
  return toObject(env, {{"values", copyToArray(env, matrix->values())},
                        {"width", toNumber(env, matrix->width())}});
}

Napi::Value toTreeArrays(Napi::Env env, const std::shared_ptr<Trees>& trees) {
  return toObject(env, {{"roots", copyToArray<u32>(env, trees->roots)},
                        {"feature", copyToArray<u32>(env, trees->feature)},
                        {"left", copyToArray<u32>(env, trees->left)},
                        {"value", copyToArray<double>(env, trees->value)},
                        {"cover", copyToArray<u32>(env, trees->cover)}});
}

Napi::Value startFitPca(const Napi::CallbackInfo& info) {
  const auto takeMatrix = readMatrix(info[1]);
  const u64 maxComponentCount = readU64(info[2]);
  return startJob(
      info, [=](Task& task) { return fitPca(task, takeMatrix(), maxComponentCount); },
      [](Napi::Env env, const auto& projection) {
        return toObject(env, {{"center", copyToArray<double>(env, projection->center)},
                              {"axes", copyToArray<double>(env, projection->axes)}});
      });
}

Napi::Value startProjectRows(const Napi::CallbackInfo& info) {
  const Projection projection{copyTypedArray<double>(getField(info[1], "center")),
                              copyTypedArray<double>(getField(info[1], "axes"))};
  const auto takeMatrix = readMatrix(info[2]);
  return startJob(
      info, [=](Task& task) { return projection.projectRows(task, takeMatrix()); }, toMatrixObject);
}

Napi::Value startFitForest(const Napi::CallbackInfo& info) {
  const auto takeMatrix = readMatrix(info[1]);
  const auto labels = copyTypedArray<u8>(info[2]);
  const u64 treeCount = readU64(info[3]);
  const u64 seed = readU64(info[4]);
  return startJob(
      info, [=](Task& task) { return fitForest(task, takeMatrix(), labels, treeCount, seed); },
      toTreeArrays);
}

Napi::Value startFitBoostedTrees(const Napi::CallbackInfo& info) {
  const auto takeMatrix = readMatrix(info[1]);
  const auto labels = copyTypedArray<u8>(info[2]);
  checkArgument(isFloat64Array(info[3]), "weights must be a Float64Array.");
  const auto weights = copyTypedArray<double>(info[3]);
  const auto getOption = [&](const char* name) { return getField(info[4], name); };
  const BoostingOptions options{
      readU64(getOption("trees")),
      {readClampedU32(getOption("leaves")), readClampedU32(getOption("depth"))},
      readU64(getOption("bins")),
      readDouble(getOption("learningRate")),
      readDouble(getOption("featureShare")),
      readDouble(getOption("rowShare")),
      {readDouble(getOption("ridge")), readDouble(getOption("minLeafWeight"))}};
  const u64 seed = readU64(getOption("seed"));
  return startJob(
      info,
      [=](Task& task) {
        return fitBoostedTrees(task, takeMatrix(), labels, weights, options, seed);
      },
      toTreeArrays);
}

Napi::Value loadTrees(const Napi::CallbackInfo& info) {
  Trees trees{copyTypedArray<u32>(getField(info[0], "roots")),
              copyTypedArray<u32>(getField(info[0], "feature")),
              copyTypedArray<u32>(getField(info[0], "left")),
              copyTypedArray<double>(getField(info[0], "value")),
              copyTypedArray<u32>(getField(info[0], "cover"))};
  trees.validate(readU64(info[1]));
  const auto checkedTrees =
      std::make_shared<const CheckedTrees>(std::move(trees), readU64(info[1]));
  return wrap(info.Env(), checkedTrees, checkedTrees->estimateBytes());
}

// Building the ranked layout takes about as long as walking the trees for this many rows.
constexpr size_t kMinRankedRowCount = 256;

std::vector<double> sumRows(Task& task, const CheckedTrees& trees, const Matrix& rows) {
  const TreeWalker& walker = trees.getWalker(rows.width());
  const RankedTrees* const ranked =
      rows.rowCount() >= kMinRankedRowCount ? trees.findRankedTrees() : nullptr;
  return ranked != nullptr ? ranked->sumOutputs(task, rows) : walker.sumOutputs(task, rows);
}

Napi::Value sumTrees(const Napi::CallbackInfo& info) {
  const auto trees = unwrap<const CheckedTrees>(info[1]);
  const auto takeMatrix = readMatrix(info[2]);
  const auto sumOutputs = [=](Task& task) {
    return Buffer<double>(sumRows(task, *trees, takeMatrix()));
  };
  return startJob(info, sumOutputs, convertBufferResult<double>);
}

struct TreeExplanation {
  std::vector<double> sums;
  Buffer<double> contributions;
};

TreeExplanation explainRows(Task& task, const CheckedTrees& trees, const Matrix& rows) {
  return {sumRows(task, trees, rows), trees.getTreeShap().computeContributions(task, rows)};
}

Napi::Value toExplanation(Napi::Env env, TreeExplanation& explanation) {
  return toObject(
      env, {{"sums", copyToArray<double>(env, explanation.sums)},
            {"contributions", moveToArray<double>(env, std::move(explanation.contributions))}});
}

Napi::Value explainTrees(const Napi::CallbackInfo& info) {
  const auto trees = unwrap<const CheckedTrees>(info[1]);
  const auto takeMatrix = readMatrix(info[2]);
  return startJob(
      info, [=](Task& task) { return explainRows(task, *trees, takeMatrix()); },
      [](Napi::Env env, const auto& explanation) { return toExplanation(env, *explanation); });
}

Napi::Value startScoreTargets(const Napi::CallbackInfo& info) {
  const auto trees = unwrap<const CheckedTrees>(info[1]);
  const auto set = unwrap<const GraphSet>(info[2]);
  const FeatureSet featureSet = readFeatureSet(info[4]);
  return startJob(
      info,
      [=, targets = readList(info[3], readString)](Task& task) {
        const TreeWalker& walker = trees->getWalker(getFeatureNames(featureSet).size());
        return scoreTargets(task, *set, targets, featureSet, walker, trees->findRankedTrees());
      },
      [](Napi::Env env, const auto& scores) {
        return toObject(env, {{"sums", moveToArray<double>(env, std::move(scores->sums))},
                              {"assessments", toAssessmentArray(env, scores->assessments.view())}});
      });
}

// Deduplicates, extracts, describes and explains the history of each target in one job, because for
// a few short histories the overhead of separate jobs would exceed the work. `info[2]` is an open
// ledger with one file per target; its handle is released.
Napi::Value explainHistories(const Napi::CallbackInfo& info) {
  const auto trees = unwrap<const CheckedTrees>(info[1]);
  const auto ledger = unwrap<Ledger>(info[2]);
  const FeatureSet featureSet = readFeatureSet(info[4]);
  releaseHandle(info.Env(), getHandle(info[2]));
  return startJob(
      info, [=, targets = readList(info[3], readString)](Task& task) -> ResultConverter {
        dropDuplicates(task, *ledger);
        const auto graphs =
            std::make_shared<const GraphSet>(extractFiles(task, *ledger, targets.size()));
        const auto table = std::make_shared<const ActivityTable>(
            describeTargets(task, *graphs, targets, featureSet));
        const span<const double> values = table->values.view();
        const auto rows = std::make_shared<const Matrix>(std::vector(values.begin(), values.end()),
                                                         getFeatureNames(featureSet).size());
        return [=, explanation = std::make_shared<TreeExplanation>(
                       explainRows(task, *trees, *rows))](Napi::Env env) {
          return toObject(env, {{"graphs", toGraphs(env, graphs)},
                                {"values", copyToArray(env, rows->values())},
                                {"assessments", toAssessmentArray(env, table->assessments.view())},
                                {"explained", toExplanation(env, *explanation)}});
        };
      });
}

}  // namespace

void defineEstimators(Napi::Object exports) {
  defineFunction(exports, "createCells", createMatrixValues);
  defineFunction(exports, "appendCells", appendMatrixValues);
  defineFunction(exports, "fitPca", startFitPca);
  defineFunction(exports, "applyProjection", startProjectRows);
  defineFunction(exports, "fitForest", startFitForest);
  defineFunction(exports, "fitBoostedTrees", startFitBoostedTrees);
  defineFunction(exports, "explainTrees", explainTrees);
  defineFunction(exports, "explainHistories", explainHistories);
  defineFunction(exports, "loadTrees", loadTrees);
  defineFunction(exports, "scoreTargets", startScoreTargets);
  defineFunction(exports, "sumTrees", sumTrees);
}

}  // namespace tsgn::binding
