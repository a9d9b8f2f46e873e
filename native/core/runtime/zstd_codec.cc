// Zstandard compression and decompression by the library that the host process has loaded. Its
// functions are resolved at run time, so that a host without them can still load the core.

#include "runtime/zstd_codec.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <cstdlib>

#include "runtime/error.h"

namespace tsgn {
namespace {

constexpr int kZstdLevel = 1;

template <class Function>
Function* findHostFunction(const char* name) {
  // The tests set this variable to simulate a host without the library.
  if (std::getenv("TSGN_DISABLE_ZSTD") != nullptr) return nullptr;  // NOLINT(concurrency-mt-unsafe)
#ifdef _WIN32
  return reinterpret_cast<Function*>(GetProcAddress(GetModuleHandleW(nullptr), name));
#else
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
#endif
}

struct ZstdApi {
  using Compress = size_t(void* output, size_t capacity, const void* input, size_t size, int level);
  using Decompress = size_t(void* output, size_t capacity, const void* input, size_t size);
  using GetBound = size_t(size_t size);

  Compress* compress = findHostFunction<Compress>("ZSTD_compress");
  Decompress* decompress = findHostFunction<Decompress>("ZSTD_decompress");
  GetBound* getBound = findHostFunction<GetBound>("ZSTD_compressBound");
};

const ZstdApi& getZstdApi() {
  static const ZstdApi api;
  return api;
}

}  // namespace

bool hasZstd() {
  const ZstdApi& api = getZstdApi();
  return api.compress != nullptr && api.decompress != nullptr && api.getBound != nullptr;
}

std::string_view compressZstd(std::string_view bytes, Arena& arena) {
  const ZstdApi& api = getZstdApi();
  const span<char> frame = arena.allocate<char>(api.getBound(bytes.size()));
  const size_t size =
      api.compress(frame.data(), frame.size(), bytes.data(), bytes.size(), kZstdLevel);
  // An error code exceeds every size. With this capacity, only an allocation can fail.
  if (size > frame.size()) throw std::bad_alloc();
  return {frame.data(), size};
}

bool decompressZstd(std::string_view input, span<char> output) {
  return getZstdApi().decompress(output.data(), output.size(), input.data(), input.size()) ==
         output.size();
}

}  // namespace tsgn
