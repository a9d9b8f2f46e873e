#pragma once

#include "embed/skip_gram.h"
#include "embed/vocabulary.h"

namespace tsgn {

// Trains a vector for each token of `documents`. `window` is the maximum context distance.
TokenVectors fitDeepKernel(Task& task, span<const Document> documents,
                           Vocabulary::Thresholds thresholds, u32 window,
                           const SkipGramOptions& options);

// Returns the sum of each document's token vectors. Labels without a token contribute nothing.
VectorTable sumTokenVectors(Task& task, const TokenVectors& model, span<const Document> documents);

}  // namespace tsgn
