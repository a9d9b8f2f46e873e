#include "handle.h"
#include "job.h"
#include "runtime/locked_directory.h"
#include "stages.h"
#include "write/gexf.h"
#include "write/number_table.h"
#include "write/tu_dataset.h"

namespace tsgn::binding {
namespace {

FormulaEscaping toFormulaEscaping(Napi::Value value) {
  return readEnum<FormulaEscaping>(value, {"spreadsheet", "none"});
}

Napi::Value writeTuDataset(const Napi::CallbackInfo& info) {
  const auto plan = unwrap<const Plan>(info[1]);
  const u64 graphOffset = readU64(getField(info[2], "graphs"));
  const u64 nodeOffset = readU64(getField(info[2], "nodes"));
  const TuFiles files{
      readPath(getField(info[3], "edges")), readPath(getField(info[3], "edgeAttributes")),
      readPath(getField(info[3], "graphIndicator")), readPath(getField(info[3], "nodeAttributes")),
      readPath(getField(info[3], "transfers"))};
  const u32 sliceCount = readClampedU32(info[4]);
  return startJob(info, [=](Task& task) -> ResultConverter {
    appendTuDataset(task, *plan, sliceCount, graphOffset, nodeOffset, files);
    return convertVoidResult;
  });
}

Napi::Value getTuEdgeCounts(const Napi::CallbackInfo& info) {
  return copyToArray<double>(info.Env(), countTuEdges(*unwrap<const Plan>(info[0])));
}

Napi::Value writeGexfFiles(const Napi::CallbackInfo& info) {
  const auto plan = unwrap<const Plan>(info[1]);
  const auto paths = readList(info[2], readPath);
  return startJob(info, [=](Task& task) -> ResultConverter {
    writeGexf(task, *plan, paths);
    return convertVoidResult;
  });
}

// Splits `text` into parts of `byteCounts` bytes.
std::vector<std::string> splitText(std::string_view text, span<const u32> byteCounts) {
  std::vector<std::string> parts;
  parts.reserve(byteCounts.size());
  for (const u32 byteCount : byteCounts) {
    require(byteCount <= text.size(), "byteCounts must not sum to more than the text's size.");
    parts.emplace_back(text.substr(0, byteCount));
    text.remove_prefix(byteCount);
  }
  return parts;
}

Napi::Value formatTable(const Napi::CallbackInfo& info) {
  const FormulaEscaping escaping = toFormulaEscaping(info[2]);
  const Napi::Value graphs = getField(info[1], "graphs");
  NumberTable table{{},
                    readList(getField(info[1], "variants"), readString),
                    copyTypedArray<double>(getField(info[1], "values"))};
  if (const Napi::Value json = getField(info[1], "json"); !json.IsUndefined()) {
    table.json = {readList(getField(json, "valuePrefixes"), readString),
                  readString(getField(json, "rowSuffix"))};
  }
  return startJob(
      info,
      [escaping, table = std::make_shared<NumberTable>(std::move(table)),
       text = readString(getField(graphs, "text")),
       byteCounts = copyTypedArray<u32>(getField(graphs, "byteCounts"))](Task& task) {
        table->graphs = splitText(text, byteCounts);
        return formatNumberTable(task, *table, escaping);
      },
      convertBufferResult<u8, char>);
}

Napi::Value quoteCsvField(const Napi::CallbackInfo& info) {
  return toString(info.Env(), formatCsvField(readString(info[0]), toFormulaEscaping(info[1])));
}

Napi::Value tryLockDirectory(const Napi::CallbackInfo& info) {
  auto directory = LockedDirectory::tryLock(readPath(info[0]), info[1].ToBoolean());
  return directory ? wrap(info.Env(), std::move(directory)) : info.Env().Undefined();
}

}  // namespace

void defineWrite(Napi::Object exports) {
  defineFunction(exports, "appendTuDataset", writeTuDataset);
  defineFunction(exports, "countTuPairs", getTuEdgeCounts);
  defineFunction(exports, "writeGexf", writeGexfFiles);
  defineFunction(exports, "formatNumberTable", formatTable);
  defineFunction(exports, "formatCsvField", quoteCsvField);
  defineFunction(exports, "tryLockDirectory", tryLockDirectory);
}

}  // namespace tsgn::binding
