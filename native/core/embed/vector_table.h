#pragma once

#include <cstdint>

#include "runtime/buffer.h"
#include "runtime/constants.h"
#include "runtime/error.h"

namespace tsgn {

// A zero-initialized float matrix. Each row is aligned and zero-padded to 64-byte cache lines.
class VectorTable {
 public:
  static constexpr size_t kLaneCount = 16;

  VectorTable(size_t rowCount, size_t dimensions)
      : rowCount_(rowCount),
        dimensions_(dimensions),
        stride_(computeStride(dimensions)),
        memory_((rowCount * stride_) + kLaneCount) {
    std::ranges::fill(memory_.view(), 0.0F);
    const auto address = reinterpret_cast<std::uintptr_t>(memory_.data());
    alignedData_ =
        memory_.data() + ((kLaneCount - (address / sizeof(float) % kLaneCount)) % kLaneCount);
  }

  // Copies the row-major `values`, which have no padding.
  static VectorTable fromValues(span<const float> values, size_t dimensions) {
    VectorTable table(values.size() / std::max<size_t>(dimensions, 1), dimensions);
    require(values.size() % dimensions == 0,
            "The element count of a vector table must be a multiple of its dimensions.");
    for (size_t i = 0; i < table.rowCount(); ++i) {
      std::ranges::copy(values.subspan(i * dimensions, dimensions), table.row(i).begin());
    }
    return table;
  }

  // Returns the distance between consecutive rows, in floats.
  static size_t computeStride(size_t dimensions) {
    require(dimensions > 0 && dimensions <= kMaxDimensions,
            "The dimensions of a vector table must be from 1 to 4,096.");
    const size_t padded = (dimensions + kLaneCount - 1) / kLaneCount * kLaneCount;
    // A stride that is a multiple of 2 KiB would map all rows to the same cache sets.
    return padded % 512 == 0 ? padded + kLaneCount : padded;
  }

  [[nodiscard]] size_t rowCount() const { return rowCount_; }
  [[nodiscard]] size_t dimensions() const { return dimensions_; }
  [[nodiscard]] size_t bytes() const { return memory_.bytes(); }
  [[nodiscard]] span<float> row(size_t index) const {
    return {alignedData_ + (index * stride_), dimensions_};
  }

  // Returns a row-major copy without padding.
  [[nodiscard]] Buffer<float> toBuffer() const {
    Buffer<float> values(rowCount_ * dimensions_);
    for (size_t i = 0; i < rowCount_; ++i)
      std::ranges::copy(row(i), values.data() + (i * dimensions_));
    return values;
  }

 private:
  size_t rowCount_;
  size_t dimensions_;
  size_t stride_;
  Buffer<float> memory_;
  float* alignedData_;
};

}  // namespace tsgn
