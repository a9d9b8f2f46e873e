// Row-wise kernels and their gradients. A result may alias the first input.

#include "quads.cuh"

namespace tsgn::cuda {

inline Quad addBias(const Activation& activation, Columns columns, size_t row) {
  return columns.load(activation.x, row) + columns.load(activation.bias, 0);
}

TSGN_KERNEL(Activate) {
  constexpr float kVarianceEpsilon = 1e-5F;
  const Activation& activation = arguments.activation;
  const u32 width = arguments.grid.width;
  const auto rectify = [&](Columns columns) {
    return mapQuads([&](float sum) { return activation.hasRelu && sum < 0 ? 0 : sum; },
                    addBias(activation, columns, item));
  };
  float mean = 0;
  float scale = 1;
  if (activation.scales != nullptr) {
    const float inverseWidth = 1.0F / static_cast<float>(width);
    mean = inverseWidth * sumColumns(width, rectify);
    const float variance = inverseWidth * sumColumns(width, [&](Columns columns) {
                             const Quad deviation = rectify(columns) - mean;
                             return deviation * deviation;
                           });
    scale = 1 / sqrtf(variance + kVarianceEpsilon);
    if (getLane() == 0) activation.scales[item] = scale;
  }
  forEachQuad(width, [&](Columns columns) {
    columns.store(arguments.result, item, (rectify(columns) - mean) * scale);
  });
}

TSGN_KERNEL(DifferentiateActivation) {
  const Activation& activation = arguments.activation;
  const u32 width = arguments.grid.width;
  const bool hasNorm = activation.scales != nullptr;
  const auto loadGradient = [&](Columns columns) { return columns.load(arguments.gradient, item); };
  const float inverseWidth = 1.0F / static_cast<float>(width);
  const float mean = hasNorm ? inverseWidth * sumColumns(width, loadGradient) : 0;
  const float projection =
      hasNorm ? inverseWidth * dotRows(width, arguments.gradient, item, arguments.y, item) : 0;
  const float scale = hasNorm ? activation.scales[item] : 1;
  forEachQuad(width, [&](Columns columns) {
    const Quad normalized = columns.load(arguments.y, item);
    const auto differentiate = [&](float gradient, float y, float sum) {
      return activation.hasRelu && !(sum > 0) ? 0 : (gradient - mean - (y * projection)) * scale;
    };
    const Quad sums = hasNorm ? addBias(activation, columns, item) : normalized;
    columns.store(arguments.result, item,
                  mapQuads(differentiate, loadGradient(columns), normalized, sums));
  });
}

TSGN_KERNEL(Softmax) {
  const u32 width = arguments.grid.width;
  const auto load = [&](Columns columns) { return columns.load(arguments.x, item); };
  const float max = reduceColumns(
      width, arguments.x[item * width], [](float a, float b) { return fmaxf(a, b); }, load);
  const auto exponentiate = [&](Columns columns) {
    return mapQuads([=](float value) { return expf(value - max); }, load(columns));
  };
  const float scale = 1 / sumColumns(width, exponentiate);
  forEachQuad(width, [&](Columns columns) {
    columns.store(arguments.result, item, exponentiate(columns) * scale);
  });
}

TSGN_KERNEL(DifferentiateSoftmax) {
  const float mean = dotRows(arguments.grid.width, arguments.gradient, item, arguments.y, item);
  forEachQuad(arguments.grid.width, [&](Columns columns) {
    const Quad centered = columns.load(arguments.gradient, item) - mean;
    columns.store(arguments.result, item, centered * columns.load(arguments.y, item));
  });
}

}  // namespace tsgn::cuda
