#include "read/database.h"

#include "handle.h"
#include "job.h"
#include "read/query_segments.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

// Owned by the JavaScript handle; jobs copy only the connection. So when the handle is finalised,
// as when its worker exits, the destructor interrupts the running query.
struct Client {
  explicit Client(Connection openedConnection) : connection(std::move(openedConnection)) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { connection.interrupt(); }

  Connection connection;
};

Napi::Value toClient(Napi::Env env, const std::shared_ptr<Connection>& connection) {
  return wrap(env, std::make_shared<Client>(std::move(*connection)));
}

Napi::Value openDatabase(const Napi::CallbackInfo& info) {
  const auto settings = readList(info[2], [](Napi::Value pair) {
    return std::pair(readString(getField(pair, "0")), readString(getField(pair, "1")));
  });
  const auto open = [=, libraryPath = readPath(info[1])](Task&) {
    return Connection::open(DuckDbApi::load(libraryPath), settings);
  };
  return startJob(info, open, toClient);
}

Napi::Value interruptQuery(const Napi::CallbackInfo& info) {
  unwrap<Client>(info[0])->connection.interrupt();
  return {};
}

Napi::Value getQueryPercent(const Napi::CallbackInfo& info) {
  return toNumber(info.Env(), unwrap<Client>(info[0])->connection.getProgressPercent());
}

Napi::Value startQuery(const Napi::CallbackInfo& info) {
  const Connection connection = unwrap<Client>(info[1])->connection;
  const bool isStreamed = info[3].ToBoolean();
  const auto start = [=, sql = readString(info[2])](Task&) {
    return isStreamed ? connection.stream(sql) : connection.query(sql);
  };
  return startJob(info, start, [](Napi::Env env, const auto& result) { return wrap(env, result); });
}

size_t countTextBytes(const ResultChunk& chunk) {
  size_t byteCount = 0;
  for (const Column& column : chunk.columns) {
    for (u32 row = 0; row < chunk.rowCount; ++row) byteCount += column.getRawText(row).size();
  }
  return byteCount;
}

// Fetches chunks until it has info[2] of them, or info[3] bytes of text, or the result ends.
Napi::Value fetchChunks(const Napi::CallbackInfo& info) {
  const auto fetch = [result = unwrap<QueryResult>(info[1]),
                      maxChunkCount = readClampedU32(info[2]),
                      maxTextBytes = readU64(info[3])](Task& task) {
    std::vector<std::shared_ptr<ResultChunk>> chunks;
    for (size_t textBytes = 0; chunks.size() < maxChunkCount && textBytes < maxTextBytes;) {
      task.checkCancelled();
      std::optional<ResultChunk> chunk = result->fetch();
      if (!chunk) break;
      textBytes += countTextBytes(*chunk);
      chunks.push_back(std::make_shared<ResultChunk>(std::move(*chunk)));
    }
    return chunks;
  };
  return startJob(info, fetch, [](Napi::Env env, const auto& chunks) {
    return toList(env, chunks->size(), [&](u32 i) {
      const auto& chunk = (*chunks)[i];
      return toObject(env,
                      {{"handle", wrap(env, chunk)}, {"size", toNumber(env, chunk->rowCount)}});
    });
  });
}

// Returns a chunk's cells as strings or null, in one array per column.
Napi::Value getChunkTexts(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto chunk = unwrap<ResultChunk>(info[0]);
  return toList(env, chunk->columns.size(), [&](u32 index) {
    const Column& column = chunk->columns[index];
    return toList(env, chunk->rowCount, [&](u32 row) {
      return column.hasValue(row) ? toString(env, column.getRawText(row)) : env.Null();
    });
  });
}

Napi::Value createQuerySegments(const Napi::CallbackInfo& info) {
  auto queries = readList(info[1], [](Napi::Value query) {
    return QuerySegments::Query{
        readString(getField(query, "sql")),
        {readClampedU32(getField(query, "beginFile")), readClampedU32(getField(query, "endFile"))}};
  });
  return wrap<const Segments>(
      info.Env(),
      std::make_shared<QuerySegments>(unwrap<Client>(info[0])->connection, std::move(queries)));
}

}  // namespace

void defineDatabase(Napi::Object exports) {
  defineFunction(exports, "openDatabase", openDatabase);
  defineFunction(exports, "interruptQuery", interruptQuery);
  defineFunction(exports, "getQueryProgress", getQueryPercent);
  defineFunction(exports, "startQuery", startQuery);
  defineFunction(exports, "fetchChunks", fetchChunks);
  defineFunction(exports, "getChunkTexts", getChunkTexts);
  defineFunction(exports, "createQuerySegments", createQuerySegments);
}

}  // namespace tsgn::binding
