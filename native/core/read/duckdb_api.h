#pragma once

// The subset of DuckDB's C API that reading needs, resolved from the shared library at run time.

#include <array>
#include <filesystem>

#include "runtime/types.h"

namespace tsgn {

struct DuckDbApi {
  // Every handle of the API is a pointer, and a state of 0 is success.
  using Object = void*;
  using State = int;
  struct Result {
    std::array<u64, 6> opaque;
  };
  struct Progress {
    double percentage;
    u64 processedRowCount, totalRowCount;
  };
  static constexpr int kUbigint = 9, kDouble = 11, kVarchar = 17, kBlob = 18;

  State (*createConfig)(Object* config);
  State (*setConfig)(Object config, const char* name, const char* value);
  void (*destroyConfig)(Object* config);
  State (*open)(const char* path, Object* database, Object config, char** error);
  void (*free)(void* memory);
  void (*close)(Object* database);
  State (*connect)(Object database, Object* connection);
  void (*disconnect)(Object* connection);
  void (*interrupt)(Object connection);
  Progress (*getProgress)(Object connection);

  State (*query)(Object connection, const char* sql, Result* result);
  State (*prepare)(Object connection, const char* sql, Object* statement);
  const char* (*getPrepareError)(Object statement);
  State (*stream)(Object statement, Result* result);
  void (*destroyStatement)(Object* statement);
  const char* (*getResultError)(Result* result);
  void (*destroyResult)(Result* result);

  Object (*fetchChunk)(Result result);
  void (*destroyChunk)(Object* chunk);
  u64 (*getRowCount)(Object chunk);
  u64 (*getColumnCount)(Object chunk);
  Object (*getColumn)(Object chunk, u64 index);
  const u8* (*getCells)(Object column);
  const u8* (*getValidity)(Object column);
  Object (*getColumnType)(Object column);
  int (*getTypeId)(Object type);
  void (*destroyType)(Object* type);

  // The first call loads the library, which stays loaded for the life of the process.
  static const DuckDbApi& load(const std::filesystem::path& libraryPath);
};

}  // namespace tsgn
