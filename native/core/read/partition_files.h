#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/types.h"

namespace tsgn {

// Numbered temporary files that are appended to in any order, through a buffer of bounded size.
// Not thread-safe.
class PartitionFiles {
 public:
  // The files' names start with that of `base`, followed by `tag`. Existing files are removed.
  PartitionFiles(const std::filesystem::path& base, const char* tag, size_t count);

  [[nodiscard]] u32 size() const { return static_cast<u32>(buffers_.size()); }
  // The file is missing if nothing was appended to it.
  [[nodiscard]] std::filesystem::path getPath(u32 partition) const;

  void append(u32 partition, std::string_view bytes);
  // Must be called before the files are read.
  void flush();

 private:
  std::filesystem::path prefix_;
  std::vector<std::string> buffers_;
  size_t bufferedBytes_ = 0;
};

}  // namespace tsgn
