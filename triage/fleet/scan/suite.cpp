#include "triage/fleet/scan/suite.h"

#include <cmath>

#include "kernels/numbers/philox.h"
#include "kernels/ops/json.h"
#include "kernels/reference/reference.h"
#include "kernels/support/console.h"
#include "kernels/support/hash.h"
#include "trainer/step/known_blocks.h"
#include "trainer/workload/workload.h"

namespace lockstep::fleet {
namespace {

constexpr int kScalings = 3;
constexpr int64_t kTrainingSteps = 3;
constexpr int64_t kPieceWords = 1 << 20;

bool is_finite(const Tensor& tensor, const Bytes& bytes) {
  for (size_t at = 0; is_storage_type(tensor.type) && at < bytes.size(); at += size_of(tensor.type)) {
    if (!std::isfinite(load_value(tensor.type, &bytes[at]))) return false;
  }
  return true;
}

/// The same op with one input times a power of two. Nothing where a value leaves the finite ones, since back ends may
/// then differ.
std::optional<Case> rescaled(const Case& original, const std::array<uint64_t, 2>& random) {
  const std::vector<Tensor> inputs = original.op().inputs();
  const std::vector<std::string> names = input_names(original.op());
  std::vector<size_t> scalable;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_derived = names[i] == "saved" || names[i] == "statistics" || names[i] == "angles";
    if (is_storage_type(inputs[i].type) && !is_derived) scalable.push_back(i);
  }
  if (scalable.empty()) return std::nullopt;
  // Mostly the sizes that training meets, and now and then far ones.
  const bool is_far = random[0] % 4 == 0 && std::holds_alternative<Product>(original.op().kind);
  const int octaves = is_far ? static_cast<int>(random[1] % 180) - 110 : static_cast<int>(random[1] % 40) - 20;
  const size_t chosen = scalable[random[0] / 4 % scalable.size()];
  const Type type = inputs[chosen].type;
  CaseData data = original.data();
  Bytes& bytes = data.inputs[chosen];
  for (size_t at = 0; at < bytes.size(); at += size_of(type))
    store_value(type, &bytes[at], std::ldexp(load_value(type, &bytes[at]), octaves));
  if (!is_finite(inputs[chosen], bytes)) return std::nullopt;
  ReferenceBackend reference;
  Case unanswered(data);
  unanswered.load(reference);
  data.expected = unanswered.run(reference);
  const std::vector<Tensor> outputs = original.op().outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!is_finite(outputs[i], data.expected[i])) return std::nullopt;
  }
  return Case(std::move(data));
}

std::vector<Digest> course(const Config& config, Backend& backend, const Seat& seat) {
  const Dataset data(config);
  const auto alone = solo_group(seat);
  Stepper stepper(config, backend, data);
  stepper.restore(initial_state(config));
  std::vector<Digest> chains = {0};
  for (int64_t step = 1; step <= kTrainingSteps; ++step) {
    StepRecord record = take_plain_step(stepper, *alone, step);
    record.state = digest_of(stepper.replica());
    chains.push_back(next_chain(chains.back(), record));
  }
  return chains;
}

}  // namespace

std::vector<Config> suite_configs(uint64_t seed) {
  std::vector<Config> configs;
  for (const Family family : {Family::gpt2, Family::llama, Family::qwen3}) {
    for (const Type precision : {Type::fp32, Type::bf16, Type::fp16}) {
      Config config;
      config.seed = static_cast<int64_t>(seed >> 1);
      config.model = {.family = family,
                      .layers = 2,
                      .heads = 2,
                      .key_heads = family == Family::gpt2 ? 2 : 1,
                      .tied = family != Family::llama,
                      .dropout = 0.1};
      config.train.precision = precision;
      config.optimizer.decay_steps = kTrainingSteps;
      config.guard.abft_ops = {"forward/0/mlp.down"};
      configs.push_back(miniature(config));
    }
  }
  return configs;
}

Suite::Suite(uint64_t seed) {
  const auto keep = [&](std::vector<Case>& cases, Case posed) {
    for (const Bytes& answer : posed.expected()) digest_ = hash_bytes(answer, digest_);
    cases.push_back(std::move(posed));
  };
  ReferenceBackend reference;
  for (Config& config : suite_configs(seed)) {
    for_each_known_answer(config, [&](Case posed) {
      // A step has hundreds of these, all alike.
      if (posed.op().address == "check/all/sample" || posed.op().address == "check/all/trace") return;
      for (int64_t i = 0; i < kScalings; ++i) {
        if (auto other = rescaled(posed, random_bits(seed, Purpose::testing, i, std::ssize(ops_))))
          keep(ops_, std::move(*other));
      }
      keep(ops_, std::move(posed));
    });
    digest_ += runs_.emplace_back(config, course(config, reference, {})).second.back();
    if (config.model.family == Family::gpt2)
      for_each_integer_product(config.train.precision, true, [&](Case posed) { keep(products_, std::move(posed)); });
  }
  // Always the same inputs, so that passing once shows that a later failure is no gap in the model of the blocks.
  for (const Math math : {Math::hopper, Math::ampere}) {
    const auto keep_block = [&](Case posed) { keep(blocks_[math], std::move(posed)); };
    for_each_block_product(math, 0, keep_block);
    for (const int64_t head_size : {64, 128}) {
      for_each_block_attention({.head_size = head_size, .math = math, .key_block = Arithmetic().key_block}, Type::bf16,
                               0, keep_block);
    }
  }
}

std::optional<std::string> Suite::train(Backend& backend, const Seat& seat, int64_t turn) const {
  const auto& [config, right] = runs_[turn % runs_.size()];
  const std::vector<Digest> found = course(config, backend, seat);
  if (found == right) return std::nullopt;
  return fmt::format("a training run in {} parts from the reference at step {}", name_of(config.train.precision),
                     std::ranges::mismatch(found, right).in1 - found.begin());
}

MemoryTest::MemoryTest(Backend& backend, int64_t bytes, uint64_t seed)
    : backend_(backend),
      seed_(seed),
      pieces_(divide_up(bytes, 4 * kPieceWords)),
      memory_(buffers_.add(Type::fp32, pieces_, kPieceWords)),
      pattern_(kPieceWords) {
  buffers_.allocate(backend);
}

/// Random words and their complements, each word's own address, and stripes.
void MemoryTest::fill(int64_t step) {
  const int64_t first = step % pieces_ * kPieceWords;
  const int64_t kind = (step / pieces_ / 2 + step % pieces_) % 4;
  const uint32_t inversion = step / pieces_ % 2 == 0 ? 0 : ~0U;
  for (int64_t i = 0; i < kPieceWords; ++i) {
    const uint64_t word = kind == 0   ? mix(index_key(first + i) ^ seed_)
                          : kind == 1 ? first + i
                          : kind == 2 ? 0x55555555
                                      : 1U << i % 32;
    pattern_[i] = static_cast<uint32_t>(word) ^ inversion;
  }
}

std::optional<Mismatch> MemoryTest::step() {
  const int64_t step = steps_++;
  const Tensor piece = memory_.row_range(step % pieces_, 1);
  const std::string address = step % 2 == 0 ? "memory/all/weights" : "memory/all/moments";
  std::optional<Mismatch> mismatch;
  if (step >= pieces_) {
    backend_.run({address, Hold{piece}});
    fill(step - pieces_);
    const auto found = backend_.read_values<uint32_t>(piece);
    if (const auto [wrong, right] = std::ranges::mismatch(found, pattern_); wrong != found.end())
      mismatch = {address, 0, piece.offset + (wrong - found.begin()), *right, *wrong};
  }
  fill(step);
  const Stopwatch watch;
  backend_.write_values(piece, pattern_);
  backend_.read_values<uint32_t>(piece.column_range(0, 1));
  gb_per_s_ = std::max(gb_per_s_, 4.0 * kPieceWords / watch.seconds() / 1e9);
  return mismatch;
}

}  // namespace lockstep::fleet
