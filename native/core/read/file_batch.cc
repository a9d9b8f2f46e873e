#include "read/file_batch.h"

#include <cerrno>
#include <fstream>
#include <numeric>
#include <system_error>
#include <vector>

#include "runtime/thread_pool.h"
#include "runtime/utf8_path.h"

namespace tsgn {
namespace {

constexpr size_t kFilesPerBlock = 64;

Error createReadError(const std::string& path, const std::string& reason) {
  return {"INVALID_INPUT", "Cannot read " + path + ": " + reason + "."};
}

}  // namespace

void readFileRange(const std::string& path, u64 offset, span<char> bytes) {
  std::ifstream file;
  // An unbuffered stream reads with one system call.
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(toPath(path), std::ios::binary);
  if (offset > 0) file.seekg(static_cast<std::streamoff>(offset));
  if (file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) return;
  throw createReadError(path, file.eof() ? "the file was truncated while it was being read"
                                         : std::generic_category().message(errno));
}

Buffer<double> measureFiles(Task& task, Paths paths) {
  Buffer<double> metadata(2 * paths.size());
  parallelForBlocks(task, paths.size(), kFilesPerBlock, [&](size_t begin, size_t end) {
    for (size_t file = begin; file < end; ++file) {
      try {
        const std::filesystem::path path = toPath(paths[file]);
        const auto modificationTime = std::filesystem::last_write_time(path).time_since_epoch();
        metadata[2 * file] = static_cast<double>(std::filesystem::file_size(path));
        metadata[(2 * file) + 1] = static_cast<double>(modificationTime.count());
      } catch (const std::filesystem::filesystem_error& error) {
        throw createReadError(paths[file], error.code().message());
      }
    }
  });
  return metadata;
}

Buffer<u8> readFilePrefixes(Task& task, Paths paths, span<const u32> lengths) {
  require(lengths.size() == paths.size(), "lengths and paths must have equal sizes.");
  std::vector<size_t> endOffsets(lengths.size());
  std::inclusive_scan(lengths.begin(), lengths.end(), endOffsets.begin(), std::plus{}, size_t{0});
  Buffer<u8> prefixes(endOffsets.empty() ? 0 : endOffsets.back());
  parallelForBlocks(task, paths.size(), kFilesPerBlock, [&](size_t begin, size_t end) {
    for (size_t file = begin; file < end; ++file) {
      u8* const prefix = prefixes.data() + endOffsets[file] - lengths[file];
      readFileRange(paths[file], 0, {reinterpret_cast<char*>(prefix), lengths[file]});
    }
  });
  return prefixes;
}

}  // namespace tsgn
