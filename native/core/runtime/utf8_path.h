#pragma once

// Conversions between paths and UTF-8. The plain std::string conversions of std::filesystem use the
// ANSI code page on Windows.

#include <filesystem>
#include <string>

namespace tsgn {

inline std::filesystem::path toPath(const std::string& utf8) {
  return std::u8string(utf8.begin(), utf8.end());
}

inline std::string toUtf8(const std::filesystem::path& path) {
  const std::u8string utf8 = path.u8string();
  return {utf8.begin(), utf8.end()};
}

}  // namespace tsgn
