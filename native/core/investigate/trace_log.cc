// Stores carrying transfers as variable-length records, in chunks of a fixed record count.
// Preconditions: `read` gets a range below size().
// Cost: 40 bytes plus the details for each transfer. A read takes O(count + one chunk) time.

#include "investigate/trace_log.h"

#include <cstring>

#include "read/file_batch.h"
#include "runtime/ordered_file.h"
#include "runtime/utf8_path.h"

namespace tsgn {
namespace {

constexpr u64 kTransfersPerLogChunk = 512;

// The fixed part of a record, which the packed details follow.
struct TraceLogHeader {
  u32 from;
  u32 to;
  u32 hops;
  u32 detailBytes;
  double amount;
  double carried;
  double time;
};

}  // namespace

void TraceLog::append(const CarryingTransfer& transfer) {
  const auto& [from, to, hops, amount, carried, time, details] = transfer;
  const std::string_view detailBytes = getBytes(details);
  const TraceLogHeader header{from,   to,      hops, static_cast<u32>(detailBytes.size()),
                              amount, carried, time};
  openChunk_.append(reinterpret_cast<const char*>(&header), sizeof header).append(detailBytes);
  if (++size_ % kTransfersPerLogChunk == 0) flush();
}

void TraceLog::flush() {
  if (openChunk_.empty()) return;
  chunkOffsets_.push_back(chunkOffsets_.back() + openChunk_.size());
  if (path_.empty()) {
    chunks_.push_back(openChunk_);
  } else {
    appendBytes(path_, openChunk_);
  }
  openChunk_.clear();
}

std::string_view TraceLog::loadChunk(size_t chunkIndex, Arena& arena) const {
  if (path_.empty()) return chunks_[chunkIndex];
  const u64 offset = chunkOffsets_[chunkIndex];
  const span<char> bytes = arena.allocate<char>(chunkOffsets_[chunkIndex + 1] - offset);
  readFileRange(toUtf8(path_), offset, bytes);
  return {bytes.data(), bytes.size()};
}

span<const CarryingTransfer> TraceLog::read(u64 first, u32 count, Arena& arena) const {
  require(first <= size_ && count <= size_ - first, "The range must be within the log.");
  const span<CarryingTransfer> transfers = arena.allocate<CarryingTransfer>(count);
  std::string_view bytes;
  for (u64 index = first - (first % kTransfersPerLogChunk); index < first + count; ++index) {
    if (index % kTransfersPerLogChunk == 0) bytes = loadChunk(index / kTransfersPerLogChunk, arena);
    TraceLogHeader header{};
    require(bytes.size() >= sizeof header, "The log ends in an incomplete record.");
    std::memcpy(&header, bytes.data(), sizeof header);
    const auto [from, to, hops, detailBytes, amount, carried, time] = header;
    const std::string_view details = bytes.substr(sizeof header, detailBytes);
    bytes.remove_prefix(sizeof header + details.size());
    if (index < first) continue;
    transfers[index - first] = {
        from, to, hops, amount, carried, time, PackedDetails::restore(details, arena)};
  }
  return transfers;
}

}  // namespace tsgn
