#include "read/position_reader.h"

#include "read/amount_text.h"
#include "read/cell.h"

namespace tsgn {

// A trace position is a path of call indices, written as "0_2", "0,2", "[0, 2]" or "call_0_2".
void PositionReader::readTrace(std::string_view text) {
  // pandas writes a path of one index as "2.0" if its column has a missing value.
  if (text.ends_with(".0") && text.find('.') == text.size() - 2) text.remove_suffix(2);
  for (size_t i = 0; i < text.size(); ++i) {
    if (!isDigit(text[i])) continue;
    if (callDigest_ != 0 && context_->revertedCalls.contains(callDigest_))
      isUnderRevertedCall_ = true;
    if (!position_.empty()) position_ += ',';
    u64 callIndex = 0;
    for (; i < text.size() && isDigit(text[i]); ++i) {
      callIndex = (callIndex * 10) + (text[i] - '0');
      position_ += text[i];
    }
    if (callDigest_ != 0) callDigest_ = combineDigests(callDigest_, callIndex);
  }
}

PositionKind PositionReader::readPosition(RowView& view, bool isToken) {
  const auto readIndex = [&](std::string_view text) {
    const double index = parseNumber(text);
    const bool isValid = index >= 0 && index < 1e15;
    if (isValid) position_ = std::to_string(static_cast<u64>(index));
    return isValid;
  };
  std::string_view trace = view.getText(Role::Trace);
  std::string_view log = view.getText(Role::Log);
  // Alchemy's ids end in ":external", ":internal:0_2" or ":log:7".
  if (const size_t colon = log.find(':'); colon != std::string_view::npos) {
    trace = log.substr(colon + 1);
    log = trace.starts_with("log:") ? trace.substr(4) : std::string_view();
    if (!log.empty()) trace = {};
  }
  readTrace(trace);
  if (!position_.empty() && !isToken) return PositionKind::Trace;
  if ((isToken || !format_->hasRole(Role::Trace)) && readIndex(log)) return PositionKind::Log;
  if (!position_.empty()) return PositionKind::Trace;
  const bool hasOrdinal = !format_->hasRole(Role::Trace) && readIndex(view.getText(Role::Ordinal));
  return hasOrdinal ? PositionKind::Ordinal : PositionKind::None;
}

TransferKind PositionReader::chooseCoinKind(KindKeyword kind, PositionKind positionKind) const {
  if (kind == KindKeyword::Internal || positionKind == PositionKind::Trace)
    return TransferKind::Internal;
  if (format_->defaultKind == TransferKind::Internal) return TransferKind::Internal;
  // The root of a call tree is the transaction itself.
  if (kind == KindKeyword::Transaction || format_->hasRole(Role::Trace))
    return TransferKind::Transaction;
  const bool mayBeNested =
      positionKind != PositionKind::None || (format_->isKindAssumed && kind != KindKeyword::None);
  return mayBeNested ? TransferKind::Unknown : format_->defaultKind;
}

void PositionReader::read(RowView& view, KindKeyword kind, u64 transactionDigest,
                          TransferDetails& details) {
  callDigest_ = transactionDigest;
  isUnderRevertedCall_ = false;
  position_.clear();
  const bool isToken = !details.token.empty();
  const bool hasPositions = format_->hasRole(Role::Trace) || format_->hasRole(Role::Log) ||
                            format_->hasRole(Role::Ordinal);
  const PositionKind positionKind = hasPositions ? readPosition(view, isToken) : PositionKind::None;
  details.kind = isToken ? TransferKind::Token : chooseCoinKind(kind, positionKind);
  const bool isTopLevel = details.kind == TransferKind::Transaction;
  details.positionKind = isTopLevel ? PositionKind::None : positionKind;
  details.position = isTopLevel ? std::string_view() : position_;
  if (!isTopLevel && positionKind != PositionKind::Trace) callDigest_ = 0;
}

bool PositionReader::recordRevertedCall() {
  return callDigest_ != 0 && format_->hasRole(Role::Trace) &&
         context_->revertedCalls.insert(callDigest_).second;
}

}  // namespace tsgn
