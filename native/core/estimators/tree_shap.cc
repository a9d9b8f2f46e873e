// TreeSHAP by quadrature. A Shapley value is the integral over t in [0, 1] of a partial derivative
// of the tree's expected output when each feature is known with probability t. In that expectation,
// a node passes the fraction k + a * e of its weight to its first child:
//   k  `coverFraction`, the first child's fraction of the node's training rows.
//   e  `deviation`: 1 - k if the row goes to the first child, -k if it goes to the second, and 0
//      if the row fails an ancestor's split on the same feature.
//   z  `pathFraction`, the product of the cover fractions at those ancestors' splits.
//   a  t / p, where p = z + (1 - z) * t.
//   b  z / p^2.
// The node contributes e * b * (its weight) * (the difference of its children's expectations) to
// its feature. The integrand is a polynomial in t of degree below 8, so four Gauss-Legendre points
// are exact. One branch-free pass down the trees computes the weights, and one pass back up
// computes the expectations and contributions.
//
// Requires valid trees with covers and a depth of at most 8. Time per row: O(nodes + features * log
// thresholds). Memory: O(nodes), plus the result.

#include "estimators/tree_shap.h"

#include <bit>
#include <cstring>
#include <memory>

#include "runtime/simd.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr size_t kQuadraturePointCount = kMaxShapDepth / 2;
constexpr std::array<double, kQuadraturePointCount> kQuadraturePoints{
    0.06943184420297371, 0.33000947820757187, 0.6699905217924281, 0.9305681557970262};
constexpr std::array<float, kQuadraturePointCount> kQuadratureWeights{
    0.17392742256872692F, 0.32607257743127305F, 0.32607257743127305F, 0.17392742256872692F};
// A block has enough nodes to hide the dependency of a node on its parent, and few enough to stay
// in the cache.
constexpr size_t kMinBlockNodeCount = 64;
constexpr size_t kMaxBlockNodeCount = kMinBlockNodeCount + (size_t{1} << kMaxShapDepth);

// A vector holds the four quadrature points of one row.
struct OneRowLayout {
  static constexpr size_t kRowCount = 1, kStepCount = 1;
  using Ranks = std::int32_t;
  using Deviations = float;
  using Vector = float __attribute__((vector_size(16), aligned(16)));
  TSGN_INLINE static Vector selectStep(const std::array<float, kQuadraturePointCount>& values,
                                       size_t /*step*/) {
    return std::bit_cast<Vector>(values);
  }
};

// A vector holds one quadrature point of eight rows. Each lane performs the same operations as
// OneRowLayout, so the results are bit-identical.
struct EightRowLayout {
  static constexpr size_t kRowCount = 8, kStepCount = kQuadraturePointCount;
  using Ranks = std::int32_t __attribute__((vector_size(32), aligned(32)));
  using Vector = float __attribute__((vector_size(32), aligned(32)));
  using Deviations = Vector;
  TSGN_INLINE static float selectStep(const std::array<float, kQuadraturePointCount>& values,
                                      size_t step) {
    return values[step];
  }
};

struct SixteenRowLayout : EightRowLayout {
  static constexpr size_t kRowCount = 16;
  using Ranks = std::int32_t __attribute__((vector_size(64), aligned(64)));
  using Vector = float __attribute__((vector_size(64), aligned(64)));
  using Deviations = Vector;
};

template <class Layout>
struct ShapLanes : Layout {
  struct PointVectors {
    typename Layout::Vector steps[Layout::kStepCount];
  };
  struct Rank {
    typename Layout::Ranks lanes;
  };
  std::vector<Rank> ranks;                  // one per feature
  std::vector<PointVectors> contributions;  // one per feature
  typename Layout::Deviations deviations[kMaxBlockNodeCount];
  // Indexed by slot, from 1: the node's weight in the downward pass, and then its expected output.
  PointVectors slots[kMaxBlockNodeCount + 1];
};

// Returns, for each of `values`, the number of elements of `sorted` below it. The binary searches
// are interleaved and branch-free.
template <size_t kCount>
std::array<std::int32_t, kCount> computeThresholdRanks(span<const double> sorted,
                                                       const std::array<double, kCount>& values) {
  std::array<std::int32_t, kCount> ranks{};
  for (size_t remaining = sorted.size(); remaining > 0; remaining /= 2) {
    const auto half = static_cast<std::int32_t>((remaining + 1) / 2);
    for (size_t i = 0; i < kCount; ++i)
      ranks[i] += half & -static_cast<std::int32_t>(sorted[ranks[i] + half - 1] < values[i]);
  }
  return ranks;
}

double computeCoverFraction(const Trees& trees, u32 node, bool isLeft) {
  const u32 left = trees.left[node];
  return trees.cover[isLeft ? left : left + 1] /
         (static_cast<double>(trees.cover[left]) + trees.cover[left + 1]);
}

}  // namespace

struct TreeShap::PendingNode {
  u32 node;
  u32 depth;
  u32 parent;  // index in the pending list; kNone for a root
  bool isLeft;
  // The cover fraction and the rank interval that the ancestors' splits on this feature admit.
  double pathFraction = 1;
  std::int32_t lowerBound = -1, splitRank = 0,
               upperBound = std::numeric_limits<std::int32_t>::max() / 2;
  std::array<u32, 2> children{kNone, kNone};  // indices in the pending list; kNone for a leaf
  std::uint16_t slot = 0;

  [[nodiscard]] bool isLeafParent() const { return children[0] == kNone && children[1] == kNone; }
};

TreeShap::TreeShap(const Trees& trees, size_t featureCount)
    : thresholds_(trees.listThresholds(featureCount)) {
  if (trees.cover.empty()) {
    throw Error(
        "INVALID_MODEL",
        "Model array \"cover\" must have one element per node for attribution, received none.");
  }
  std::vector<PendingNode> nodes;
  for (const u32 root : trees.roots) {
    if (trees.left[root] != 0) appendTree(trees, root, nodes);
    if (nodes.size() < kMinBlockNodeCount && root != trees.roots.back()) continue;
    addBlock(trees, nodes);
    nodes.clear();
  }
}

void TreeShap::appendTree(const Trees& trees, u32 root, std::vector<PendingNode>& nodes) const {
  nodes.push_back({root, 1, kNone, false});
  for (auto index = static_cast<u32>(nodes.size() - 1); index < nodes.size(); ++index) {
    PendingNode current = nodes[index];
    if (current.depth > kMaxShapDepth) {
      throw Error("INVALID_MODEL",
                  "The model's trees must have a depth of at most 8 for attribution, received a "
                  "split at depth " +
                      std::to_string(current.depth) + ".");
    }
    const u32 feature = trees.feature[current.node];
    for (const PendingNode* child = &current; child->parent != kNone;
         child = &nodes[child->parent]) {
      const PendingNode& ancestor = nodes[child->parent];
      if (trees.feature[ancestor.node] != feature) continue;
      current.pathFraction =
          ancestor.pathFraction * computeCoverFraction(trees, ancestor.node, child->isLeft);
      current.lowerBound = child->isLeft ? ancestor.lowerBound : ancestor.splitRank;
      current.upperBound = child->isLeft ? ancestor.splitRank : ancestor.upperBound;
      break;
    }
    current.splitRank =
        std::clamp(computeThresholdRanks<1>(thresholds_[feature], {trees.value[current.node]})[0],
                   current.lowerBound, current.upperBound);
    for (const u32 childIndex : {0U, 1U}) {
      const u32 child = trees.left[current.node] + childIndex;
      if (trees.left[child] == 0) continue;
      current.children[childIndex] = nodes.size();
      nodes.push_back({child, current.depth + 1, index, childIndex == 0});
    }
    nodes[index] = current;
  }
}

void TreeShap::addBlock(const Trees& trees, std::vector<PendingNode>& nodes) {
  std::vector<PendingNode*> order;
  order.reserve(nodes.size());
  for (PendingNode& node : nodes) order.push_back(&node);
  std::ranges::sort(order, {}, [](const PendingNode* node) {
    return std::pair(node->isLeafParent() ? kMaxShapDepth + 1 : node->depth, node);
  });
  for (size_t index = 0; index < order.size(); ++index) order[index]->slot = index + 1;

  const auto begin = static_cast<u32>(nodes_.size());
  TreeBlock block{begin, begin, static_cast<u32>(begin + nodes.size()), {}};
  for (const PendingNode* current : order) {
    if (current->parent == kNone) block.rootSlots.push_back(current->slot);
    block.leafParentsBegin += current->isLeafParent() ? 0 : 1;
    const u32 first = current->children[0] == kNone ? 1 : 0;
    const auto getChildSlot = [&](u32 childIndex) -> std::uint16_t {
      return current->children[childIndex] == kNone ? 0 : nodes[current->children[childIndex]].slot;
    };
    const auto getLeafOutput = [&](u32 childIndex) {
      return current->children[childIndex] == kNone
                 ? trees.value[trees.left[current->node] + childIndex]
                 : 0;
    };
    // Most nodes are the first on their path to split on their feature, and use coefficients_[0].
    if (coefficients_.empty() || current->pathFraction < 1) {
      Coefficients& coefficients = coefficients_.emplace_back();
      for (size_t q = 0; q < kQuadraturePointCount; ++q) {
        const double p =
            current->pathFraction + ((1 - current->pathFraction) * kQuadraturePoints[q]);
        coefficients.a[q] = static_cast<float>(kQuadraturePoints[q] / p);
        coefficients.b[q] = static_cast<float>(current->pathFraction / (p * p));
      }
    }
    const double coverFraction = computeCoverFraction(trees, current->node, first == 0);
    nodes_.push_back({static_cast<float>(coverFraction),
                      static_cast<float>(getLeafOutput(1 - first)),
                      static_cast<float>(getLeafOutput(first) - getLeafOutput(1 - first)),
                      getChildSlot(first), getChildSlot(1 - first),
                      current->pathFraction < 1 ? static_cast<u32>(coefficients_.size() - 1) : 0});
    features_.push_back(static_cast<std::int32_t>(trees.feature[current->node]));
    lowerBounds_.push_back(current->lowerBound);
    splitRanks_.push_back(current->splitRank);
    upperBounds_.push_back(current->upperBound);
    leftDeviations_.push_back(
        std::bit_cast<std::int32_t>(static_cast<float>(1 - first - coverFraction)));
    rightDeviations_.push_back(
        std::bit_cast<std::int32_t>(static_cast<float>(first - coverFraction)));
  }
  blocks_.push_back(std::move(block));
}

template <class Lanes>
TSGN_INLINE inline void TreeShap::accumulateBlock(const TreeBlock& block, Lanes& lanes) const {
  using Vector = typename Lanes::Vector;
  const size_t nodeCount = block.end - block.begin;
  const size_t leafParentsBegin = block.leafParentsBegin - block.begin;
  const InternalNode* const nodes = nodes_.data() + block.begin;
  const std::int32_t* const features = features_.data() + block.begin;
  const Coefficients* const coefficientTable = coefficients_.data();
  const auto* const ranks = lanes.ranks.data();
  auto* const contributions = lanes.contributions.data();
  auto& slots = lanes.slots;

  // Select the deviations with bit masks, which vectorizes for every register width.
  const std::int32_t* const lowerBounds = lowerBounds_.data() + block.begin;
  const std::int32_t* const splitRanks = splitRanks_.data() + block.begin;
  const std::int32_t* const upperBounds = upperBounds_.data() + block.begin;
  const std::int32_t* const leftDeviations = leftDeviations_.data() + block.begin;
  const std::int32_t* const rightDeviations = rightDeviations_.data() + block.begin;
  for (size_t i = 0; i < nodeCount; ++i) {
    const auto rank = ranks[features[i]].lanes;
    const auto rightMask = (splitRanks[i] - rank) >> 31;
    const auto bits = ((((lowerBounds[i] - rank) >> 31) ^ rightMask) & leftDeviations[i]) |
                      ((((upperBounds[i] - rank) >> 31) ^ rightMask) & rightDeviations[i]);
    lanes.deviations[i] = __builtin_bit_cast(typename Lanes::Deviations, bits);
  }

  for (const size_t root : block.rootSlots) {
    for (size_t q = 0; q < Lanes::kStepCount; ++q) {
      slots[root].steps[q] = Lanes::selectStep(kQuadratureWeights, q) - Vector{};
    }
  }
  for (size_t i = 0; i < leafParentsBegin; ++i) {
    const InternalNode node = nodes[i];
    const auto deviation = lanes.deviations[i];
    for (size_t q = 0; q < Lanes::kStepCount; ++q) {
      const Vector weight = slots[i + 1].steps[q];
      const auto a = Lanes::selectStep(coefficientTable[node.coefficientIndex].a, q);
      const Vector firstWeight = weight * (node.coverFraction + (a * deviation));
      slots[node.firstSlot].steps[q] = firstWeight;
      slots[node.secondSlot].steps[q] = weight - firstWeight;
    }
  }

  slots[0] = {};
  const auto accumulateNode = [&](size_t i, auto isLeafParent) TSGN_INLINE {
    const InternalNode node = nodes[i];
    const Coefficients& coefficients = coefficientTable[node.coefficientIndex];
    const auto deviation = lanes.deviations[i];
    auto& contribution = contributions[features[i]];
    for (size_t q = 0; q < Lanes::kStepCount; ++q) {
      const Vector secondMean = isLeafParent ? node.secondOutput - Vector{}
                                             : slots[node.secondSlot].steps[q] + node.secondOutput;
      const Vector difference = isLeafParent ? node.outputDifference - Vector{}
                                             : slots[node.firstSlot].steps[q] - secondMean;
      const Vector effect = difference * deviation;
      Vector& slot = slots[i + 1].steps[q];
      contribution.steps[q] += slot * Lanes::selectStep(coefficients.b, q) * effect;
      slot = secondMean + (difference * node.coverFraction) +
             (effect * Lanes::selectStep(coefficients.a, q));
    }
  };
  for (size_t i = leafParentsBegin; i < nodeCount; ++i) accumulateNode(i, std::true_type{});
  for (size_t i = leafParentsBegin; i-- > 0;) accumulateNode(i, std::false_type{});
}

template <class Lanes>
void TreeShap::attributeRows(const Matrix& rows, size_t begin, size_t end,
                             span<double> values) const {
  const size_t width = rows.width();
  const auto lanes = std::make_unique_for_overwrite<Lanes>();
  lanes->ranks.resize(width);
  for (size_t first = begin; first < end; first += Lanes::kRowCount) {
    for (size_t feature = 0; feature < width; ++feature) {
      std::array<double, Lanes::kRowCount> featureValues{};
      for (size_t row = 0; row < Lanes::kRowCount; ++row)
        featureValues[row] = rows.row(std::min(first + row, end - 1))[feature];
      const auto ranks = computeThresholdRanks(thresholds_[feature], featureValues);
      std::memcpy(&lanes->ranks[feature], ranks.data(), sizeof ranks);
    }
    lanes->contributions.assign(width, {});
    runVectorized([&] {
      for (const TreeBlock& block : blocks_) accumulateBlock(block, *lanes);
    });
    for (size_t feature = 0; feature < width; ++feature) {
      std::array<std::array<float, Lanes::kRowCount>, kQuadraturePointCount> contributions{};
      std::memcpy(contributions.data(), &lanes->contributions[feature], sizeof contributions);
      for (size_t row = 0; row < std::min(Lanes::kRowCount, end - first); ++row) {
        double sum = 0;
        for (const auto& pointContributions : contributions) sum += pointContributions[row];
        values[((first + row) * width) + feature] = sum;
      }
    }
  }
}

Buffer<double> TreeShap::computeContributions(Task& task, const Matrix& rows) const {
  checkMatrixWidth(rows.width(), thresholds_.size());
  Buffer<double> values(rows.values().size());
  task.addTotalWork(rows.rowCount());
  parallelForBlocks(task, rows.rowCount(), 64, [&](size_t begin, size_t end) {
    // EightRowLayout takes as long as two single rows, so only a remainder of 1 uses OneRowLayout.
    const size_t sixteenRowEnd = end - ((end - begin) % SixteenRowLayout::kRowCount);
    const size_t eightRowEnd = (end - begin) % EightRowLayout::kRowCount == 1 ? end - 1 : end;
    if (begin < sixteenRowEnd)
      attributeRows<ShapLanes<SixteenRowLayout>>(rows, begin, sixteenRowEnd, values.view());
    if (sixteenRowEnd < eightRowEnd)
      attributeRows<ShapLanes<EightRowLayout>>(rows, sixteenRowEnd, eightRowEnd, values.view());
    if (eightRowEnd < end)
      attributeRows<ShapLanes<OneRowLayout>>(rows, eightRowEnd, end, values.view());
    task.addCompletedWork(end - begin);
  });
  return values;
}

}  // namespace tsgn
