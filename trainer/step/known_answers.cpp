#include "trainer/step/known_answers.h"

#include <algorithm>
#include <set>

#include "kernels/cpu/cpu.h"
#include "kernels/numbers/philox.h"
#include "kernels/reference/reference.h"
#include "kernels/support/console.h"
#include "kernels/support/text.h"
#include "trainer/step/known_blocks.h"

namespace lockstep {
namespace {

/// Computes as the reference does, and makes a case of each op.
class Examiner : public HostBackend {
 public:
  explicit Examiner(const std::function<void(Case)>& visit) : visit_(visit) {}

  std::string name() const override { return "examiner"; }
  void run(const Op& op) override { visit_(Case(reference_, op)); }

 private:
  ReferenceBackend reference_;
  const std::function<void(Case)>& visit_;
};

/// The bits are the same without the library, so this is never a finding.
void tell_of_library(const ProbedProducts& probed, const std::vector<TestOutcome>& tests, Group& group) {
  const auto shapes = group.gather(probed.without_library);
  std::set<std::string> told;
  for (int member = 0; member < group.size(); ++member) {
    if (shapes[member].empty() || !tests[member].failure.empty()) continue;
    bool is_alike = true;
    for (int other = 0; other < group.size(); ++other) {
      if (tests[other].kind == tests[member].kind && tests[other].failure.empty())
        is_alike &= shapes[other] == shapes[member];
    }
    if (is_alike && !told.insert(tests[member].kind).second) continue;
    Console(group.index() == 0)
        .say(
            "{}: on {}, cuBLASLt is missing or fails the order probe for {}, such as {}. Lockstep's own kernel does "
            "those, more slowly and with the same bits{}",
            is_alike ? "note" : "warning",
            is_alike ? "every " + tests[member].kind : describe(group.seats()[member].device),
            counted(std::ssize(shapes[member]), "shape"), shapes[member].front(),
            is_alike ? "" : ". Others of its kind differ: compare their libraries, and run lockstep scan");
  }
}

/// A product's alignment, and so its probe, depends on whether its weights are gathered.
Sharding layers_of(const Config& config) { return config.train.shard_ranks > 1 ? Sharding::streamed() : Sharding(); }

[[noreturn]] void blame_no_gpu(const std::vector<TestOutcome>& tests, int member, const Group& group) {
  const TestOutcome& own = tests[member];
  const auto of_kind = std::ranges::count(tests, own.kind, &TestOutcome::kind);
  const auto alike =
      std::ranges::count_if(tests, [&](const auto& t) { return t.kind == own.kind && t.failure == own.failure; });
  if (of_kind > 1 && alike == of_kind) {
    throw SharedError(Exit::failed,
                      fmt::format("all {} GPUs of the kind {} fail their known-answer test alike, so the fault is in "
                                  "this build of Lockstep and not in the hardware: {}",
                                  of_kind, own.kind, own.failure));
  }
  throw SharedError(
      Exit::failed,
      fmt::format("{} fails its known-answer test, and only a second GPU of its kind that passes can tell "
                  "whether it or this build of Lockstep is at fault: {}",
                  describe(group.seats()[member].device), own.failure));
}

}  // namespace

Config miniature(Config config) {
  Architecture& model = config.model;
  model.key_heads = model.key_heads == model.heads ? 2 : 1;
  model.heads = 2;
  model.head_size = 16;
  model.width = 32;
  model.hidden = 64;
  model.context = model.positions = 24;
  model.vocab = 80;
  config.data = {.train = {"builtin:sums"}, .validation = {}};
  if (config.train.math == Math::tensor_core) config.train.math = Math::portable;
  config.train.microbatches = 1;
  config.train.microbatch_size = 2;
  config.train.loss_scale = 256;
  config.guard.abft_rate = 1;
  return config;
}

void for_each_integer_product(Type precision, bool tensor_cores, const std::function<void(Case)>& visit) {
  Examiner examiner(visit);
  Buffers buffers;
  const auto add = [&](int64_t rows, int64_t columns) { return buffers.add(precision, rows, columns); };
  const Tensor x = add(104, 112), weight = add(120, 112), bias = add(1, 120), y = add(104, 120);
  const Tensor running = buffers.add(Type::fp32, 120, 112);
  const std::array products = {
      Product{.out = add(104, 120), .a = x, .b = weight.transposed(), .bias = bias, .residual = y},
      Product{.out = add(104, 112), .a = y, .b = weight},
      Product{.out = running, .a = y.transposed(), .b = x, .start = running}};
  buffers.allocate(examiner);
  for (const Tensor& operand : {x, weight, bias, y, running}) {
    for (int64_t i = 0; i < operand.size(); ++i) {
      const auto value = static_cast<float>(1 + random_bits(0, Purpose::testing, operand.size(), i)[0] % 7);
      store_value(operand.type, operand.at(0, i), value);
    }
  }
  for (Product product : products) {
    product.math = tensor_cores ? Math::tensor_core : Math::portable;
    examiner.run({"test/all/product", product});
  }
}

void for_each_known_answer(const Config& small, const std::function<void(Case)>& visit) {
  const Dataset data(small);
  const auto alone = solo_group({});
  Examiner examiner(visit);
  Stepper stepper(small, examiner, data);
  stepper.restore(initial_state(small));
  take_plain_step(stepper, *alone, 1, {.guards = true, .op_digests = true});
}

std::optional<Mismatch> self_test(Backend& backend, const Config& config) {
  std::optional<Mismatch> mismatch;
  const auto check = [&](Case posed) {
    if (!mismatch) mismatch = posed.check(backend);
  };
  for_each_known_answer(miniature(config), check);
  for_each_integer_product(config.train.precision, config.train.math == Math::tensor_core, check);
  if (is_block_math(config.train.math)) {
    for_each_block_product(config.train.math, 0, check);
    for_each_block_attention({.head_size = config.model.head_size,
                              .dropout = {static_cast<float>(config.model.dropout), 0},
                              .math = config.train.math,
                              .key_block = config.arithmetic().key_block},
                             config.train.precision, 0, check);
  }
  return mismatch;
}

std::unique_ptr<Backend> other_kernels(const Architecture& model, int64_t tokens) {
  // Parameters times tokens. The scalar kernels share least with any others, and take some seconds for this much.
  constexpr double kMostScalarWork = 1e9;
  std::vector<std::string> kernels = cpu_kernel_sets();
  if (static_cast<double>(Layout(model).size()) * static_cast<double>(tokens) > kMostScalarWork && kernels.size() > 1)
    kernels.pop_back();
  return make_cpu_backend(kernels.back(), std::max(1, static_cast<int>(own_placement().cores.size())));
}

std::unique_ptr<Workload> make_training(const Config& config, Backend& backend, const Dataset& data,
                                        Residence residence) {
  const Sharding sharding = residence == Residence::whole ? Sharding() : Sharding::streamed();
  auto stepper = std::make_unique<Stepper>(config, backend, data, sharding);
  if (residence == Residence::sharded) stepper->shard_on_restoring();
  return stepper;
}

std::optional<std::string> Stepper::self_test() {
  const auto mismatch = lockstep::self_test(backend_, config_);
  return mismatch ? std::optional(describe(*mismatch)) : std::nullopt;
}

/// The other kernels are the host's. Tensor-core math has no second implementation, and a rank with a shard of the
/// weights can compute nothing alone.
std::optional<StepRecord> Stepper::second_opinion(int64_t step, std::optional<int> microbatch) const {
  const Config& config = config_;
  const std::optional<StateSource> state = partition_->source();
  if (config.train.math == Math::tensor_core || !state) return std::nullopt;
  const int64_t microbatches = microbatch ? 1 : config.train.microbatches;
  const auto backend = other_kernels(config.model, microbatches * config.train.microbatch_size * config.model.context);
  const auto alone = solo_group({});
  Stepper other(config, *backend, data_, microbatch ? Sharding::streamed() : Sharding());
  other.restore(*state);
  if (microbatch) return other.attempt(*alone, step, {{*microbatch, 0, false}});
  return take_plain_step(other, *alone, step);
}

std::vector<std::string> failing_gpus(Backend& backend, const Config& config, Group& group, Exit refusal) {
  std::vector<std::string> lines = gpus_with_wrong_blocks(backend, config.train.math, group, refusal);
  std::erase(lines, "");
  if (!lines.empty()) return lines;
  TestOutcome own{backend.name(), ""};
  ProbedProducts probed;
  group.run_checked([&] {
    if (backend.gpu_stream() == nullptr) return;
    if (const auto mismatch = self_test(backend, config)) {
      own.failure = describe(*mismatch);
    } else if (is_block_math(config.train.math)) {
      probed = backend.prepare(StepOps(config, true, layers_of(config)).microbatch.ops);
      if (!probed.wrong.empty()) own.failure = "the order probe for a product of " + probed.wrong.front();
    }
  });
  const std::vector<TestOutcome> tests = group.gather(own);
  if (const std::optional<int> member = first_of_failing_kind(tests)) blame_no_gpu(tests, *member, group);
  if (is_block_math(config.train.math)) tell_of_library(probed, tests, group);
  for (int member = 0; member < group.size(); ++member) {
    if (tests[member].failure.empty()) continue;
    lines.push_back(fmt::format("{} fails its known-answer test at {}", describe(group.seats()[member].device),
                                tests[member].failure));
  }
  return lines;
}

}  // namespace lockstep
