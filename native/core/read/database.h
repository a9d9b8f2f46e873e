#pragma once

// RAII wrappers of DuckDB's objects. DuckDB's own Node binding is not used: it runs queries on
// libuv's pool, and aborts the process if a worker is terminated during one.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "read/column.h"
#include "read/duckdb_api.h"

namespace tsgn {

// An owning pointer to a DuckDB object, which also keeps the object's parent alive.
using DuckDbObject = std::shared_ptr<void>;

// Up to 2,048 rows of a result.
struct ResultChunk {
  DuckDbObject owner;
  Chunk columns;
  u32 rowCount;
};

class QueryResult {
 public:
  QueryResult(const DuckDbApi& api, DuckDbObject connection);

  // Returns the next chunk, or nullopt at the end.
  // Columns must be VARCHAR, BLOB, DOUBLE or UBIGINT.
  std::optional<ResultChunk> fetch();

 private:
  friend class Connection;

  const DuckDbApi* api_;
  DuckDbObject connection_;
  std::shared_ptr<DuckDbApi::Result> result_;
  bool isAtEnd_ = false;
};

// Runs one query at a time. A failed query throws QUERY_FAILED with DuckDB's message.
class Connection {
 public:
  using Settings = std::vector<std::pair<std::string, std::string>>;

  // Opens a new in-memory database, and connects to it.
  static Connection open(const DuckDbApi& api, const Settings& settings);
  // Opens another connection to the same database.
  [[nodiscard]] Connection openSibling() const { return {*api_, database_}; }

  [[nodiscard]] QueryResult query(const std::string& sql) const;
  // Runs `sql` lazily: rows are computed as they are fetched.
  [[nodiscard]] QueryResult stream(const std::string& sql) const;

  // Thread-safe, also during a query.
  void interrupt() const { api_->interrupt(connection_.get()); }
  // Thread-safe, also during a query.
  [[nodiscard]] double getProgressPercent() const {
    return api_->getProgress(connection_.get()).percentage;
  }

 private:
  Connection(const DuckDbApi& api, DuckDbObject database);

  const DuckDbApi* api_;
  DuckDbObject database_;
  DuckDbObject connection_;
};

}  // namespace tsgn
