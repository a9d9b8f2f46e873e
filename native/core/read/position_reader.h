#pragma once

#include "read/kind_text.h"
#include "read/read_context.h"

namespace tsgn {

// Reads a row's position within its transaction, and whether an ancestor call was reverted.
class PositionReader {
 public:
  PositionReader(ReadContext& context, const TableFormat& format)
      : context_(&context), format_(&format) {}

  // Sets the kind and position of `details`, whose token must be set. The position is valid until
  // the next call. `transactionDigest` identifies the row's transaction, or is 0 if it is unknown.
  void read(RowView& view, KindKeyword kind, u64 transactionDigest, TransferDetails& details);

  [[nodiscard]] bool isUnderRevertedCall() const { return isUnderRevertedCall_; }
  // Records that the row's call failed. Returns true if that is new, in which case rows that were
  // read earlier may be its descendants.
  bool recordRevertedCall();

 private:
  void readTrace(std::string_view text);
  PositionKind readPosition(RowView& view, bool isToken);
  [[nodiscard]] TransferKind chooseCoinKind(KindKeyword kind, PositionKind positionKind) const;

  ReadContext* context_;
  const TableFormat* format_;
  u64 callDigest_ = 0;  // a digest of the transaction and the trace position; 0 if unknown
  bool isUnderRevertedCall_ = false;
  std::string position_;
};

}  // namespace tsgn
