#pragma once

// Parallel operations on many files. From JavaScript, the system calls for a directory of small
// files take several times as long as parsing their rows, and block the event loop.

#include <string>

#include "runtime/buffer.h"
#include "runtime/task.h"

namespace tsgn {

// UTF-8 paths. An unreadable file causes an INVALID_INPUT error that names it.
using Paths = span<const std::string>;

// Returns two numbers per file: its size in bytes, and its modification time in clock ticks.
Buffer<double> measureFiles(Task& task, Paths paths);

// Returns the first `lengths[i]` bytes of each file, concatenated.
Buffer<u8> readFilePrefixes(Task& task, Paths paths, span<const u32> lengths);

// Fills `bytes` from the file at `offset`.
void readFileRange(const std::string& path, u64 offset, span<char> bytes);

}  // namespace tsgn
