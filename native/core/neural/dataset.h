#pragma once

#include <array>
#include <memory>

#include "neural/batch.h"

namespace tsgn {

// The lengths that determine the shapes of a batch. Each subclass of Dataset defines the elements;
// the first is always the graph count.
using Extents = std::array<size_t, 6>;

// An immutable, thread-safe list of graphs from which batches are collated. docs/neural.md and
// docs/tegdetector.md describe the arrays.
class Dataset {
 public:
  virtual ~Dataset() = default;

  [[nodiscard]] virtual size_t countGraphs() const = 0;
  // Returns the number of rows that `graph` adds to a network's largest tensors.
  [[nodiscard]] virtual size_t countRows(u32 graph) const = 0;
  [[nodiscard]] virtual Extents measureExtents(span<const u32> graphs) const = 0;

  // Fills `batch` with `graphs`. If `capacity` is not null, it must exceed each of their extents,
  // and alone determines the shapes. The remainder is padding graphs, whose values are finite and
  // do not affect the other graphs.
  virtual void collate(span<const u32> graphs, const Extents* capacity, Batch& batch) const = 0;

  // The graphs' memory.
  std::vector<std::shared_ptr<PackedStorage>> storages;
};

}  // namespace tsgn
