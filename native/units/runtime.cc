#include "runtime/buffer.cc"
#include "runtime/ordered_file.cc"
#include "runtime/ordered_loop.cc"
#include "runtime/text.cc"
#include "runtime/thread_pool.cc"

// These include <windows.h>, whose macros must not reach the other files.
#include "runtime/locked_directory.cc"
#include "runtime/shared_library.cc"
#include "runtime/zstd_codec.cc"
