#pragma once

#include <string_view>

#include "runtime/types.h"

namespace tsgn {

enum class StatusRule : u8 {
  ErrorFlag,  // empty or 0 is a success, and anything else a failure
  Outcome,    // 1, ok or Success is a success; 0, Error or reverted a failure; empty is unknown
  OutcomeOrEmpty,  // like Outcome, but empty is a success
};

enum class Status : u8 { Succeeded, Failed, Unknown, Invalid };

Status parseStatus(std::string_view text, StatusRule rule);

}  // namespace tsgn
