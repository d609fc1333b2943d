// What the C++ tests share.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep {

class TemporaryFolder : public ScratchFolder {
 public:
  Path operator/(const std::string& name) const { return path() / name; }
  Path write(const std::string& name, std::string_view content) const {
    std::ofstream(path() / name, std::ios::binary) << content;
    return path() / name;
  }
};

inline std::string read_all(const Path& path) { return read_input(path, 1 << 30); }

/// Whether `action` fails with `exit` and a message that holds `text`.
template <class Action>
testing::AssertionResult fails_with(Exit exit, const std::string& text, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.exit() == exit && std::string(error.what()).find(text) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "exit " << static_cast<int>(error.exit()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "no error";
}

/// A recipe that the reference back end steps through in milliseconds. No size is a multiple of a vector's.
inline Config tiny_config(const std::vector<std::string>& overrides = {}) {
  const TemporaryFolder folder;
  Config config = read_config(folder.write("tiny.yaml", R"(
seed: 3
model: {layers: 2, heads: 2, width: 20, hidden: 36, context: 11, vocab: 67}
data: {train: builtin:sums}
train: {steps: 4, microbatches: 3, microbatch_size: 2}
optimizer: {lr: 1e-2, warmup_steps: 2})"),
                              overrides);
  complete(config);
  return config;
}

}  // namespace lockstep
