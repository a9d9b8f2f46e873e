#include "estimators/trees.h"

namespace tsgn {

void Trees::append(const Trees& other) {
  const auto offset = static_cast<u32>(left.size());
  for (const u32 root : other.roots) roots.push_back(root + offset);
  for (const u32 child : other.left) left.push_back(child == 0 ? 0 : child + offset);
  feature.insert(feature.end(), other.feature.begin(), other.feature.end());
  value.insert(value.end(), other.value.begin(), other.value.end());
  cover.insert(cover.end(), other.cover.begin(), other.cover.end());
}

std::vector<std::vector<double>> Trees::listThresholds(size_t featureCount) const {
  std::vector<std::vector<double>> thresholds(featureCount);
  for (size_t node = 0; node < left.size(); ++node) {
    if (left[node] != 0) thresholds[feature[node]].push_back(value[node]);
  }
  for (std::vector<double>& values : thresholds) {
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
  }
  return thresholds;
}

void Trees::validate(size_t featureCount) const {
  const auto throwInvalid = [](const std::string& reason) {
    throw Error("INVALID_MODEL", "The model's trees are invalid: " + reason + ".");
  };
  const size_t nodeCount = left.size();
  if (roots.empty()) throwInvalid("roots is empty");
  if (feature.size() != nodeCount || value.size() != nodeCount ||
      (!cover.empty() && cover.size() != nodeCount)) {
    throwInvalid("feature, value and cover must have " + std::to_string(nodeCount) +
                 " elements, received " + std::to_string(feature.size()) + ", " +
                 std::to_string(value.size()) + " and " + std::to_string(cover.size()));
  }
  std::vector<bool> isReferenced(nodeCount);
  const auto addReference = [&](size_t node) {
    if (node >= nodeCount) {
      throwInvalid("a node index must be below " + std::to_string(nodeCount) + ", received " +
                   std::to_string(node));
    }
    if (isReferenced[node]) throwInvalid("node " + std::to_string(node) + " is referenced twice");
    isReferenced[node] = true;
  };
  for (const u32 root : roots) addReference(root);
  for (size_t node = 0; node < nodeCount; ++node) {
    const auto throwInvalidElement = [&](const char* array, const std::string& expected,
                                         double received) {
      throwInvalid(array + ("[" + std::to_string(node) + "] must be ") + expected + ", received " +
                   formatElement(received));
    };
    if (!std::isfinite(value[node])) throwInvalidElement("value", "finite", value[node]);
    if (!cover.empty() && cover[node] == 0) throwInvalidElement("cover", "positive", 0);
    if (feature[node] >= featureCount) {
      throwInvalidElement("feature", "below " + std::to_string(featureCount), feature[node]);
    }
    if (left[node] == 0) continue;
    if (left[node] <= node) throwInvalidElement("left", "0 or a later node", left[node]);
    addReference(left[node]);
    addReference(size_t{left[node]} + 1);
  }
}

}  // namespace tsgn
