#pragma once

// A lane processes four consecutive columns at a time, with 16-byte accesses if the width allows.

namespace tsgn::cuda {

struct alignas(16) Quad {
  float values[4];
};

// Applies `compute` to the corresponding elements of `quads`.
template <class Compute, class... Quads>
Quad mapQuads(const Compute& compute, const Quads&... quads) {
  return {{compute(quads.values[0]...), compute(quads.values[1]...), compute(quads.values[2]...),
           compute(quads.values[3]...)}};
}

inline Quad operator+(const Quad& left, const Quad& right) {
  return mapQuads([](float a, float b) { return a + b; }, left, right);
}
inline Quad operator*(const Quad& left, const Quad& right) {
  return mapQuads([](float a, float b) { return a * b; }, left, right);
}
inline Quad operator-(const Quad& left, float right) {
  return mapQuads([=](float a) { return a - right; }, left);
}
inline Quad operator*(const Quad& left, float right) {
  return mapQuads([=](float a) { return a * right; }, left);
}

// The columns from `first`, up to four, of matrices that are aligned to 16 bytes.
struct Columns {
  u32 first;
  u32 width;

  [[nodiscard]] bool isAligned() const { return width % 4 == 0; }
  [[nodiscard]] size_t getOffset(size_t row) const { return (row * width) + first; }

  // Calls `body(index)` for each element of a quad that is within the width.
  template <class Body>
  void forEach(const Body& body) const {
#pragma unroll
    for (u32 index = 0; index < 4; ++index) {
      if (first + index < width) body(index);
    }
  }

  [[nodiscard]] Quad load(const float* matrix, size_t row) const {
    const float* source = matrix + getOffset(row);
    if (isAligned()) return *reinterpret_cast<const Quad*>(source);
    Quad quad{};
    forEach([&](u32 index) { quad.values[index] = source[index]; });
    return quad;
  }

  void store(float* matrix, size_t row, const Quad& quad) const {
    float* target = matrix + getOffset(row);
    if (isAligned()) {
      *reinterpret_cast<Quad*>(target) = quad;
    } else {
      forEach([&](u32 index) { target[index] = quad.values[index]; });
    }
  }

  void add(float* matrix, size_t row, const Quad& quad) const {
    float* target = matrix + getOffset(row);
    if (isAligned()) {
      addFourAtomically(target, quad.values);
    } else {
      forEach([&](u32 index) { addAtomically(target + index, quad.values[index]); });
    }
  }
};

// Calls `body(columns)` for each of this lane's quads.
template <class Body>
void forEachQuad(u32 width, const Body& body) {
#pragma unroll 1
  for (u32 first = 4 * getLane(); first < width; first += 4 * countLanes()) {
    body(Columns{first, width});
  }
}

// Returns the combination of `initial` and of `getQuad(columns)` over all columns, to each lane.
template <class Combine, class GetQuad>
float reduceColumns(u32 width, float initial, const Combine& combine, const GetQuad& getQuad) {
  forEachQuad(width, [&](Columns columns) {
    const Quad quad = getQuad(columns);
    columns.forEach([&](u32 index) { initial = combine(initial, quad.values[index]); });
  });
  return reduceLanes(initial, combine);
}

template <class GetQuad>
float sumColumns(u32 width, const GetQuad& getQuad) {
  return reduceColumns(width, 0, [](float a, float b) { return a + b; }, getQuad);
}

inline float dotRows(u32 width, const float* a, size_t rowOfA, const float* b, size_t rowOfB) {
  return sumColumns(
      width, [&](Columns columns) { return columns.load(a, rowOfA) * columns.load(b, rowOfB); });
}

}  // namespace tsgn::cuda
