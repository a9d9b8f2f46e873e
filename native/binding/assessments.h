#pragma once

#include "describe/activity_table.h"
#include "values.h"

namespace tsgn::binding {

inline FeatureSet readFeatureSet(Napi::Value value) {
  return readEnum<FeatureSet>(value, {"flow", "account"});
}

// Converts assessments to a Uint32Array with the fields that src/methods/flow/history-status.ts
// reads.
inline Napi::Value toAssessmentArray(Napi::Env env, span<const Assessment> assessments) {
  std::vector<u32> fields;
  for (const auto& [eventCount, ignoredCount, history, missingInput] : assessments) {
    fields.insert(fields.end(), {eventCount, ignoredCount, static_cast<u32>(history.completeness),
                                 static_cast<u32>(history.partialCause),
                                 static_cast<u32>(history.calibrationGroup),
                                 history.isLongEnough ? 1U : 0U, static_cast<u32>(missingInput)});
  }
  return copyToArray<u32>(env, fields);
}

}  // namespace tsgn::binding
