#include "handle.h"
#include "job.h"
#include "stages.h"
#include "write/csv_rows.h"

namespace tsgn::binding {
namespace {

// Returns a table of at most `maxRowCount` rows of `handle`, from the index `begin`.
ColumnTable readTableSlice(Napi::Value handle, Napi::Value begin, Napi::Value maxRowCount) {
  const auto table = unwrap<const ColumnTable>(handle);
  const u64 offset = std::min(readU64(begin), table->rowCount);
  return {table->fields, std::min<u64>(readClampedU32(maxRowCount), table->rowCount - offset),
          [table, offset](u64 firstRow, u32 rowCount, Arena& arena) {
            return table->computeRows(offset + firstRow, rowCount, arena);
          }};
}

// Returns an array of strings and nulls, or a Float64Array in which a null is NaN.
Napi::Value toColumnArray(Napi::Env env, const ColumnChunk& column) {
  const auto convert = [&]<class T>(span<const T> values) -> Napi::Value {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return toList(env, values.size(), [&](u32 row) -> Napi::Value {
        return column.isValid(row) ? toString(env, values[row]) : env.Null();
      });
    } else {
      Buffer<double> numbers(values.size());
      for (size_t row = 0; row < values.size(); ++row) {
        numbers[row] = column.isValid(row) ? static_cast<double>(values[row])
                                           : std::numeric_limits<double>::quiet_NaN();
      }
      return moveToArray<double>(env, std::move(numbers));
    }
  };
  return std::visit(convert, column.values);
}

Napi::Value readTableColumns(const Napi::CallbackInfo& info) {
  const ColumnTable table = readTableSlice(info[0], info[1], info[2]);
  const std::vector<std::string> names = readList(info[3], readString);
  const auto rowCount = static_cast<u32>(table.rowCount);
  Arena arena;
  const std::vector<ColumnChunk> columns = table.computeRows(0, rowCount, arena);
  return toList(info.Env(), names.size(), [&](u32 index) {
    const auto field = std::ranges::find(table.fields, names[index], &ColumnField::name);
    require(field != table.fields.end(), "Each of names must be a column of the table.");
    const ColumnChunk& column = columns[field - table.fields.begin()];
    return toColumnArray(info.Env(), column.expandRuns(rowCount, arena));
  });
}

Napi::Value startEncodeCsvRows(const Napi::CallbackInfo& info) {
  const auto encode = [table = readTableSlice(info[1], info[2], info[3])](Task& task) {
    return encodeCsvRows(task, table);
  };
  return startJob(info, encode, [](Napi::Env env, const auto& chunks) {
    return toList(env, chunks->size(),
                  [&](u32 index) { return moveToArray<u8>(env, std::move((*chunks)[index])); });
  });
}

}  // namespace

void defineTableRows(Napi::Object exports) {
  defineFunction(exports, "readTableColumns", readTableColumns);
  defineFunction(exports, "encodeCsvRows", startEncodeCsvRows);
}

}  // namespace tsgn::binding
