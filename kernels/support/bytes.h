// Packing values into bytes, for the ledger and for messages between ranks. A type lists its fields once, in
//   auto fields() { return std::tie(first, second); }
// and that list serves both directions.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "kernels/support/error.h"

namespace lockstep {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

using Bytes = std::vector<std::byte>;
__extension__ using Int128 = __int128;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Int128>;
template <class T>
concept ScalarArray = Scalar<typename T::value_type> && requires(const T& items) {
  items.data();
};

/// A last field, which a record from before its time ends without.
template <class T>
struct Trailing : std::optional<T> {
  static constexpr bool kMayBeCut = true;
  using std::optional<T>::operator=;
};

class Packer {
 public:
  template <class... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }
  Bytes take() { return std::move(bytes_); }

 private:
  /// Inlined, it makes g++ 14 see overflows that cannot happen.
  [[gnu::noinline]] void append(const void* value, size_t size) {
    constexpr size_t kLeastRoom = 128;
    if (bytes_.capacity() == 0) bytes_.reserve(kLeastRoom);
    const auto* first = static_cast<const std::byte*>(value);
    bytes_.insert(bytes_.end(), first, first + size);
  }

  template <class T>
  void put(const T& value) {
    if constexpr (Scalar<T>) {
      append(&value, sizeof value);
    } else if constexpr (requires { value.has_value(); }) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::apply(*this, value);
    } else if constexpr (requires { value.begin(); }) {
      put(narrow<uint32_t>(value.size()));
      if constexpr (ScalarArray<T>) {
        append(value.data(), value.size() * sizeof(value[0]));
      } else {
        for (const auto& item : value) put(item);
      }
    } else {
      put(const_cast<T&>(value).fields());  // Packing only reads.
    }
  }

  Bytes bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(std::span<const std::byte> bytes) : rest_(bytes) {}
  template <class... T>
  void operator()(T&... values) {
    (get(values), ...);
  }

 private:
  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  void expect(size_t bytes) const {
    if (bytes > rest_.size()) fail(Exit::damaged, "a record ends before its last field");
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = next<uint8_t>() != 0;
    } else if constexpr (Scalar<T>) {
      expect(sizeof value);
      std::memcpy(&value, rest_.data(), sizeof value);
      rest_ = rest_.subspan(sizeof value);
    } else if constexpr (requires { value.has_value(); }) {
      constexpr bool kMayBeCut = requires { T::kMayBeCut; };
      if (!(kMayBeCut && rest_.empty()) && next<bool>()) get(value.emplace());
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::apply(*this, value);
    } else if constexpr (requires { value.begin(); }) {
      const auto count = next<uint32_t>();
      expect(count);
      if constexpr (requires { typename T::mapped_type; }) {
        for (uint32_t i = 0; i < count; ++i) get(value[next<typename T::key_type>()]);
      } else if constexpr (ScalarArray<T>) {
        value.resize(count);
        const auto bytes = std::as_writable_bytes(std::span(value));
        expect(bytes.size());
        std::ranges::copy(rest_.first(bytes.size()), bytes.begin());
        rest_ = rest_.subspan(bytes.size());
      } else {
        value.resize(count);
        for (auto& item : value) get(item);
      }
    } else {
      std::apply(*this, value.fields());
    }
  }

  std::span<const std::byte> rest_;
};

template <class... T>
Bytes pack(const T&... values) {
  Packer packer;
  packer(values...);
  return packer.take();
}

template <class T>
T unpack(std::span<const std::byte> bytes) {
  T value{};
  Unpacker unpacker(bytes);
  unpacker(value);
  return value;
}

}  // namespace lockstep
