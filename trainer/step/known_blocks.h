// Known answers in hopper and ampere math, and what a GPU's failing them means. NVIDIA promises no arithmetic of its
// tensor cores, so a GPU is at fault only if another of its kind passes.
#pragma once

#include "kernels/collectives/group.h"
#include "kernels/ops/case.h"

namespace lockstep {

/// Small products in both 16-bit types, whose bits depend on each rule of a block.
void for_each_block_product(Math math, uint64_t seed, const std::function<void(Case)>& visit);
/// Forward and backward over two blocks of keys, with the math, head size, key block and dropout of `like`.
void for_each_block_attention(AttentionShape like, Type type, uint64_t seed, const std::function<void(Case)>& visit);

/// The first of those products that `backend` gets wrong.
std::optional<Mismatch> test_blocks(Backend& backend, Math math);
/// Says that `math` cannot be used on a GPU that failed so, and what can. It accuses nobody.
std::string why_blocks_differ(Backend& backend, Math math, const Mismatch& mismatch);

/// What each member says of one test.
struct TestOutcome {
  /// The back end's name, which for a GPU is its model.
  std::string kind;
  /// Empty if it passed.
  std::string failure;
  auto fields() { return std::tie(kind, failure); }
};

/// The first member that fails, and of whose kind none passes.
std::optional<int> first_of_failing_kind(const std::vector<TestOutcome>& outcomes);

/// In hopper or ampere math, has every member that is a GPU take the block test. Returns a line for each member, empty
/// unless it fails where another of its kind passes. A kind of which none passes is a SharedError with `refusal`.
std::vector<std::string> gpus_with_wrong_blocks(Backend& backend, Math math, Group& group, Exit refusal);
/// The same, and any such line is a SharedError that is a hardware finding.
void require_right_blocks(Backend& backend, Math math, Group& group);

}  // namespace lockstep
