// Ops that ride along with a microbatch's own and only look: samples of the gradients, checksums of products, and a
// digest of what each op put out. A step runs those that it wants, and none of them can change a bit.
#pragma once

#include "kernels/ops/op_list.h"
#include "trainer/config/config.h"

namespace lockstep {

/// The FP64 row moments that one product is checked with. Those of operands that it lacks are left out.
struct ProductCheck {
  std::string address;
  Math math = Math::portable;
  /// The terms of each output, and the outputs in a row.
  int64_t depth = 0;
  int64_t columns = 0;
  /// Of `b`; of `a`, weighted by the sums of `b`; and of the FP32 results.
  Tensor b{}, a{}, sums{};
  /// Of `start`, `bias` and `residual`.
  std::vector<Tensor> addends{};
  /// For a 16-bit output: the digests of the results as they were stored, and as a second rounding gives them.
  Tensor digests{};
};

/// Ops to run just before and just after one of the microbatch's.
struct Instrument {
  enum class Kind : uint8_t { sample, product_check, op_digest };
  Kind kind = Kind::sample;
  /// Which of `Instruments::product_checks` it serves.
  size_t check = 0;
  std::vector<Op> before{};
  std::vector<Op> after{};
};

struct Instruments {
  /// Each gradient tensor is sampled in this many runs of this many neighbours.
  static constexpr int64_t kSampleRuns = 64;
  static constexpr int64_t kRunLength = 4;

  /// For each op of the microbatch.
  std::vector<std::vector<Instrument>> by_op;
  /// FP32, a row for each parameter. What a small tensor does not fill stays 0.
  Tensor samples;
  std::vector<ProductCheck> product_checks;
  /// The addresses that digests are taken at. Word `i` of `op_digests` adds to that of address `digest_owners[i]`.
  std::vector<std::string> addresses;
  std::vector<size_t> digest_owners;
  Tensor op_digests;
};

/// Makes each protected product that has a 16-bit output keep its FP32 results and round them in an op of their own,
/// which gives the same bits. Refuses globs that protect nothing.
Instruments instrument(const Config& config, OpList& microbatch, Buffers& buffers);

}  // namespace lockstep
