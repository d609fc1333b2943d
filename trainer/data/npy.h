// NumPy's .npy files of tokens.
#pragma once

#include "trainer/data/shard.h"

namespace lockstep {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// An array of any shape is its elements in order. Refuses one that is not of integers, or is cut short.
Shard npy_shard(const File& file);

}  // namespace lockstep
