#include "runtime/ordered_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>
#include <vector>

#include "runtime/ordered_loop.h"
#include "runtime/utf8_path.h"

namespace tsgn {
namespace {

void checkStreamState(const std::ofstream& file, const std::filesystem::path& path) {
  if (file) return;
  const int errorNumber = errno;
  throw Error(
      errorNumber == ENOSPC ? "DISK_FULL" : "WRITE_FAILED",
      "Cannot write " + toUtf8(path) + ": " + std::generic_category().message(errorNumber) + ".");
}

}  // namespace

void TextBuffer::grow(size_t bytes) {
  Buffer<char> newBuffer(2 * bytes);
  std::copy_n(buffer_.data(), size_, newBuffer.data());
  buffer_ = std::move(newBuffer);
}

void appendBytes(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  checkStreamState(file, path);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  checkStreamState(file, path);
}

void appendChunks(Task& task, const std::filesystem::path& path, size_t chunkCount,
                  const std::function<void(size_t chunkIndex, TextBuffer& text)>& formatChunk) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  checkStreamState(file, path);
  std::vector<TextBuffer> buffers(task.threadCount());
  parallelForOrdered(task, chunkCount, [&](size_t chunkIndex, unsigned slot, const auto& enter) {
    buffers[slot].clear();
    formatChunk(chunkIndex, buffers[slot]);
    enter();
    const std::string_view text = buffers[slot].text();
    file.write(text.data(), static_cast<std::streamsize>(text.size()));
    checkStreamState(file, path);
    return LoopControl::Continue;
  });
  file.close();
  checkStreamState(file, path);
}

}  // namespace tsgn
