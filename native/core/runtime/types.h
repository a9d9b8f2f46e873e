#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace tsgn {

using std::size_t;
using std::span;
using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

// The sentinel for an absent index or id.
inline constexpr u32 kNone = std::numeric_limits<u32>::max();

// The half-open index range [begin, end).
struct Range {
  u32 begin;
  u32 end;
  [[nodiscard]] u32 size() const { return end - begin; }
};

}  // namespace tsgn
