// How kernels read and write tensors. Most are written once over a policy: Vectors moves eight neighbours of a known
// type at a time, and Singles serves any type and alignment.
#pragma once

#include <initializer_list>
#include <optional>

#include "kernels/cuda/launch/simt.h"

namespace lockstep::gpu {

template <class T>
LOCKSTEP_DEVICE T& at(const View& view, int64_t row = 0, int64_t column = 0) {
  return global<T>(view.address)[row * view.row_stride + column];
}

/// A struct that a tensor of words holds.
template <class T>
LOCKSTEP_DEVICE T& held_in(const View& view) {
  return *global<T>(view.address);
}

/// One of the two 16-bit values in a word.
template <Type T>
LOCKSTEP_DEVICE float widened(uint32_t pair, int half = 0) {
  if constexpr (T == Type::bf16) return __uint_as_float(half == 0 ? pair << 16 : pair & 0xffff0000);
  float value = 0;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<uint16_t>(pair >> 16 * half)));
  return value;
}

/// Rounds as math/storage.h does, but for the payload of a NaN.
template <Type T>
LOCKSTEP_DEVICE uint32_t rounded_pair(float low, float high) {
  uint32_t pair = 0;
  if constexpr (T == Type::bf16) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

/// What `value` becomes when it is stored as `type`.
LOCKSTEP_DEVICE float rounded(Type type, float value) {
  if (type == Type::fp32) return value;
  return type == Type::bf16 ? widened<Type::bf16>(rounded_pair<Type::bf16>(value, 0))
                            : widened<Type::fp16>(rounded_pair<Type::fp16>(value, 0));
}

/// The element that lies `offset` elements after the view's first.
LOCKSTEP_DEVICE float element_as(Type type, const View& view, int64_t offset) {
  if (type == Type::fp32) return global<float>(view.address)[offset];
  const uint16_t bits = global<uint16_t>(view.address)[offset];
  return type == Type::bf16 ? widened<Type::bf16>(bits) : widened<Type::fp16>(bits);
}

LOCKSTEP_DEVICE float load(const View& view, int64_t row, int64_t column) {
  return element_as(view.type, view, row * view.row_stride + column * view.column_stride);
}

LOCKSTEP_DEVICE void store(const View& view, int64_t row, int64_t column, float value) {
  if (view.type == Type::fp32) {
    at<float>(view, row, column) = value;
  } else {
    at<uint16_t>(view, row, column) =
        view.type == Type::bf16 ? rounded_pair<Type::bf16>(value, 0) : rounded_pair<Type::fp16>(value, 0);
  }
}

struct Singles {
  static constexpr int kWidth = 1;
  /// The policy of the same width for operands that are always FP32.
  using Floats = Singles;
  struct Pack {
    float value;
    LOCKSTEP_DEVICE float operator[](int) const { return value; }
  };

  LOCKSTEP_DEVICE static Type type_of(const View& view) { return view.type; }
  LOCKSTEP_DEVICE static Pack load(const View& view, int64_t row, int64_t column) {
    return {element_as(view.type, view, row * view.row_stride + column)};
  }
  /// Stores `value(i)` at each column + i of the pack.
  template <class Value>
  LOCKSTEP_DEVICE static void store(const View& view, int64_t row, int64_t column, const Value& value) {
    gpu::store(view, row, column, value(0));
  }
};

template <Type T>
struct Vectors {
  static constexpr int kWidth = kVectorElements;
  static constexpr int kQuads = T == Type::fp32 ? 2 : 1;
  using Floats = Vectors<Type::fp32>;
  /// Widened only when it is read, so that several loads can be under way.
  struct Pack {
    uint32_t words[4 * kQuads];
    LOCKSTEP_DEVICE float operator[](int i) const {
      if constexpr (T == Type::fp32) {
        return __uint_as_float(words[i]);
      } else {
        return widened<T>(words[i / 2], i % 2);
      }
    }
  };

  LOCKSTEP_DEVICE static Type type_of(const View&) { return T; }
  LOCKSTEP_DEVICE static Pack load(const View& view, int64_t row, int64_t column) {
    Pack pack;
    LOCKSTEP_UNROLL
    for (int q = 0; q < kQuads; ++q) {
      const uint4 quad = quads(view, row, column)[q];
      pack.words[4 * q] = quad.x;
      pack.words[4 * q + 1] = quad.y;
      pack.words[4 * q + 2] = quad.z;
      pack.words[4 * q + 3] = quad.w;
    }
    return pack;
  }
  template <class Value>
  LOCKSTEP_DEVICE static void store(const View& view, int64_t row, int64_t column, const Value& value) {
    const auto word = [&](int w) {
      if constexpr (T == Type::fp32) {
        return __float_as_uint(value(w));
      } else {
        return rounded_pair<T>(value(2 * w), value(2 * w + 1));
      }
    };
    LOCKSTEP_UNROLL
    for (int q = 0; q < kQuads; ++q)
      quads(view, row, column)[q] = {word(4 * q), word(4 * q + 1), word(4 * q + 2), word(4 * q + 3)};
  }

 private:
  LOCKSTEP_DEVICE static uint4* quads(const View& view, int64_t row, int64_t column) {
    return global<uint4>(view.address + (row * view.row_stride + column) * size_of(T));
  }
};

template <class Packs>
using PackOf = typename Packs::Pack;

/// Zeros for an operand that is left out.
template <class Packs>
LOCKSTEP_DEVICE PackOf<Packs> load_if_given(const View& view, int64_t row, int64_t column) {
  return view ? Packs::load(view, row, column) : PackOf<Packs>{};
}

/// The type of Vectors that can serve all of `alike`, and as Floats all of `floats`. A pack must not cross a multiple
/// of `period` columns.
inline std::optional<Type> vector_type(std::initializer_list<View> alike, std::initializer_list<View> floats = {},
                                       int64_t period = kVectorElements) {
  const Type type = alike.begin()->type;
  bool fits = period % kVectorElements == 0;
  for (const View& view : alike) fits = fits && (!view || (view.type == type && view.is_aligned()));
  for (const View& view : floats) fits = fits && (!view || (view.type == Type::fp32 && view.is_aligned()));
  return fits ? std::optional(type) : std::nullopt;
}

/// Calls `use` with the Vectors of `type`, or with Singles if there is none.
template <class Use>
void with_packs(std::optional<Type> type, const Use& use) {
  if (!type) return use(Singles());
  if (type == Type::fp32) return use(Vectors<Type::fp32>());
  if (type == Type::bf16) return use(Vectors<Type::bf16>());
  use(Vectors<Type::fp16>());
}

}  // namespace lockstep::gpu
