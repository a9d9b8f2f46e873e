// Table scanning. The chunks of a DuckDB query are passed to the core without copying.

#include "handle.h"
#include "job.h"
#include "read/csv_segments.h"
#include "read/database.h"
#include "read/parquet_segments.h"
#include "read/table_scanner.h"
#include "runtime/zstd_codec.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

bool readFlag(Napi::Value object, const char* name) { return getField(object, name).ToBoolean(); }

TableFormat readTableFormat(Napi::Value value) {
  constexpr std::array<const char*, kRoleCount> kRoleNames = {
      "from",         "to",          "created",
      "amount",       "amountOut",   "timestamp",
      "hash",         "block",       "transactionIndex",
      "trace",        "log",         "ordinal",
      "asset",        "contract",    "symbol",
      "decimals",     "tokenAmount", "tokenId",
      "chain",        "destroyed",   "refund",
      "refundAmount", "nonce",       "input",
      "method",       "facts",       "file"};
  TableFormat format;
  for (size_t role = 0; role < kRoleCount; ++role) {
    const Napi::Value column = getField(getField(value, "roles"), kRoleNames[role]);
    format.roles[role] = column.IsUndefined() ? 0 : readClampedU32(column);
  }
  format.statuses = readList(getField(value, "statuses"), [](Napi::Value status) {
    return TableFormat::StatusColumn{
        readClampedU32(getField(status, "column")),
        readEnum<StatusRule>(getField(status, "rule"),
                             {"error-flag", "outcome", "outcome-or-empty"})};
  });
  format.kinds = readList(getField(value, "kinds"), readClampedU32);
  format.keptColumns = readList(getField(value, "keptColumns"), readClampedU32);
  format.readsChainOrder = readFlag(value, "readsChainOrder");
  format.unmapped = readList(getField(value, "unmapped"), [](Napi::Value unmapped) {
    return TableFormat::UnmappedColumn{
        readClampedU32(getField(unmapped, "column")),
        readEnum<FlagHint>(getField(unmapped, "hint"), {"none", "success", "failure"})};
  });
  format.afterAmountColumn = readClampedU32(getField(value, "afterAmountColumn"));
  format.overflowColumn = readClampedU32(getField(value, "overflowColumn"));
  format.hasBlankRows = readFlag(value, "hasBlankRows");
  format.lastColumn = readClampedU32(getField(value, "lastColumn"));
  format.trailingColumns = readList(getField(value, "trailingColumns"), readClampedU32);
  format.senderHeader = readString(getField(value, "senderHeader"));
  format.defaultKind = readEnum<TransferKind>(getField(value, "defaultKind"),
                                              {"unknown", "transaction", "internal"});
  format.isKindAssumed = readFlag(value, "isKindAssumed");
  format.defaultAsset = readEnum<DefaultAsset>(
      getField(value, "defaultAsset"), {"coin", "token-if-logged", "token-unless-coin", "token"});
  format.isContractToken = readFlag(value, "isContractToken");
  format.hasOnlySuccesses = readFlag(value, "hasOnlySuccesses");
  format.decimalPlaces =
      static_cast<int>(std::min(readClampedU32(getField(value, "decimalPlaces")), 255U));
  format.decimalMark = readFlag(value, "hasDecimalComma") ? ',' : '.';
  format.timeStyle = {readFlag(value, "isDayFirst"), readFlag(value, "isDateColumn")};
  return format;
}

Napi::Value createReadContext(const Napi::CallbackInfo& info) {
  const auto context = std::make_shared<ReadContext>();
  context->since = readDouble(getField(info[0], "since"));
  context->until = readDouble(getField(info[0], "until"));
  context->isPerFile = readFlag(info[0], "isPerFile");
  context->hasSeveralFiles = readFlag(info[0], "hasSeveralFiles");
  context->skipsBadRows = readFlag(info[0], "skipsBadRows");
  context->collectsActivity = readFlag(info[0], "collectsActivity");
  context->mergesAssets = readFlag(info[0], "mergesAssets");
  return wrap(info.Env(), context);
}

Napi::Value selectToken(const Napi::CallbackInfo& info) {
  unwrap<ReadContext>(info[0])->token = readString(info[1]);
  return {};
}

Napi::Value selectAddresses(const Napi::CallbackInfo& info) {
  auto& filter = unwrap<ReadContext>(info[0])->addressFilter;
  AddressTable& table = filter ? *filter : filter.emplace();
  for (const std::string& address : readList(info[1], readString)) table.internText(address);
  return {};
}

template <auto kAddRows>
Napi::Value addLookupRows(const Napi::CallbackInfo& info) {
  const auto context = unwrap<ReadContext>(info[1]);
  const auto chunk = unwrap<ResultChunk>(info[3]);
  return startJob(info, [=, format = readTableFormat(info[2])](Task&) -> ResultConverter {
    std::invoke(kAddRows, *context, format, chunk->columns, chunk->rowCount);
    return convertVoidResult;
  });
}

Napi::Value createScanner(const Napi::CallbackInfo& info) {
  return wrap(info.Env(),
              std::make_shared<TableScanner>(unwrap<ReadContext>(info[0]), readTableFormat(info[1]),
                                             copyTypedArray<u32>(info[2])));
}

struct ScanState {
  size_t ledgerBytes;
  bool hasBadRow;
  double maxAmount;
};

ScanState getScanState(const TableScanner& scanner, const Ledger* ledger) {
  const ScanStatistics& statistics = scanner.statistics();
  return {ledger == nullptr ? 0 : ledger->bytes(), statistics.badRow.has_value(),
          statistics.units.maxAmount};
}

Napi::Value toScanState(Napi::Env env, const ScanState& state) {
  return toObject(env, {{"ledgerBytes", toNumber(env, state.ledgerBytes)},
                        {"hasBadRow", Napi::Boolean::New(env, state.hasBadRow)},
                        {"largestAmount", toNumber(env, state.maxAmount)}});
}

// The caller must not use the scanner or the ledger until the job completes.
Napi::Value scanChunks(const Napi::CallbackInfo& info) {
  const auto scanner = unwrap<TableScanner>(info[1]);
  const auto ledger = info[2].IsUndefined() ? nullptr : unwrap<Ledger>(info[2]);
  const auto slices = readList(info[3], [](Napi::Value slice) {
    return std::pair(
        unwrap<ResultChunk>(getField(slice, "handle")),
        Range{readClampedU32(getField(slice, "begin")), readClampedU32(getField(slice, "end"))});
  });
  return startJob(info, [=](Task&) -> ResultConverter {
    for (const auto& [chunk, rows] : slices) {
      if (!scanner->statistics().badRow) scanner->scan(chunk->columns, rows, ledger.get());
    }
    return [state = getScanState(*scanner, ledger.get())](Napi::Env env) {
      return toScanState(env, state);
    };
  });
}

Napi::Value createCsvSegments(const Napi::CallbackInfo& info) {
  CsvGrid grid{readString(getField(info[2], "delimiter"))[0],
               readClampedU32(getField(info[2], "skip")),
               readClampedU32(getField(info[2], "columnCount")), readList(info[3], readClampedU32)};
  return wrap<const Segments>(
      info.Env(), std::make_shared<CsvSegments>(readList(info[0], readString),
                                                readList(info[1], readU64), std::move(grid)));
}

ParquetColumnType readParquetColumnType(Napi::Value column) {
  return {readEnum<ParquetColumnType::Source>(
              getField(column, "source"), {"boolean", "int32", "uint32", "int64", "uint64", "int96",
                                           "double", "decimal", "text", "binary"}),
          readFlag(column, "isNumber"),
          readClampedU32(getField(column, "maxLength")),
          readClampedU32(getField(column, "ticksPerSecond")),
          readClampedU32(getField(column, "decimalBytes")),
          readClampedU32(getField(column, "decimalScale"))};
}

ParquetSegments::RowGroup readParquetRowGroup(Napi::Value group) {
  const auto readChunk = [](Napi::Value chunk) {
    return ParquetChunk{
        readU64(getField(chunk, "offset")), readU64(getField(chunk, "storedBytes")),
        readU64(getField(chunk, "uncompressedBytes")),
        readEnum<ParquetCodec>(getField(chunk, "codec"), {"UNCOMPRESSED", "SNAPPY", "ZSTD"}),
        readFlag(chunk, "isOptional")};
  };
  return {readClampedU32(getField(group, "file")), readU64(getField(group, "rowCount")),
          readList(getField(group, "chunks"), readChunk)};
}

ParquetSegments::Segment readParquetSegment(Napi::Value segment) {
  return {{readClampedU32(getField(segment, "beginFile")),
           readClampedU32(getField(segment, "endFile"))},
          readU64(getField(segment, "beginRow")),
          readU64(getField(segment, "rowCount"))};
}

Napi::Value createParquetSegments(const Napi::CallbackInfo& info) {
  const auto segments = std::make_shared<const ParquetSegments>(
      readList(info[1], readString), readList(info[2], readParquetColumnType),
      readList(info[3], readParquetRowGroup), readList(info[4], readParquetSegment));
  return startJob(info, [segments](Task& task) -> ResultConverter {
    return [segments, bufferBytes = segments->estimateBufferBytes(task)](Napi::Env env) {
      return toObject(env, {{"handle", wrap<const Segments>(env, segments)},
                            {"bufferBytes", toNumber(env, bufferBytes)}});
    };
  });
}

// Returns the text cells of the segment info[2] in row-major order, without the file index.
Napi::Value readSegmentCells(const Napi::CallbackInfo& info) {
  const auto segments = unwrap<const Segments>(info[1]);
  const size_t segment = readClampedU32(info[2]);
  require(segment < segments->size(), "segment must be less than the segment count.");
  return startJob(info, [=](Task&) -> ResultConverter {
    const auto cells = std::make_shared<std::vector<std::string>>();
    const bool isRegular = segments->read(segment, 0, [&](const Chunk& chunk, Range rows) {
      for (u32 row = rows.begin; row < rows.end; ++row) {
        for (const Column& column : span(chunk).subspan(1))
          cells->emplace_back(column.getRawText(row));
      }
      return true;
    });
    return [=, isLast = segment + 1 == segments->size()](Napi::Env env) {
      return toObject(env, {{"cells", toStrings(env, *cells)},
                            {"isIrregular", Napi::Boolean::New(env, !isRegular)},
                            {"isLast", Napi::Boolean::New(env, isLast)}});
    };
  });
}

Napi::Value checkZstd(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), hasZstd());
}

// The caller must not use the scanner or the ledger until the job completes.
Napi::Value startScanSegments(const Napi::CallbackInfo& info) {
  const auto scanner = unwrap<TableScanner>(info[1]);
  const auto ledger = info[2].IsUndefined() ? nullptr : unwrap<Ledger>(info[2]);
  const auto segments = unwrap<const Segments>(info[3]);
  const Napi::Value start = getField(info[4], "start");
  const SegmentScanLimits limits{
      {readClampedU32(getField(start, "segment")), readU64(getField(start, "row"))},
      readClampedU32(getField(info[4], "maxConcurrency")),
      readDouble(getField(info[4], "maxLedgerBytes")),
      readDouble(getField(info[4], "maxSegmentBytes")),
      readDouble(getField(info[4], "maxAmount"))};
  return startJob(info, [=](Task& task) -> ResultConverter {
    const SegmentScanResult result = scanSegments(task, *segments, *scanner, ledger.get(), limits);
    return [result, isComplete = result.next.segment == segments->size(),
            state = getScanState(*scanner, ledger.get())](Napi::Env env) {
      return toObject(env, {{"state", toScanState(env, state)},
                            {"next", toObject(env, {{"segment", toNumber(env, result.next.segment)},
                                                    {"row", toNumber(env, result.next.row)}})},
                            {"isComplete", Napi::Boolean::New(env, isComplete)},
                            {"isIrregular", Napi::Boolean::New(env, result.isIrregular)}});
    };
  });
}

// Scans in-memory cells. info[2] has them in the format of TextTable::split, in info[3] columns.
Napi::Value scanTexts(const Napi::CallbackInfo& info) {
  const auto scanner = unwrap<TableScanner>(info[0]);
  const auto ledger = info[1].IsUndefined() ? nullptr : unwrap<Ledger>(info[1]);
  const std::string texts = readString(info[2]);
  TextTable table;
  const Chunk chunk = table.split(texts, std::min(readClampedU32(info[3]), 1U << 16));
  if (!scanner->statistics().badRow)
    scanner->scan(chunk, {0, static_cast<u32>(chunk[0].size())}, ledger.get());
  return {};
}

Napi::Value toBadRow(Napi::Env env, const std::optional<BadRow>& row) {
  if (!row) return env.Undefined();
  return toObject(env, {{"outcome", toNumber(env, row->outcome)},
                        {"file", toNumber(env, row->file)},
                        {"record", toNumber(env, row->record)},
                        {"column", toNumber(env, row->column)},
                        {"text", toString(env, row->text)}});
}

Napi::Value getScanStatistics(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto scanner = unwrap<TableScanner>(info[0]);
  const ScanStatistics& statistics = scanner->statistics();
  const auto toNumbers = [&](span<const u64> counts) {
    return toList(env, counts.size(), [&](u32 i) { return toNumber(env, counts[i]); });
  };
  auto token = statistics.assets.tokens.begin();
  const auto convertNextToken = [&](u32) {
    const auto& [address, count] = *token++;
    return toObject(env, {{"address", toString(env, address)},
                          {"rows", toNumber(env, count.rowCount)},
                          {"symbol", toString(env, count.symbol)}});
  };
  const Napi::Value evidence =
      toObject(env, {{"decimalPoint", toString(env, statistics.numbers.decimalPoint)},
                     {"decimalComma", toString(env, statistics.numbers.decimalComma)},
                     {"eitherPoint", toString(env, statistics.numbers.ambiguousPoint)},
                     {"eitherComma", toString(env, statistics.numbers.ambiguousComma)},
                     {"dayFirst", toString(env, statistics.dates.dayFirst)},
                     {"monthFirst", toString(env, statistics.dates.monthFirst)},
                     {"eitherOrder", toString(env, statistics.dates.ambiguous)}});
  return toObject(
      env,
      {{"counts", toNumbers(statistics.outcomeCounts)},
       {"fileRowCounts", toNumbers(statistics.rowCountByFile)},
       {"supplementalCounts", toNumbers(statistics.activity.supplementalCounts)},
       {"fileKindMasks", copyToArray<u8>(env, statistics.activity.kindMaskByFile)},
       {"rowSpan", toRowSpan(env, statistics.activity.rowSpan)},
       {"badRow", toBadRow(env, statistics.badRow)},
       {"evidence", evidence},
       {"coin", toString(env, statistics.numbers.coin)},
       {"otherCoin", toString(env, statistics.numbers.otherCoin)},
       {"largestAmount", toNumber(env, statistics.units.maxAmount)},
       {"tokenDecimals", toNumber(env, statistics.units.tokenDecimals)},
       {"fractionalAmount", toNumber(env, statistics.units.fractionalAmount)},
       {"coinRows", toNumber(env, statistics.assets.coinRowCount)},
       {"tokens", toList(env, statistics.assets.tokens.size(), convertNextToken)},
       {"chains", toStrings(env, statistics.assets.chains)},
       {"hasThirdPartyContract", Napi::Boolean::New(env, statistics.assets.hasThirdPartyContract)},
       {"hasPartyContract", Napi::Boolean::New(env, statistics.assets.hasPartyContract)},
       {"unknownStatusRows", toNumber(env, statistics.unknownStatusRowCount)},
       {"mayHaveSplitAmount", Napi::Boolean::New(env, statistics.mayHaveSplitAmount)},
       {"hasNewRevertedCalls", Napi::Boolean::New(env, statistics.hasNewRevertedCalls)}});
}

}  // namespace

void defineScan(Napi::Object exports) {
  defineFunction(exports, "createReadContext", createReadContext);
  defineFunction(exports, "selectToken", selectToken);
  defineFunction(exports, "selectAddresses", selectAddresses);
  defineFunction(exports, "addReceipts", addLookupRows<&ReadContext::addReceipts>);
  defineFunction(exports, "addBlocks", addLookupRows<&ReadContext::addBlocks>);
  defineFunction(exports, "createScanner", createScanner);
  defineFunction(exports, "scanChunks", scanChunks);
  defineFunction(exports, "scanTexts", scanTexts);
  defineFunction(exports, "createCsvSegments", createCsvSegments);
  defineFunction(exports, "createParquetSegments", createParquetSegments);
  defineFunction(exports, "readSegmentCells", readSegmentCells);
  defineFunction(exports, "hasZstd", checkZstd);
  defineFunction(exports, "scanSegments", startScanSegments);
  defineFunction(exports, "getScanStatistics", getScanStatistics);
}

}  // namespace tsgn::binding
