// CSV and JSON formatter for numeric tables: formats chunks of graphs in parallel and joins them.
// Features of small graphs repeat a few values, so each thread caches the texts of recent ones.
// Preconditions: the length of `values` is a multiple of the row count.
// Cost: O(values) time, and twice the output size in memory.

#include "write/number_table.h"

#include <array>

#include "runtime/ordered_file.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// A direct-mapped cache of the results of writeNumber.
class NumberTextCache {
 public:
  char* write(char* out, double number) {
    const auto bits = std::bit_cast<u64>(number);
    Entry& entry = entries_[(bits * 0x9e3779b97f4a7c15ULL) >> (64 - kIndexBits)];
    if (entry.bits == bits && entry.length > 0) {
      std::memcpy(out, entry.text.data(), entry.text.size());
      return out + entry.length;
    }
    char* const end = writeNumber(out, number);
    const auto length = static_cast<size_t>(end - out);
    entry.bits = bits;
    entry.length = length <= entry.text.size() ? static_cast<u8>(length) : 0;
    std::memcpy(entry.text.data(), out, entry.text.size());
    return end;
  }

 private:
  static constexpr int kIndexBits = 12;
  struct Entry {
    u64 bits = 0;
    std::array<char, 23> text{};
    u8 length = 0;
  };

  std::array<Entry, size_t{1} << kIndexBits> entries_;
};

NumberTextCache& getThreadCache() {
  thread_local const auto kCache = std::make_unique<NumberTextCache>();
  return *kCache;
}

void appendCsvValues(span<const double> values, NumberTextCache& cache, TextBuffer& text) {
  char* out = text.reserve(((1 + kMaxNumberBytes) * values.size()) + 1);
  for (const double value : values) {
    *out++ = ',';
    out = cache.write(out, value);
  }
  *out++ = '\n';
  text.commit(out);
}

void appendJsonValues(span<const double> values, const JsonRowSyntax& syntax,
                      NumberTextCache& cache, TextBuffer& text) {
  constexpr std::string_view kNull = "null";
  for (size_t column = 0; column < values.size(); ++column) {
    const std::string& prefix = syntax.valuePrefixes[column];
    char* const out = std::ranges::copy(prefix, text.reserve(prefix.size() + kMaxNumberBytes)).out;
    text.commit(std::isfinite(values[column]) ? cache.write(out, values[column])
                                              : std::ranges::copy(kNull, out).out);
  }
  text.append(syntax.rowSuffix);
}

}  // namespace

Buffer<char> formatNumberTable(Task& task, const NumberTable& table, FormulaEscaping escaping) {
  constexpr size_t kValuesPerChunk = 4096;
  const size_t rowsPerGraph = std::max<size_t>(1, table.variants.size());
  const size_t rowCount = table.graphs.size() * rowsPerGraph;
  const size_t columnCount = rowCount == 0 ? 0 : table.values.size() / rowCount;
  require(rowCount * columnCount == table.values.size(),
          "The length of values must be a multiple of the row count.");
  require(!table.json || rowCount == 0 || table.json->valuePrefixes.size() == columnCount,
          "valuePrefixes must have one element per column.");

  const size_t graphsPerChunk = 1 + (kValuesPerChunk / (1 + (rowsPerGraph * columnCount)));
  std::vector<std::string> chunks(1 + (table.graphs.size() / graphsPerChunk));
  std::vector<TextBuffer> buffers(task.threadCount());
  parallelFor(task, chunks.size(), [&](size_t chunk, unsigned slot) {
    TextBuffer text = std::move(buffers[slot]);
    text.clear();
    NumberTextCache& cache = getThreadCache();
    const size_t end = std::min(table.graphs.size(), (chunk + 1) * graphsPerChunk);
    size_t valueIndex = chunk * graphsPerChunk * rowsPerGraph * columnCount;
    for (size_t graph = chunk * graphsPerChunk; graph < end; ++graph) {
      const std::string name =
          table.json ? table.graphs[graph] : formatCsvField(table.graphs[graph], escaping);
      for (size_t row = 0; row < rowsPerGraph; ++row) {
        text.append(name);
        if (!table.variants.empty()) text.appendAll(",", table.variants[row]);
        const span<const double> values = span(table.values).subspan(valueIndex, columnCount);
        if (table.json) {
          appendJsonValues(values, *table.json, cache, text);
        } else {
          appendCsvValues(values, cache, text);
        }
        valueIndex += columnCount;
      }
    }
    chunks[chunk] = text.text();
    buffers[slot] = std::move(text);
  });

  std::vector<size_t> offsets{0};
  for (const std::string& chunk : chunks) offsets.push_back(offsets.back() + chunk.size());
  Buffer<char> lines(offsets.back());
  parallelForBlocks(task, chunks.size(), 8, [&](size_t begin, size_t end) {
    for (size_t chunk = begin; chunk < end; ++chunk)
      std::ranges::copy(chunks[chunk], lines.data() + offsets[chunk]);
  });
  return lines;
}

}  // namespace tsgn
