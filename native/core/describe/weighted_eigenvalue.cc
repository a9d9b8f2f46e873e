// Largest eigenvalue of the weighted adjacency matrix, by Lanczos iteration on a scaled and shifted
// matrix. Logarithmic weights are not separable into prefix sums, so each product visits every
// edge.
// Preconditions: the variant is not `teg`.
// Cost: O(edges) time per step, stopping at the first check after 200 steps; O(nodes + links)
// memory.

#include "describe/weighted_eigenvalue.h"

#include "describe/bidirectional_index.h"
#include "describe/lanczos.h"
#include "map/weights.h"
#include "runtime/dot.h"
#include "runtime/random.h"

namespace tsgn {
namespace {

// The symmetric weighted adjacency matrix. Weights are recomputed for each product, which is faster
// than reading them from memory.
class WeightedMatrix {
 public:
  WeightedMatrix(const Task& task, const BidirectionalIndex& index, Arena& arena)
      : task_(task),
        index_(index),
        weightCalculator_(index, Weight::Log10, arena),
        floatWeights_(arena.allocate<float>(index.nodeCount)),
        weights_(arena.allocate<double>(index.nodeCount)),
        memberInputs_(arena.allocate<double>(index.successors.members.size())),
        memberOutputs_(arena.allocate<double>(memberInputs_.size())) {}

  // Adds to `product` the product of `vector` and the matrix whose entries are `toEntry(weight)`.
  template <class ToEntry>
  void addProduct(span<const double> vector, span<double> product, const ToEntry& toEntry) const {
    const span<const u32> members = index_.successors.members;
    for (size_t i = 0; i < members.size(); ++i) memberInputs_[i] = vector[members[i]];
    std::ranges::fill(memberOutputs_, 0);
    runVectorized([&]() TSGN_INLINE {
      for (u32 node = 0; node < index_.nodeCount; ++node) {
        task_.checkCancelled();
        const auto addEdges = [&](Range range, double factor) TSGN_INLINE {
          if (range.size() == 0) return;
          const span<double> entries = computeWeights(node, range);
          for (double& entry : entries) entry = factor * toEntry(entry);
          product[node] += dot(entries, memberInputs_.subspan(range.begin, range.size()));
          const double nodeValue = vector[node];
          for (size_t i = 0; i < entries.size(); ++i)
            memberOutputs_[range.begin + i] += entries[i] * nodeValue;
        };
        for (const Range range : index_.successors.getRanges(node)) addEdges(range, 1);
        // A reciprocal edge was added from both endpoints, so each endpoint subtracts half.
        if (index_.hasReverse(node))
          addEdges({index_.reverse[node], index_.reverse[node] + 1}, -0.5);
        if (!index_.linksEqualTimes) continue;
        for (const Range range : index_.mutual.getRanges(node)) addEdges(range, -0.5);
      }
    });
    for (size_t i = 0; i < members.size(); ++i) product[members[i]] += memberOutputs_[i];
  }

 private:
  [[nodiscard]] TSGN_INLINE span<double> computeWeights(u32 node, Range range) const {
    if (index_.variant == Variant::Tn) {
      weightCalculator_.computeWeights(index_, node, range, weights_.data());
    } else {
      weightCalculator_.computeWeights(index_, node, range, floatWeights_.data());
      std::copy_n(floatWeights_.data(), range.size(), weights_.data());
    }
    return weights_.first(range.size());
  }

  const Task& task_;
  const BidirectionalIndex& index_;
  EdgeWeightCalculator weightCalculator_;
  span<float> floatWeights_;
  span<double> weights_;
  // The input vector and the product in member order, in which a node's edges are contiguous.
  span<double> memberInputs_;
  span<double> memberOutputs_;
};

double computeWeightedEigenvalue(const Task& task, const BidirectionalIndex& index, Arena& arena) {
  constexpr size_t kMaxStepCount = 200;
  if (index.nodeCount == 0) return 0;
  const WeightedMatrix matrix(task, index, arena);
  const span<double> start = arena.allocateFilled<double>(index.nodeCount, 1);
  const span<double> rowSums = arena.allocateFilled<double>(index.nodeCount);
  matrix.addProduct(start, rowSums, [](double weight) { return std::abs(weight); });
  const double radius = std::ranges::max(rowSums);
  if (radius < 1e-300) return 0;

  // Weights can be negative, so the start vector is random and the spectrum is mapped into [1, 3].
  Random random(0);
  for (double& entry : start) entry = random.nextDouble() + 0.01;
  const double norm = std::sqrt(dot(start, start));
  for (double& entry : start) entry /= norm;
  const auto addShiftedProduct = [&, scale = 1 / radius](span<const double> vector,
                                                         span<double> product) {
    matrix.addProduct(vector, product, [=](double weight) { return weight * scale; });
    for (size_t node = 0; node < vector.size(); ++node) product[node] += 2 * vector[node];
  };
  const auto shouldStop = [](size_t stepCount, double) { return stepCount >= kMaxStepCount; };
  return radius *
         (computeEigenvalueByLanczos(task, {addShiftedProduct, shouldStop}, start, arena) - 2);
}

}  // namespace

Buffer<double> computeWeightedEigenvalues(Task& task, const GraphSet& set, const Mapping& mapping) {
  Buffer<double> values(set.graphs.size());
  forEachGraphWithScratch(task, set, [&](size_t graph, Arena& arena) {
    const BidirectionalIndex index =
        buildBidirectionalIndex(task, set.graphs[graph], mapping, arena);
    values[graph] = computeWeightedEigenvalue(task, index, arena);
  });
  return values;
}

}  // namespace tsgn
