#include "trainer/step/known_blocks.h"

#include <algorithm>
#include <set>

#include "kernels/math/order_pattern.h"
#include "kernels/numbers/philox.h"
#include "kernels/reference/reference.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

/// Less than cuBLASLt is ever given, so that the instruction itself is tested.
constexpr int64_t kDepth = 48;

/// Random bits, but for those in `cleared`, and then those in `set`.
struct BitPattern {
  uint16_t cleared, set;
};

void fill(const Tensor& tensor, BitPattern pattern, uint64_t seed, int64_t& draws) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const uint64_t bits = random_bits(seed, Purpose::testing, 1, draws++)[0];
    *tensor.at<uint16_t>(0, i) = (bits >> 16) % 16 == 0 ? 0 : (bits & ~pattern.cleared) | pattern.set;
  }
}

}  // namespace

void for_each_block_product(Math math, uint64_t seed, const std::function<void(Case)>& visit) {
  ReferenceBackend reference;
  int64_t draws = 0;
  for (const Type type : {Type::bf16, Type::fp16}) {
    const OrderPattern order(type, kDepth);
    Buffers buffers;
    const Tensor a = buffers.add(type, order.a.rows, kDepth), b = buffers.add(type, kDepth, order.b.columns);
    const Op op{"test/all/blocks",
                Product{.out = buffers.add(Type::fp32, a.rows, b.columns), .a = a, .b = b, .math = math}};
    buffers.allocate(reference);
    reference.write_rounded(a, order.a.values);
    reference.write_rounded(b, order.b.values);
    visit(Case(reference, op));
    // Any size below 2; one size and sign, for the largest sums; and in bf16 products around FP32's subnormals.
    for (const auto& [left, right] : {std::pair<BitPattern, BitPattern>{{0x4000, 0}, {0x4000, 0}},
                                      {{0xff80, 0x3f80}, {0xff80, 0x3f80}},
                                      {{0x7c00, 0}, {0x7800, 0x3800}}}) {
      fill(a, left, seed, draws);
      fill(b, right, seed, draws);
      visit(Case(reference, op));
    }
  }
}

void for_each_block_attention(AttentionShape like, Type type, uint64_t seed, const std::function<void(Case)>& visit) {
  // Few queries that stand late in a sequence see many keys at little cost.
  constexpr int64_t kQueries = 20;
  like.sequences = like.heads = like.key_heads = 1;
  like.first_position = std::min<int64_t>(like.key_block, 256) - kQueries / 2;
  like.scale = 0.125F;
  ReferenceBackend reference;
  Buffers buffers;
  const auto like_q = [&] { return buffers.add(type, kQueries, like.head_size); };
  const auto like_k = [&] { return buffers.add(type, like.first_position + kQueries, like.head_size); };
  const Attention forward{like_q(), buffers.add(Type::fp32, kQueries, 2),     like_q(), like_k(),
                          like_k(), buffers.add_structs<MicrobatchScalars>(), like};
  const AttentionBackward backward{like_q(),  like_k(),    like_k(),      like_q(),        forward.q, forward.k,
                                   forward.v, forward.out, forward.saved, forward.scalars, like};
  buffers.allocate(reference);
  int64_t draws = 0;
  for (const Tensor& operand : {forward.q, forward.k, forward.v, backward.gradient})
    fill(operand, {0x4000, static_cast<uint16_t>(type == Type::bf16 ? 0x3e00 : 0x3000)}, seed, draws);
  visit(Case(reference, {"test/all/attention", forward}));
  visit(Case(reference, {"test/all/attention", backward}));
}

std::optional<Mismatch> test_blocks(Backend& backend, Math math) {
  std::optional<Mismatch> mismatch;
  for_each_block_product(math, 0, [&](Case posed) {
    if (!mismatch) mismatch = posed.check(backend);
  });
  return mismatch;
}

std::string why_blocks_differ(Backend& backend, Math math, const Mismatch& mismatch) {
  const Math other = math == Math::hopper ? Math::ampere : Math::hopper;
  if (!test_blocks(backend, other)) {
    return fmt::format(
        "its tensor cores ({}) compute {} math, and not {} math, which is no fault; use --device cpu or "
        "other GPUs, or begin a new run with train.math={}",
        backend.name(), name_of(other), name_of(math), name_of(other));
  }
  return fmt::format(
      "its tensor cores ({}) do not compute {} math ({}). That may be how they are made, so it is not "
      "accused; lockstep scan on two of the kind can tell a fault from a design. Use --device cpu or "
      "other GPUs, or begin a new run with train.math=portable",
      backend.name(), name_of(math), describe(mismatch));
}

std::optional<int> first_of_failing_kind(const std::vector<TestOutcome>& outcomes) {
  std::set<std::string> passing;
  for (const TestOutcome& outcome : outcomes) {
    if (outcome.failure.empty()) passing.insert(outcome.kind);
  }
  const auto found = std::ranges::find_if(outcomes, [&](const TestOutcome& o) { return !passing.contains(o.kind); });
  return found != outcomes.end() ? std::optional(static_cast<int>(found - outcomes.begin())) : std::nullopt;
}

std::vector<std::string> gpus_with_wrong_blocks(Backend& backend, Math math, Group& group, Exit refusal) {
  std::vector<std::string> lines(group.size());
  if (!is_block_math(math)) return lines;
  TestOutcome own{backend.name(), ""};
  std::string explanation;
  group.run_checked([&] {
    if (const auto mismatch = backend.gpu_stream() != nullptr ? test_blocks(backend, math) : std::nullopt) {
      own.failure = describe(*mismatch);
      explanation = why_blocks_differ(backend, math, *mismatch);
    }
  });
  const std::vector<TestOutcome> outcomes = group.gather(own);
  if (const std::optional<int> member = first_of_failing_kind(outcomes))
    throw SharedError(refusal, describe(group.seats()[*member].device) + ": " + group.share(explanation, *member));
  for (int member = 0; member < group.size(); ++member) {
    if (outcomes[member].failure.empty()) continue;
    lines[member] = fmt::format("{} fails a known-answer test that others of its kind pass, at {}",
                                describe(group.seats()[member].device), outcomes[member].failure);
  }
  return lines;
}

void require_right_blocks(Backend& backend, Math math, Group& group) {
  std::vector<std::string> lines = gpus_with_wrong_blocks(backend, math, group, Exit::bad_input);
  std::erase(lines, "");
  if (!lines.empty()) throw SharedError(Exit::hardware, join(lines, "; "));
}

}  // namespace lockstep
