#pragma once

#include "describe/wl_labels.h"
#include "embed/vector_table.h"
#include "runtime/id_map.h"

namespace tsgn {

// Maps Weisfeiler-Lehman labels to token indices, ordered by round and then by descending count.
class Vocabulary {
 public:
  struct Entry {
    u32 token;
    u32 count;
  };
  using Bag = std::vector<Entry>;

  // A label that occurs in fewer than `minGraphCount` graphs is replaced by its coarse label.
  // Labels with fewer than `minCount` occurrences are then dropped.
  struct Thresholds {
    u32 minGraphCount;
    u32 minCount;
  };
  static Vocabulary fromDocuments(Task& task, span<const Document> documents,
                                  Thresholds thresholds);

  // Restores a vocabulary from the result of `terms()`.
  explicit Vocabulary(std::vector<Term> terms);

  [[nodiscard]] span<const Term> terms() const { return terms_; }
  [[nodiscard]] span<const double> counts() const { return counts_; }

  // Returns the tokens of `document` with their counts, in ascending token order. An unknown label
  // is replaced by its coarse label, or dropped if that is unknown too.
  [[nodiscard]] Bag createBag(const Document& document) const;
  [[nodiscard]] std::vector<Bag> createBags(Task& task, span<const Document> documents) const;

 private:
  std::vector<Term> terms_;
  std::vector<double> counts_;
  Arena arena_;
  IdMap<u64> tokens_;
};

// The trained model of graph2vec or DeepKernel: one vector per token.
struct TokenVectors {
  Vocabulary vocabulary;
  VectorTable vectors;
};

}  // namespace tsgn
