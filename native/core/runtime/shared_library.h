#pragma once

#include <filesystem>
#include <string>

namespace tsgn {

// A library that is loaded at run time and stays mapped for the life of the process. Failures
// throw UNAVAILABLE with the loader's message.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::filesystem::path& path);

  template <class Function>
  void bindSymbol(Function*& function, const std::string& name) const {
    function = reinterpret_cast<Function*>(findSymbol(name));
  }

 private:
  [[nodiscard]] void* findSymbol(const std::string& name) const;

  std::string path_;
  void* handle_;
};

}  // namespace tsgn
