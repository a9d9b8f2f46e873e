#pragma once

#include <array>

#include "embed/vector_table.h"

namespace tsgn {

// A queue of SGD steps of logistic regression. Each update pairs one input row with up to
// kMaxTargetCount (output row, label) targets. Queueing allows rows to be prefetched.
class SgdUpdateQueue {
 public:
  // Exceeds the length of any Huffman code for a total count below 1e12.
  static constexpr u32 kMaxTargetCount = 96;

  enum class OutputMode : u8 { Trainable, Frozen };

  SgdUpdateQueue(const VectorTable& inputs, const VectorTable& outputs, OutputMode mode,
                 float learningRate)
      : inputs_(inputs), outputs_(outputs), mode_(mode), learningRate_(learningRate) {}

  static u32 encodeTarget(u32 outputRow, bool label) { return (outputRow << 1) | (label ? 1 : 0); }

  // Adds a result of encodeTarget to the current update.
  void addTarget(u32 target) { targets_[targetCount_++] = target; }

  // Completes the update that consists of `inputRow` and the targets added since the last call.
  void finishUpdate(u32 inputRow) {
    updates_[updateCount_++] = {inputRow, targetCount_};
    if (updateCount_ == updates_.size() || targetCount_ + kMaxTargetCount > targets_.size())
      flush();
  }

  // Applies the queued updates in order.
  void flush();

  void setLearningRate(float learningRate) {
    flush();
    learningRate_ = learningRate;
  }

 private:
  struct Update {
    u32 input;
    u32 targetEnd;  // the end of its range in `targets_`
  };

  template <size_t kUnroll, OutputMode kMode>
  void applyUpdates() const;

  const VectorTable& inputs_;
  const VectorTable& outputs_;
  OutputMode mode_;
  float learningRate_;
  u32 updateCount_ = 0;
  u32 targetCount_ = 0;
  std::array<Update, 256> updates_;  // NOLINT(*-member-init): filled before use
  std::array<u32, 2048> targets_;
};

}  // namespace tsgn
