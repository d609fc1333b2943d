// The table of config keys, which reading, storing and comparing all go through.
#pragma once

#include <functional>

#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep {

enum class Scope {
  /// Decides the bits.
  recipe,
  /// Names files, whose content decides the bits.
  content,
  /// May change from launch to launch.
  launch,
};

struct Key {
  std::string name;
  Scope scope;
  /// What a value must be, to finish "KEY must be ...".
  std::string expected;
  /// Takes text or a list of text, and returns whether it was valid. Relative paths start at `base`.
  std::function<bool(const Value& value, const Path& base)> set;
  std::function<Value()> get;
};

/// The keys read and write `config`, which must outlive them.
std::vector<Key> keys_of(Config& config);

}  // namespace lockstep
