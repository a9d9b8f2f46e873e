#include "read/duckdb_api.h"

#include "runtime/error.h"
#include "runtime/shared_library.h"

namespace tsgn {
namespace {

DuckDbApi bindDuckDbApi(const std::filesystem::path& path) try {
  const SharedLibrary library(path);
  const auto bindFunction = [&](auto& function, const std::string& name) {
    library.bindSymbol(function, "duckdb_" + name);
  };
  DuckDbApi api{};
  bindFunction(api.createConfig, "create_config");
  bindFunction(api.setConfig, "set_config");
  bindFunction(api.destroyConfig, "destroy_config");
  bindFunction(api.open, "open_ext");
  bindFunction(api.free, "free");
  bindFunction(api.close, "close");
  bindFunction(api.connect, "connect");
  bindFunction(api.disconnect, "disconnect");
  bindFunction(api.interrupt, "interrupt");
  bindFunction(api.getProgress, "query_progress");
  bindFunction(api.query, "query");
  bindFunction(api.prepare, "prepare");
  bindFunction(api.getPrepareError, "prepare_error");
  bindFunction(api.stream, "execute_prepared_streaming");
  bindFunction(api.destroyStatement, "destroy_prepare");
  bindFunction(api.getResultError, "result_error");
  bindFunction(api.destroyResult, "destroy_result");
  bindFunction(api.fetchChunk, "fetch_chunk");
  bindFunction(api.destroyChunk, "destroy_data_chunk");
  bindFunction(api.getRowCount, "data_chunk_get_size");
  bindFunction(api.getColumnCount, "data_chunk_get_column_count");
  bindFunction(api.getColumn, "data_chunk_get_vector");
  bindFunction(api.getCells, "vector_get_data");
  bindFunction(api.getValidity, "vector_get_validity");
  bindFunction(api.getColumnType, "vector_get_column_type");
  bindFunction(api.getTypeId, "get_type_id");
  bindFunction(api.destroyType, "destroy_logical_type");
  return api;
} catch (const Error& error) {
  throw Error(error.code(), std::string(error.what()) + " Install tsgn again.");
}

}  // namespace

const DuckDbApi& DuckDbApi::load(const std::filesystem::path& libraryPath) {
  static const DuckDbApi kApi = bindDuckDbApi(libraryPath);
  return kApi;
}

}  // namespace tsgn
