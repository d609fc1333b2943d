// XXH3 over bytes, for records and files. Tensors use the digest of math/digest.h instead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lockstep {

uint64_t hash_bytes(std::span<const std::byte> bytes, uint64_t seed = 0);

}  // namespace lockstep
