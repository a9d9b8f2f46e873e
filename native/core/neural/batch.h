#pragma once

#include <algorithm>
#include <functional>

#include "neural/device_runs.h"
#include "runtime/error.h"

namespace tsgn {

// The input arrays of one run of a program, in one block of memory. Equal array lengths give equal
// offsets, so a CUDA graph can read every batch of one capacity. The block may be in device memory,
// so its arrays are written only through the methods of this class.
class Batch {
 public:
  // Returns a block of at least `length` 32-bit elements.
  using Allocate = std::function<ArrayView(size_t length)>;

  // With `deviceRuns`, the block is in device memory, and the writes are added to those runs.
  Batch(span<const TensorSpec> inputs, Allocate allocate, DeviceRuns* deviceRuns = nullptr)
      : inputs_(inputs), allocate_(std::move(allocate)), deviceRuns_(deviceRuns) {}

  Fields fields;
  ArrayView block;
  // Two weights per graph, including padding graphs. In host memory, and empty unless the program
  // reads them.
  span<float> classWeights;

  [[nodiscard]] bool isRequired(std::string_view field) const {
    return std::ranges::any_of(inputs_,
                               [&](const TensorSpec& input) { return input.field == field; });
  }

  // Allocates `block`. Calls `declareArrays`, which must call `declare` for each array, twice: to
  // measure the block, and to partition it.
  void allocate(size_t graphCount, const std::function<void()>& declareArrays) {
    const auto layOutArrays = [&] {
      length_ = 0;
      declareArrays();
      classWeights = declareIfRequired<float>("classWeights", 2 * graphCount);
    };
    layOutArrays();
    // Indices are signed 32-bit integers.
    if (length_ >= (size_t{1} << 31)) {
      throw Error("LIMIT_EXCEEDED", "A batch must have fewer than 2^31 elements, received " +
                                        std::to_string(length_) + ".");
    }
    block = allocate_(length_).slice(0, length_);
    layOutArrays();
    classWeights = mapToHost(classWeights);
  }

  // Reserves `count` uninitialized elements as `field`. Returns an empty span in the measuring
  // pass.
  template <class T>
  span<T> declare(const std::string& field, size_t count) {
    // CUDA kernels load 16 bytes at a time, and cuBLAS is fastest on multiples of 256.
    constexpr size_t kAlignment = 64;
    const size_t offset = length_;
    length_ += ((count * sizeof(T) / sizeof(u32)) + kAlignment - 1) / kAlignment * kAlignment;
    if (block.data == nullptr) return {};
    const span<T> array(static_cast<T*>(block.slice(offset, 0).data), count);
    fields[field] = array;
    return array;
  }

  // Calls `declare` if the program reads `field`, and otherwise returns an empty span.
  template <class T>
  span<T> declareIfRequired(const std::string& field, size_t count) {
    return isRequired(field) ? declare<T>(field, count) : span<T>{};
  }

  // Returns a host array to fill in place of `array`.
  template <class T>
  span<T> mapToHost(span<T> array) const {
    if (deviceRuns_ == nullptr) return array;
    return {static_cast<T*>(deviceRuns_->addArray(array).data), array.size()};
  }

  // Sets element i of `target` to `source[i * stride] + addend`, in 32-bit elements, but keeps
  // kNone. `chunk` contains `source`, or is null.
  void copy(ArrayView target, const void* source, const PackedChunk* chunk, size_t addend = 0,
            u32 stride = 1) const {
    write(target,
          {.source = static_cast<const u32*>(source),
           .addend = static_cast<u32>(addend),
           .stride = stride},
          chunk);
  }

  // Sets each 32-bit element of `target` to `bits`.
  void fill(ArrayView target, size_t bits) const {
    write(target, {.addend = static_cast<u32>(bits), .stride = 0}, nullptr);
  }

  // Fills `target` with the `count` values `first`, `first + stride` and so on, each repeated about
  // equally often, or with as many as fit. Padding is spread over its targets, because a GPU
  // serializes the atomic additions to one row.
  void spread(span<u32> target, size_t first, size_t count, u32 stride = 1) const {
    if (target.empty()) return;
    const size_t repeatCount = std::max<size_t>(1, target.size() / count);
    const size_t length = std::min(target.size(), count * repeatCount);
    write(target.first(length),
          {.addend = static_cast<u32>(first),
           .stride = stride,
           .repeatCount = static_cast<u32>(repeatCount)},
          nullptr);
    fill(target.subspan(length), first + ((count - 1) * stride));
  }

 private:
  void write(ArrayView target, cuda::CopyRun run, const PackedChunk* chunk) const {
    if (target.length == 0) return;
    run.target = static_cast<u32*>(target.data);
    run.end = static_cast<u32>(target.length);
    if (deviceRuns_ == nullptr) return executeRun(run);
    deviceRuns_->add(run, chunk);
  }

  span<const TensorSpec> inputs_;
  Allocate allocate_;
  DeviceRuns* deviceRuns_;
  size_t length_ = 0;
};

// Returns a part of an array of a batch, or an empty span if the program does not read the array.
template <class T>
span<T> getPart(span<T> array, size_t start, size_t count = std::dynamic_extent) {
  return array.empty() ? array : array.subspan(start, count);
}

}  // namespace tsgn
