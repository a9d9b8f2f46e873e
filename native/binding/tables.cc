#include "tables.h"

#include "handle.h"
#include "job.h"
#include "runtime/zstd_codec.h"
#include "stages.h"
#include "write/arrow_bodies.h"
#include "write/csv_rows.h"
#include "write/graph_tables.h"
#include "write/memory_table.h"
#include "write/parquet_pages.h"

namespace tsgn::binding {
namespace {

// In the order of ColumnType.
const std::initializer_list<std::string_view> kColumnTypeNames{"int32",   "int64", "float32",
                                                               "float64", "text",  "category"};

ColumnField readColumnField(Napi::Value value) {
  return {readString(getField(value, "name")),
          readEnum<ColumnType>(getField(value, "type"), kColumnTypeNames)};
}

Napi::Value createTableFromCells(const Napi::CallbackInfo& info) {
  const auto cells = std::make_shared<const TableCells>(
      TableCells{readList(getField(info[0], "schema"), readColumnField),
                 readU64(getField(info[0], "rowCount")),
                 readList(getField(info[0], "texts"), readNullableStrings),
                 Buffer<double>(viewTypedArray<double>(getField(info[0], "numbers"))),
                 Buffer<u8>(viewTypedArray<u8>(getField(info[0], "validity")))});
  return toNativeTable(info.Env(), createMemoryTable(cells));
}

Napi::Value createTablesFromPlan(const Napi::CallbackInfo& info) {
  GraphTables tables = createGraphTables(unwrap<const Plan>(info[0]), readList(info[1], readString),
                                         readClampedU32(info[2]));
  return toObject(info.Env(), {{"nodes", toNativeTable(info.Env(), std::move(tables.nodes))},
                               {"edges", toNativeTable(info.Env(), std::move(tables.edges))}});
}

Napi::Value getTargetNodes(const Napi::CallbackInfo& info) {
  return copyToArray<u32>(
      info.Env(), findTargetNodes(*unwrap<const Plan>(info[0]), readList(info[1], readString)));
}

Napi::Value writeCsvRows(const Napi::CallbackInfo& info) {
  const auto table = unwrap<const ColumnTable>(info[1]);
  return startJob(info, [table, path = readPath(info[2])](Task& task) -> ResultConverter {
    appendCsvRows(task, *table, path);
    return convertVoidResult;
  });
}

Napi::Value toParquetChunk(Napi::Env env, const ParquetChunkLayout& layout) {
  const auto& bounds = layout.bounds;
  return toObject(env, {{"dictionaryBytes", toNumber(env, layout.dictionaryBytes)},
                        {"storedBytes", toNumber(env, layout.storedBytes)},
                        {"uncompressedBytes", toNumber(env, layout.uncompressedBytes)},
                        {"nullCount", toNumber(env, layout.nullCount)},
                        {"minimum", bounds ? toString(env, bounds->first) : env.Undefined()},
                        {"maximum", bounds ? toString(env, bounds->second) : env.Undefined()}});
}

Napi::Value writeRowGroups(const Napi::CallbackInfo& info) {
  return startJob(
      info,
      [table = unwrap<const ColumnTable>(info[1]), path = readPath(info[2]),
       rowsPerGroup = readClampedU32(info[3])](Task& task) {
        return appendRowGroups(task, *table, rowsPerGroup, path);
      },
      [](Napi::Env env, const auto& layouts) {
        const Napi::Value groups = toList(env, layouts->size(), [&](u32 group) {
          const auto& chunks = (*layouts)[group];
          return toList(env, chunks.size(), [&](u32 i) { return toParquetChunk(env, chunks[i]); });
        });
        return toObject(env,
                        {{"isCompressed", Napi::Boolean::New(env, hasZstd())}, {"groups", groups}});
      });
}

Napi::Value toArrowBatch(Napi::Env env, span<const ArrowChunkLayout> columns) {
  std::vector<u64> bufferBytes;
  for (const ArrowChunkLayout& column : columns)
    bufferBytes.insert(bufferBytes.end(), column.bufferBytes.begin(), column.bufferBytes.end());
  const auto getNullCount = [&](u32 i) { return toNumber(env, columns[i].nullCount); };
  const auto getBufferBytes = [&](u32 i) { return toNumber(env, bufferBytes[i]); };
  return toObject(env, {{"nullCounts", toList(env, columns.size(), getNullCount)},
                        {"bufferBytes", toList(env, bufferBytes.size(), getBufferBytes)}});
}

Napi::Value writeRecordBatches(const Napi::CallbackInfo& info) {
  return startJob(
      info,
      [table = unwrap<const ColumnTable>(info[1]), path = readPath(info[2]),
       rowsPerBatch = readClampedU32(info[3]), headerBytes = readClampedU32(info[4])](Task& task) {
        return appendRecordBatches(task, *table, rowsPerBatch, headerBytes, path);
      },
      [](Napi::Env env, const auto& layouts) {
        return toList(env, layouts->size(),
                      [&](u32 i) { return toArrowBatch(env, (*layouts)[i]); });
      });
}

Napi::Value buildRecordBatches(const Napi::CallbackInfo& info) {
  return startJob(
      info,
      [table = unwrap<const ColumnTable>(info[1]), rowsPerBatch = readClampedU32(info[2]),
       headerBytes = readClampedU32(info[3])](Task& task) {
        return encodeRecordBatches(task, *table, rowsPerBatch, headerBytes);
      },
      [](Napi::Env env, const auto& batches) {
        return toList(env, batches->layouts.size(), [&](u32 i) {
          return toObject(env,
                          {{"layout", toArrowBatch(env, batches->layouts[i])},
                           {"message", moveToArray<u8>(env, std::move(batches->messages[i]))}});
        });
      });
}

}  // namespace

Napi::Value toNativeTable(Napi::Env env, ColumnTable table) {
  const Napi::Value schema = toList(env, table.fields.size(), [&](u32 index) {
    const auto& [name, type] = table.fields[index];
    return toObject(env,
                    {{"name", toString(env, name)},
                     {"type", toString(env, span(kColumnTypeNames)[static_cast<size_t>(type)])}});
  });
  const Napi::Value rowCount = toNumber(env, table.rowCount);
  return toObject(env,
                  {{"handle", wrap(env, std::make_shared<const ColumnTable>(std::move(table)))},
                   {"schema", schema},
                   {"rowCount", rowCount}});
}

std::vector<std::optional<std::string>> readNullableStrings(Napi::Value list) {
  return readList(list, [](Napi::Value value) {
    return value.IsNull() ? std::nullopt : std::optional(readString(value));
  });
}

void defineTables(Napi::Object exports) {
  defineFunction(exports, "createMemoryTable", createTableFromCells);
  defineFunction(exports, "createGraphTables", createTablesFromPlan);
  defineFunction(exports, "findTargetNodes", getTargetNodes);
  defineFunction(exports, "appendCsvRows", writeCsvRows);
  defineFunction(exports, "encodeRecordBatches", buildRecordBatches);
  defineFunction(exports, "appendRowGroups", writeRowGroups);
  defineFunction(exports, "appendRecordBatches", writeRecordBatches);
}

}  // namespace tsgn::binding
