#include "runtime/shared_library.h"

#ifdef _WIN32
#include <windows.h>

#include <system_error>
#else
#include <dlfcn.h>
#endif

#include "runtime/error.h"
#include "runtime/utf8_path.h"

namespace tsgn {
namespace {

#ifdef _WIN32
void* openLibrary(const std::filesystem::path& path) {
  return LoadLibraryExW(path.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
}
void* getSymbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
std::string getLoaderError() { return std::system_category().message(GetLastError()); }
#else
void* openLibrary(const std::filesystem::path& path) {
  return dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
}
void* getSymbol(void* library, const char* name) { return dlsym(library, name); }
std::string getLoaderError() {
  const char* message = dlerror();  // NOLINT(concurrency-mt-unsafe): its state is thread-local
  return message == nullptr ? "unknown error" : message;
}
#endif

}  // namespace

SharedLibrary::SharedLibrary(const std::filesystem::path& path)
    : path_(toUtf8(path)), handle_(openLibrary(path)) {
  if (handle_ == nullptr) {
    throw Error("UNAVAILABLE", "Cannot load " + path_ + ": " + getLoaderError() + ".");
  }
}

void* SharedLibrary::findSymbol(const std::string& name) const {
  void* const symbol = getSymbol(handle_, name.c_str());
  if (symbol != nullptr) return symbol;
  throw Error("UNAVAILABLE",
              "Cannot load symbol " + name + " from " + path_ + ": " + getLoaderError() + ".");
}

}  // namespace tsgn
