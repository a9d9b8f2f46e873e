#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "read/transfer_details.h"

namespace tsgn {

// A transfer that carried traced funds. `from` and `to` are in the direction of the trace, and
// index Trace::addresses.
struct CarryingTransfer {
  u32 from;
  u32 to;
  u32 hops;
  double amount;
  double carried;
  double time;
  const PackedDetails* details;  // may be null
};

// An append-only list of carrying transfers, in memory or in a file.
class TraceLog {
 public:
  // An empty `path` keeps the transfers in memory. Otherwise the file must outlive the log.
  explicit TraceLog(std::filesystem::path path = {}) : path_(std::move(path)) {}

  // Copies the transfer's details.
  void append(const CarryingTransfer& transfer);
  // Must be called after the last append, and before `read`.
  void flush();

  [[nodiscard]] u64 size() const { return size_; }
  [[nodiscard]] size_t getMemoryBytes() const { return path_.empty() ? chunkOffsets_.back() : 0; }
  // Returns `count` transfers from index `first`, allocated in `arena`. Thread-safe.
  span<const CarryingTransfer> read(u64 first, u32 count, Arena& arena) const;

 private:
  std::string_view loadChunk(size_t chunkIndex, Arena& arena) const;

  std::filesystem::path path_;
  u64 size_ = 0;
  std::string openChunk_;
  std::vector<std::string> chunks_;  // empty if there is a file
  std::vector<u64> chunkOffsets_{0};
};

}  // namespace tsgn
