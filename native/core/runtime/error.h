#pragma once

#include <stdexcept>
#include <string>

namespace tsgn {

// An exception with one of the stable error codes that docs/api.md lists.
class Error : public std::runtime_error {
 public:
  // `optionToLower` names the library option whose value caused the error. It may be null.
  Error(const char* code, const std::string& message, const char* optionToLower = nullptr)
      : std::runtime_error(message), code_(code), optionToLower_(optionToLower) {}
  [[nodiscard]] const char* code() const { return code_; }
  [[nodiscard]] const char* optionToLower() const { return optionToLower_; }

 private:
  const char* code_;
  const char* optionToLower_;
};

// Throws INTERNAL unless `condition` holds. For preconditions that the library itself guarantees.
inline void require(bool condition, const char* expectation) {
  if (!condition) throw Error("INTERNAL", expectation);
}

// Throws INVALID_ARGUMENT unless `condition` holds. For values that come from the user unchecked.
inline void checkArgument(bool condition, const char* expectation) {
  if (!condition) throw Error("INVALID_ARGUMENT", expectation);
}

}  // namespace tsgn
