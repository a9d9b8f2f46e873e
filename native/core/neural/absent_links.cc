// Top-k search over the elements of left × rightᵀ without forming the matrix. Rows are visited by
// descending norm, and a product is skipped when its Cauchy-Schwarz bound cannot enter the top k.
//
// Requires at least one graph, and equal slice counts. Time per slice: O(members^2 * width) in the
// worst case. Memory: O(members * width + links + k per graph).

#include "neural/absent_links.h"

#include <cmath>

#include "runtime/grouping.h"
#include "runtime/simd.h"

namespace tsgn {
namespace {

class TopLinks {
 public:
  TopLinks(u32 count, Ranking ranking)
      : maxCount_(count), minScore_(ranking == Ranking::Positive ? 0 : -1) {}

  // The exclusive lower bound for the score of a new link.
  [[nodiscard]] float minScore() const { return minScore_; }

  void add(float score, AbsentLink link) {
    entries_.push_back({score, link});
    if (entries_.size() >= size_t{2} * maxCount_) trim();
  }

  std::vector<AbsentLink> toSortedLinks() {
    trim();
    std::vector<AbsentLink> links(entries_.size());
    std::ranges::transform(entries_, links.begin(), &Entry::link);
    return links;
  }

 private:
  struct Entry {
    float score;
    AbsentLink link;
  };

  void trim() {
    std::ranges::stable_sort(entries_, std::greater{}, &Entry::score);
    if (entries_.size() < maxCount_) return;
    entries_.resize(maxCount_);
    minScore_ = entries_.back().score;
  }

  u32 maxCount_;
  float minScore_;
  std::vector<Entry> entries_;
};

struct RowNorm {
  float norm;
  u32 row;
};

span<const RowNorm> sortRowsByNorm(span<const float> rows, size_t width, Arena& arena) {
  const span<RowNorm> norms = arena.allocate<RowNorm>(rows.size() / width);
  for (u32 row = 0; row < norms.size(); ++row) {
    double squaredNorm = 0;
    for (const double value : rows.subspan(row * width, width)) squaredNorm += value * value;
    norms[row] = {std::isnan(squaredNorm) ? 0 : static_cast<float>(std::sqrt(squaredNorm)), row};
  }
  std::ranges::stable_sort(norms, std::greater{}, &RowNorm::norm);
  return norms;
}

// Adds the absent links of one slice to `topLinks`. `factors` has only that slice's rows.
void searchSlice(const SlicedGraph& graph, u32 slice, GradientFactors factors, Ranking ranking,
                 TopLinks& topLinks, Arena& arena) {
  const span<const u32> members = graph.getMembers(slice);
  const size_t memberCount = members.size();
  const size_t width = factors.left.size() / memberCount;
  const span<const RowNorm> targets = sortRowsByNorm(factors.right, width, arena);
  const span<float> columns = arena.allocate<float>(memberCount * width);
  for (size_t index = 0; index < memberCount; ++index) {
    for (size_t k = 0; k < width; ++k) {
      columns[(k * memberCount) + index] = factors.right[(targets[index].row * width) + k];
    }
  }
  const Groups<> linked = groupByKey(arena, memberCount, [&](const auto& emit) {
    for (const SliceLink link : graph.getLinks(slice)) emit(link.source, link.target);
  });
  const span<u32> linkSources = arena.allocateFilled<u32>(memberCount, kNone);
  const span<float> products = arena.allocate<float>(memberCount);

  for (const RowNorm source : sortRowsByNorm(factors.left, width, arena)) {
    const auto canExceedMinScore = [&](RowNorm target) {
      return source.norm * target.norm > topLinks.minScore();
    };
    const span<float> scores =
        products.first(std::ranges::partition_point(targets, canExceedMinScore) - targets.begin());
    if (scores.empty()) return;
    std::ranges::fill(scores, 0.0F);
    runVectorized([&]() TSGN_INLINE {
      for (size_t k = 0; k < width; ++k) {
        const float factor = factors.left[(source.row * width) + k];
        for (size_t i = 0; i < scores.size(); ++i) {
          scores[i] += factor * columns[(k * memberCount) + i];
        }
      }
    });
    for (const u32 targetRow : linked.getValues(source.row)) linkSources[targetRow] = source.row;
    for (size_t i = 0; i < scores.size(); ++i) {
      const float score = ranking == Ranking::Absolute ? std::abs(scores[i]) : scores[i];
      if (!(score > topLinks.minScore()) || linkSources[targets[i].row] == source.row) continue;
      const u32 from = graph.addresses[members[source.row]];
      const u32 to = graph.addresses[members[targets[i].row]];
      if (from != kNone && to != kNone) topLinks.add(score, {slice, from, to});
    }
  }
}

}  // namespace

std::vector<std::vector<AbsentLink>> rankAbsentLinks(span<const SlicedGraph> graphs,
                                                     GradientFactors factors, u32 count,
                                                     Ranking ranking) {
  require(!graphs.empty(), "graphs must not be empty.");
  const u32 sliceCount = graphs[0].sliceCount();
  const auto [left, right] = factors;
  size_t rowCount = 0;
  for (const SlicedGraph& graph : graphs) rowCount += graph.members.size();
  const size_t width = left.size() / std::max<size_t>(rowCount, 1);
  require(count > 0 && width > 0 && left.size() == rowCount * width && right.size() == left.size(),
          "count must be positive, and both factors must have one row per slice member.");
  std::vector<TopLinks> topLinks(graphs.size(), {count, ranking});
  Arena arena;
  size_t first = 0;
  for (u32 slice = 0; slice < sliceCount; ++slice) {
    for (size_t index = 0; index < graphs.size(); ++index) {
      const size_t length = graphs[index].getMembers(slice).size() * width;
      arena.reset();
      searchSlice(graphs[index], slice, {left.subspan(first, length), right.subspan(first, length)},
                  ranking, topLinks[index], arena);
      first += length;
    }
  }
  std::vector<std::vector<AbsentLink>> links(graphs.size());
  std::ranges::transform(topLinks, links.begin(), &TopLinks::toSortedLinks);
  return links;
}

}  // namespace tsgn
