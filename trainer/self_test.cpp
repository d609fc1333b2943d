#include "trainer/self_test.h"

#include <algorithm>

#include "kernels/cpu/cpu.h"
#include "kernels/math/philox.h"
#include "kernels/reference/reference.h"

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
  StepRecord record = stepper.attempt(*alone, 1, deal(1, alone->seats()), {.guards = true, .op_digests = true});
  stepper.commit(*alone, record);
}

std::optional<Mismatch> self_test(Backend& backend, const Config& config) {
  std::optional<Mismatch> mismatch;
  const auto check = [&](Case posed) {
    if (!mismatch) mismatch = posed.check(backend);
  };
  for_each_known_answer(miniature(config), check);
  for_each_integer_product(config.train.precision, config.train.math == Math::tensor_core, check);
  return mismatch;
}

std::optional<StepRecord> second_opinion(const Stepper& stepper, int64_t step, std::optional<int> microbatch) {
  // Parameters times tokens. The scalar kernels share least with any others, and take some seconds for this much.
  constexpr double kMostScalarWork = 1e9;
  const Config& config = stepper.config();
  if (config.train.math == Math::tensor_core) return std::nullopt;
  const int64_t microbatches = microbatch ? 1 : config.train.microbatches;
  const double work = static_cast<double>(stepper.layout().size()) *
                      static_cast<double>(microbatches * config.train.microbatch_size * config.model.context);
  std::vector<std::string> kernels = cpu_kernel_sets();
  if (work > kMostScalarWork && kernels.size() > 1) kernels.pop_back();
  const auto backend = make_cpu_backend(kernels.back(), std::max(1, static_cast<int>(own_placement().cores.size())));
  const auto alone = solo_group({});
  Stepper other(config, *backend, stepper.data());
  HostState state;
  stepper.copy_state(state);
  other.restore(state);
  if (microbatch) return other.attempt(*alone, step, {{*microbatch, 0, false}});
  StepRecord record = other.attempt(*alone, step, deal(microbatches, alone->seats()));
  other.commit(*alone, record);
  return record;
}

std::vector<std::string> failing_gpus(Backend& backend, const Config& config, Group& group) {
  std::string own;
  group.together([&] {
    if (const auto mismatch = backend.gpu_stream() != nullptr ? self_test(backend, config) : std::nullopt)
      own = describe(*mismatch);
  });
  const std::vector<std::string> failures = group.gather(own);
  if (!own.empty() && std::ranges::count(failures, own) == group.size()) {
    throw SharedError(Exit::failed, group.size() > 1
                                        ? fmt::format("all {} GPUs fail their known-answer test alike, so the fault is "
                                                      "in this build of Lockstep and not in the hardware: {}",
                                                      group.size(), own)
                                        : fmt::format("{} fails its known-answer test, and only a second GPU can tell "
                                                      "whether it or this build of Lockstep is at fault: {}",
                                                      describe(group.self().device), own));
  }
  std::vector<std::string> lines;
  for (int member = 0; member < group.size(); ++member) {
    if (failures[member].empty()) continue;
    lines.push_back(
        fmt::format("{} fails its known-answer test at {}", describe(group.seats()[member].device), failures[member]));
  }
  return lines;
}

}  // namespace lockstep
