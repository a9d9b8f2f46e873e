#pragma once

#include "embed/skip_gram.h"
#include "embed/vocabulary.h"

namespace tsgn {

// Returns the token vectors and the vectors of `documents`. With few tokens, both are coordinates
// in a subspace, with fewer than options.dimensions columns; see expandCoordinates.
std::pair<TokenVectors, VectorTable> fitGraph2Vec(Task& task, span<const Document> documents,
                                                  Vocabulary::Thresholds thresholds,
                                                  const SkipGramOptions& options);

// Maps subspace `coordinates` to vectors of `dimensions` elements, preserving dot products.
VectorTable expandCoordinates(Task& task, VectorTable coordinates, size_t dimensions);

// Fits a vector to each document while the token vectors are frozen. Each vector depends only on
// its own document. Throws INVALID_MODEL if the token vectors exceed options.dimensions.
VectorTable inferGraph2Vec(Task& task, const TokenVectors& model, span<const Document> documents,
                           const SkipGramOptions& options);

}  // namespace tsgn
