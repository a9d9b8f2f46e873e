#pragma once

// Loops over the columns of narrow rows, eight at a time. The order of every sum is fixed, so all
// instruction sets give the same bits.

#include <bit>
#include <cstring>
#include <type_traits>

#include "runtime/simd.h"
#include "runtime/types.h"

// Vectors are passed by value only between functions that are always inlined.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace tsgn {

inline constexpr size_t kLaneCount = 8;
using Floats = float __attribute__((vector_size(kLaneCount * sizeof(float))));

// Accesses the columns from `offset` of any row: eight if `Value` is `Floats`, or one if `float`.
template <class Value>
struct Columns {
  size_t offset;

  TSGN_INLINE Value load(const float* row) const {
    Value value;
    std::memcpy(&value, row + offset, sizeof value);
    return value;
  }
  TSGN_INLINE void store(float* row, const Value& value) const {
    std::memcpy(row + offset, &value, sizeof value);
  }
  TSGN_INLINE void add(float* row, const Value& value) const { store(row, load(row) + value); }
  TSGN_INLINE static Value getZero() { return Value{}; }
};

template <class Body>
TSGN_INLINE inline void forEachColumnGroup(size_t width, const Body& body) {
  const size_t vectorEnd = width - (width % kLaneCount);
#pragma GCC unroll 2
  for (size_t offset = 0; offset < vectorEnd; offset += kLaneCount) body(Columns<Floats>{offset});
  for (size_t offset = vectorEnd; offset < width; ++offset) body(Columns<float>{offset});
}

TSGN_INLINE inline float sumLanes(const Floats& values) {
  const auto half = __builtin_shufflevector(values, values, 0, 1, 2, 3) +
                    __builtin_shufflevector(values, values, 4, 5, 6, 7);
  const auto quarter = half + __builtin_shufflevector(half, half, 2, 3, 0, 1);
  return quarter[0] + quarter[1];
}

// Returns the sum of `term(columns)` over the column groups of a row.
template <class Term>
TSGN_INLINE inline float sumColumns(size_t width, const Term& term) {
  const size_t vectorEnd = width - (width % kLaneCount);
  float total = 0;
  if (vectorEnd > 0) {
    Floats sums = term(Columns<Floats>{0});
    for (size_t offset = kLaneCount; offset < vectorEnd; offset += kLaneCount) {
      sums += term(Columns<Floats>{offset});
    }
    total = sumLanes(sums);
  }
  for (size_t offset = vectorEnd; offset < width; ++offset) total += term(Columns<float>{offset});
  return total;
}

TSGN_INLINE inline float dotRows(size_t width, const float* a, const float* b) {
  return sumColumns(width,
                    [&](auto columns) TSGN_INLINE { return columns.load(a) * columns.load(b); });
}

// Runs `body(width)` with vector instructions, and with a constant for the default width.
template <class Body>
void runWithWidth(size_t width, const Body& body) {
  runVectorized([&]() TSGN_INLINE {
    if (width == 16) {
      body(std::integral_constant<size_t, 16>{});
    } else {
      body(width);
    }
  });
}

// Returns e^x for x <= 0, with a relative error below 3e-7, as 2^n times a polynomial of the
// remainder. x is clamped to at least -32, so that products of the result are not subnormal, which
// is slow. `Value` is `Floats` or `float`.
template <class Value>
TSGN_INLINE inline Value computeExp(const Value& argument) {
  using VectorBits = u32 __attribute__((vector_size(sizeof(Floats))));
  using Bits = std::conditional_t<std::is_same_v<Value, float>, u32, VectorBits>;
  // Adding 1.5 * 2^23 rounds to an integer, which is left in the low bits of the mantissa.
  constexpr float kRounder = 12582912.0F;
  const Value minArgument = Value{} - 32.0F;
  const Value x = argument < minArgument ? minArgument : argument;
  const Value rounded = (x * 1.44269504F) + kRounder;
  const Value n = rounded - kRounder;
  const Value r = (x - (n * 0.693359375F)) + (n * 2.12194440e-4F);
  Value polynomial = (r * (1.0F / 720)) + (1.0F / 120);
  polynomial = (polynomial * r) + (1.0F / 24);
  polynomial = (polynomial * r) + (1.0F / 6);
  polynomial = (polynomial * r) + 0.5F;
  polynomial = (((polynomial * r) + 1.0F) * r) + 1.0F;
  return polynomial * __builtin_bit_cast(Value, (__builtin_bit_cast(Bits, rounded) + 127) << 23);
}

}  // namespace tsgn
