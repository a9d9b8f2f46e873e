// Builds a vocabulary by sorting and merging the terms of all documents.
//
// Requires each document to list a label at most once. Time: O(terms * log terms).
// Memory: O(terms).

#include "embed/vocabulary.h"

#include <tuple>

#include "runtime/parallel_sort.h"

namespace tsgn {

namespace {

// Sorts `terms`, and calls `visit(total, termCount)` for each distinct label. `total` is a Term
// with the sum of the label's counts.
template <class Visit>
void forEachLabelTotal(Task& task, Arena& arena, span<Term> terms, const Visit& visit) {
  parallelSort(task, arena, terms,
               [](const Term& a, const Term& b) { return a.label() < b.label(); });
  for (size_t first = 0, end = 0; first < terms.size(); first = end) {
    const u64 label = terms[first].label();
    u64 count = 0;
    for (; end < terms.size() && terms[end].label() == label; ++end) count += terms[end].count;
    visit(Term::create(label, static_cast<u32>(std::min<u64>(count, kNone))), end - first);
  }
}

}  // namespace

Vocabulary Vocabulary::fromDocuments(Task& task, span<const Document> documents,
                                     Thresholds thresholds) {
  std::vector<Term> allTerms;
  for (const Document& document : documents)
    allTerms.insert(allTerms.end(), document.begin(), document.end());
  Arena arena;
  std::vector<Term> candidates;
  forEachLabelTotal(task, arena, allTerms, [&](Term term, size_t graphCount) {
    candidates.push_back(graphCount < thresholds.minGraphCount
                             ? Term::create(toCoarseLabel(term.label()), term.count)
                             : term);
  });
  std::vector<Term> terms;
  forEachLabelTotal(task, arena, candidates, [&](Term term, size_t) {
    if (term.count >= std::max(thresholds.minCount, 1U)) terms.push_back(term);
  });
  const auto getSortKey = [](const Term& term) {
    return std::tuple(term.label() >> kRoundShift, ~term.count, term.label());
  };
  parallelSort(task, arena, span(terms),
               [&](const Term& a, const Term& b) { return getSortKey(a) < getSortKey(b); });
  return Vocabulary(std::move(terms));
}

Vocabulary::Vocabulary(std::vector<Term> terms)
    : terms_(std::move(terms)), tokens_(arena_, terms_.size()) {
  for (const Term& term : terms_) {
    const auto token = static_cast<u32>(counts_.size());
    require(term.count > 0 && tokens_.insert(term.label(), token) == token,
            "The terms of a vocabulary must have distinct labels and positive counts.");
    counts_.push_back(term.count);
  }
}

Vocabulary::Bag Vocabulary::createBag(const Document& document) const {
  Bag bag;
  for (const Term& term : document) {
    u32 token = tokens_.find(term.label());
    if (token == kNone) token = tokens_.find(toCoarseLabel(term.label()));
    if (token != kNone) bag.push_back({token, term.count});
  }
  std::ranges::sort(bag, {}, &Entry::token);
  Bag merged;
  for (const Entry entry : bag) {
    if (merged.empty() || merged.back().token != entry.token) merged.push_back({entry.token, 0});
    merged.back().count += entry.count;
  }
  return merged;
}

std::vector<Vocabulary::Bag> Vocabulary::createBags(Task& task,
                                                    span<const Document> documents) const {
  std::vector<Bag> bags(documents.size());
  parallelForBlocks(task, documents.size(), 64, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) bags[i] = createBag(documents[i]);
  });
  return bags;
}

}  // namespace tsgn
