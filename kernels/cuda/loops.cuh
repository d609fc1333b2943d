// What the kernels share: the lane primitives under the portable math, loads and stores, and two loops. One gives each
// element a thread, and the other each row a warp, whose 32 lanes are the 32 partials of a sum along a row.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/cuda/queue.h"
#include "kernels/cuda/simt.h"
#include "kernels/math/philox.h"
#include "kernels/math/storage.h"

namespace lockstep::gpu {

constexpr int kWarp = 32;
static_assert(kWarp == kPartials);

LOCKSTEP_DEVICE inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
LOCKSTEP_DEVICE inline float sqrt(float x) { return sqrtf(x); }
LOCKSTEP_DEVICE inline float abs(float x) { return fabsf(x); }
LOCKSTEP_DEVICE inline bool is_nan(float x) { return x != x; }
LOCKSTEP_DEVICE inline float select(bool mask, float yes, float no) { return mask ? yes : no; }
LOCKSTEP_DEVICE inline float power_of_two(float shifted) {
  return std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127) << 23);
}

#define LOCKSTEP_LANEWISE LOCKSTEP_DEVICE inline
#include "kernels/math/lanewise-inl.h"

LOCKSTEP_DEVICE inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

template <class T>
LOCKSTEP_DEVICE inline T& at(const View& view, int64_t row = 0, int64_t column = 0) {
  return reinterpret_cast<T*>(view.address)[row * view.row_stride + column * view.column_stride];
}

/// A struct that a tensor of words holds.
template <class T>
LOCKSTEP_DEVICE inline T& held_in(const View& view) {
  return *reinterpret_cast<T*>(view.address);
}

LOCKSTEP_DEVICE inline float load_as(Type type, const View& view, int64_t row, int64_t column) {
  if (type == Type::fp32) return at<float>(view, row, column);
  const uint16_t bits = at<uint16_t>(view, row, column);
  return type == Type::bf16 ? from_bf16(bits) : from_fp16(bits);
}

LOCKSTEP_DEVICE inline float load(const View& view, int64_t row, int64_t column) {
  return load_as(view.type, view, row, column);
}

LOCKSTEP_DEVICE inline void store(const View& view, int64_t row, int64_t column, float value) {
  if (view.type == Type::fp32) {
    at<float>(view, row, column) = value;
  } else {
    at<uint16_t>(view, row, column) = view.type == Type::bf16 ? to_bf16(value) : to_fp16(value);
  }
}

/// Segment `index` of a view, as a view of one row.
LOCKSTEP_DEVICE inline View segment(const View& view, int64_t index, int64_t width) {
  if (!view || view.columns == width) return view.moved(index * view.row_stride);
  const int64_t per_row = view.columns / width;
  return view.moved(index / per_row * view.row_stride + index % per_row * width);
}

LOCKSTEP_DEVICE inline float dropout_factor(const DropoutSite& dropout, const View& scalars, int64_t row,
                                            int64_t column) {
  if (dropout.rate == 0) return 1;
  return DropoutMask(held_in<MicrobatchScalars>(scalars).dropout_key, dropout.site, dropout.rate).factor(row, column);
}

LOCKSTEP_DEVICE inline int lane_index() { return thread_index() % kWarp; }

template <class T>
LOCKSTEP_DEVICE inline T shuffle(T value, int mask) {
  uint32_t words[sizeof(T) / sizeof(uint32_t)];
  memcpy(words, &value, sizeof value);
  LOCKSTEP_UNROLL
  for (uint32_t& word : words) word = shuffle_word(word, mask);
  memcpy(&value, words, sizeof value);
  return value;
}

/// Adds the lanes by halving. Addition commutes, so every lane ends with the bits of lane 0.
template <class T>
LOCKSTEP_DEVICE inline T add_lanes(T partial) {
  LOCKSTEP_UNROLL
  for (int half = kWarp / 2; half >= 1; half /= 2) partial += shuffle(partial, half);
  return partial;
}

LOCKSTEP_DEVICE inline float largest_of_lanes(float largest) {
  LOCKSTEP_UNROLL
  for (int half = kWarp / 2; half >= 1; half /= 2) largest = maximum(largest, shuffle(largest, half));
  return largest + 0.F;
}

template <class T, class Term>
LOCKSTEP_DEVICE inline T block_sum(int64_t first, int64_t end, const Term& term) {
  T partial = 0;
  for (int64_t i = first + lane_index(); i < end; i += kWarp) partial += term(i);
  return add_lanes(partial);
}

/// The sum along a row of at most kBlock blocks, by one warp.
template <class T, class Term>
LOCKSTEP_DEVICE inline T row_sum(int64_t count, const Term& term) {
  if (count <= kBlock) return block_sum<T>(0, count, term);
  T partial = 0;
  for (int64_t first = 0; first < count; first += kBlock) {
    const T sum = block_sum<T>(first, least(first + kBlock, count), term);
    if (first / kBlock % kWarp == lane_index()) partial += sum;
  }
  return add_lanes(partial);
}

template <class Kernel>
void launch(const Kernel& kernel, int64_t blocks, const Queue& queue) {
  if (!queue.dry && blocks > 0) launch_kernel(kernel, blocks, queue.stream);
}

template <class Body>
struct ElementLoop {
  static constexpr int kThreads = 256;
  static constexpr int kEach = 4;
  struct Shared {};

  int64_t size;
  int64_t columns;
  Body body;

  LOCKSTEP_DEVICE void operator()(Shared&) const {
    for (int turn = 0; turn < kEach; ++turn) {
      const int64_t index = (block_index() * kEach + turn) * kThreads + thread_index();
      if (index >= size) return;
      // A 64-bit division costs several times a 32-bit one.
      const int64_t row =
          size >> 32 == 0 ? static_cast<uint32_t>(index) / static_cast<uint32_t>(columns) : index / columns;
      body(row, index - row * columns);
    }
  }
};

/// Calls `body(row, column)` for each element.
template <class Body>
void for_elements(int64_t rows, int64_t columns, const Queue& queue, const Body& body) {
  using Loop = ElementLoop<Body>;
  launch(Loop{rows * columns, columns, body}, divide_up(rows * columns, Loop::kThreads * Loop::kEach), queue);
}

template <class Body>
struct RowLoop {
  static constexpr int kThreads = 128;
  struct Shared {};

  int64_t rows;
  Body body;

  LOCKSTEP_DEVICE void operator()(Shared&) const {
    const int64_t row = block_index() * (kThreads / kWarp) + thread_index() / kWarp;
    if (row < rows) body(row);
  }
};

/// Has all lanes of a warp call `body(row)`, for each row.
template <class Body>
void for_rows(int64_t rows, const Queue& queue, const Body& body) {
  launch(RowLoop<Body>{rows, body}, divide_up(rows, RowLoop<Body>::kThreads / kWarp), queue);
}

}  // namespace lockstep::gpu
