#include "read/database.h"

#include "runtime/error.h"

namespace tsgn {
namespace {

// Takes ownership of `object`, and keeps `parent` alive until `destroy` has been called on it.
DuckDbObject takeOwnership(void* object, void (*destroy)(void**), DuckDbObject parent = nullptr) {
  return {object, [destroy, parent = std::move(parent)](void* owned) { destroy(&owned); }};
}

Error createQueryError(const char* message) {
  return {"QUERY_FAILED", message == nullptr ? "The query failed." : message};
}

Error createSettingError(const std::string& name, const std::string& value) {
  return {"INVALID_ARGUMENT", "DuckDB rejected the setting " + name + "=" + value + "."};
}

Column::Type getCellType(const DuckDbApi& api, void* column) {
  const int typeId = api.getTypeId(takeOwnership(api.getColumnType(column), api.destroyType).get());
  switch (typeId) {
    case DuckDbApi::kVarchar:
      return Column::Type::Text;
    case DuckDbApi::kBlob:
      return Column::Type::Binary;
    case DuckDbApi::kDouble:
      return Column::Type::Number;
    case DuckDbApi::kUbigint:
      return Column::Type::Uint64;
    default:
      throw Error("INTERNAL",
                  "A result column must be VARCHAR, BLOB, DOUBLE or UBIGINT, received "
                  "DuckDB type " +
                      std::to_string(typeId) + ".");
  }
}

}  // namespace

QueryResult::QueryResult(const DuckDbApi& api, DuckDbObject connection)
    : api_(&api),
      connection_(std::move(connection)),
      result_(new DuckDbApi::Result{}, [&api](DuckDbApi::Result* result) {
        api.destroyResult(result);
        delete result;
      }) {}

std::optional<ResultChunk> QueryResult::fetch() {
  if (isAtEnd_) return std::nullopt;
  void* const chunk = api_->fetchChunk(*result_);
  if (chunk == nullptr) {
    if (const char* message = api_->getResultError(result_.get())) throw createQueryError(message);
    isAtEnd_ = true;
    return std::nullopt;
  }
  const size_t rowCount = api_->getRowCount(chunk);
  ResultChunk resultChunk{
      takeOwnership(chunk, api_->destroyChunk, connection_), {}, static_cast<u32>(rowCount)};
  for (u64 index = 0; index < api_->getColumnCount(chunk); ++index) {
    void* const column = api_->getColumn(chunk, index);
    const Column::Type type = getCellType(*api_, column);
    const u8* const validity = api_->getValidity(column);
    resultChunk.columns.push_back({type,
                                   {api_->getCells(column), rowCount * Column::getCellBytes(type)},
                                   {validity, validity == nullptr ? 0 : (rowCount + 7) / 8}});
  }
  return resultChunk;
}

Connection::Connection(const DuckDbApi& api, DuckDbObject database)
    : api_(&api), database_(std::move(database)) {
  void* connection = nullptr;
  if (api.connect(database_.get(), &connection) != 0) throw createQueryError(nullptr);
  connection_ = takeOwnership(connection, api.disconnect, database_);
}

Connection Connection::open(const DuckDbApi& api, const Settings& settings) {
  void* rawConfig = nullptr;
  if (api.createConfig(&rawConfig) != 0) throw std::bad_alloc();
  const DuckDbObject config = takeOwnership(rawConfig, api.destroyConfig);
  for (const auto& [name, value] : settings) {
    if (api.setConfig(config.get(), name.c_str(), value.c_str()) != 0)
      throw createSettingError(name, value);
  }
  void* database = nullptr;
  char* message = nullptr;
  if (api.open(":memory:", &database, config.get(), &message) != 0) {
    throw createQueryError(std::unique_ptr<char, void (*)(void*)>(message, api.free).get());
  }
  return {api, takeOwnership(database, api.close)};
}

QueryResult Connection::query(const std::string& sql) const {
  QueryResult result(*api_, connection_);
  if (api_->query(connection_.get(), sql.c_str(), result.result_.get()) != 0) {
    throw createQueryError(api_->getResultError(result.result_.get()));
  }
  return result;
}

QueryResult Connection::stream(const std::string& sql) const {
  void* prepared = nullptr;
  const bool isPrepared = api_->prepare(connection_.get(), sql.c_str(), &prepared) == 0;
  const DuckDbObject statement = takeOwnership(prepared, api_->destroyStatement);
  if (!isPrepared) throw createQueryError(api_->getPrepareError(prepared));
  QueryResult result(*api_, connection_);
  if (api_->stream(prepared, result.result_.get()) != 0) {
    throw createQueryError(api_->getResultError(result.result_.get()));
  }
  return result;
}

}  // namespace tsgn
