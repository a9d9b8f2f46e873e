#include "read/status_text.h"

#include "read/amount_text.h"
#include "read/cell.h"

namespace tsgn {

Status parseStatus(std::string_view text, StatusRule rule) {
  if (text.empty()) return rule == StatusRule::Outcome ? Status::Unknown : Status::Succeeded;
  double number = -1;
  if (isDigit(text[0])) number = text.size() == 1 ? text[0] - '0' : parseNumber(text);
  const bool isFalse = number == 0 || isOneOf(text, {"f", "false", "n", "no"});
  if (rule == StatusRule::ErrorFlag) return isFalse ? Status::Succeeded : Status::Failed;
  // Etherscan writes Error(1) for a successful transaction in which an inner call reverted.
  if (number == 1 || isOneOf(text, {"t", "true", "y", "yes", "ok", "done", "error(1)"}) ||
      startsWithAny(text, {"succe", "confirmed", "complete", "executed", "finalized"})) {
    return Status::Succeeded;
  }
  const bool hasFailed =
      isFalse || startsWithAny(text, {"error", "fail", "revert", "pending", "dropped", "cancel",
                                      "reject", "out of gas"});
  return hasFailed ? Status::Failed : Status::Invalid;
}

}  // namespace tsgn
