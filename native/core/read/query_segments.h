#pragma once

#include "read/database.h"
#include "read/segments.h"

namespace tsgn {

// Segments that are each the result of one query, which runs on a connection of its own. If the
// database has no worker threads, the reading thread computes the rows that it then scans.
class QuerySegments : public Segments {
 public:
  struct Query {
    std::string sql;
    Range files;
  };

  QuerySegments(Connection connection, std::vector<Query> queries)
      : connection_(std::move(connection)), queries_(std::move(queries)) {}

  [[nodiscard]] size_t size() const override { return queries_.size(); }
  [[nodiscard]] Range getFiles(size_t segment) const override { return queries_[segment].files; }

  [[nodiscard]] bool read(size_t segment, u64 firstRow,
                          const ChunkConsumer& consume) const override {
    const Connection connection = connection_.openSibling();
    // With a small buffer, a chunk is still in the CPU cache when it is scanned.
    std::ignore = connection.query("SET max_streaming_buffer_size = '100KB'");
    QueryResult result = connection.stream(queries_[segment].sql);
    const ChunkConsumer consumeRest = skipRows(firstRow, consume);
    while (const std::optional<ResultChunk> chunk = result.fetch()) {
      if (!consumeRest(chunk->columns, {0, chunk->rowCount})) break;
    }
    return true;
  }

 private:
  Connection connection_;
  std::vector<Query> queries_;
};

}  // namespace tsgn
