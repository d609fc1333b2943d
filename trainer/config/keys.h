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
  /// The JSON Schema of a value. A function, because the table is made for every key that is read.
  std::function<Value()> schema{};
  /// False where the other keys leave it no effect, or where it has the value that all runs had before it existed. It
  /// is then neither stored nor shown in the recipe.
  bool applies = true;
};

/// The keys read and write `config`, which must outlive them.
std::vector<Key> keys_of(Config& config);

/// Of a file that sets `keys`, in sections or with dots. It checks each key alone.
Value json_schema(const std::vector<Key>& keys, const std::string& title);

}  // namespace lockstep
