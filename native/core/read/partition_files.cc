#include "read/partition_files.h"

#include "runtime/ordered_file.h"

namespace tsgn {

PartitionFiles::PartitionFiles(const std::filesystem::path& base, const char* tag, size_t count)
    : prefix_(std::filesystem::path(base).concat(tag)), buffers_(count) {
  for (u32 partition = 0; partition < count; ++partition)
    std::filesystem::remove(getPath(partition));
}

std::filesystem::path PartitionFiles::getPath(u32 partition) const {
  return std::filesystem::path(prefix_).concat(std::to_string(partition));
}

void PartitionFiles::append(u32 partition, std::string_view bytes) {
  constexpr size_t kMaxBytesPerFile = size_t{120} << 10;
  constexpr size_t kMaxBufferedBytes = size_t{16} << 20;
  std::string& buffer = buffers_[partition];
  buffer += bytes;
  bufferedBytes_ += bytes.size();
  if (buffer.size() >= kMaxBytesPerFile) {
    appendBytes(getPath(partition), buffer);
    bufferedBytes_ -= buffer.size();
    std::string().swap(buffer);
  }
  if (bufferedBytes_ >= kMaxBufferedBytes) flush();
}

void PartitionFiles::flush() {
  for (u32 partition = 0; partition < size(); ++partition) {
    if (!buffers_[partition].empty()) appendBytes(getPath(partition), buffers_[partition]);
    std::string().swap(buffers_[partition]);
  }
  bufferedBytes_ = 0;
}

}  // namespace tsgn
