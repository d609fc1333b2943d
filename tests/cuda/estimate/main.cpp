// gpu_estimate [--json] CONFIG [KEY=VALUE ...]
// Takes a real step at its real sizes on the emulator, interprets a few blocks of each launch, and estimates the step's
// time on one H100. tools/bench gpu-estimate runs it.
#include <algorithm>

#include "kernels/cuda/cuda.h"
#include "tests/cuda/estimate/h100.h"
#include "trainer/run/footprint.h"
#include "trainer/step/stepper.h"

namespace lockstep {
namespace {

using estimate::Cost;
using Costs = std::map<std::string, Cost>;

std::string heading_of(const Op& op) {
  const auto is = [&]<class... Kinds>() { return (std::holds_alternative<Kinds>(op.kind) || ...); };
  if (is.operator()<Product>()) return op.address.place() == "head" ? "Head products" : "Linear products";
  if (is.operator()<Attention, AttentionBackward>()) return "Attention";
  if (is.operator()<ColumnSum>()) return "Column sums";
  if (is.operator()<Norm, NormBackward, CrossEntropy, Embed, EmbedBackward>()) return "Norms, loss, embedding";
  if (op.address.phase() == "forward" || op.address.phase() == "backward") return "Activations, RoPE";
  return op.address.phase() == "update" ? "Update" : "Fixed-point pass, tallies, samples";
}

/// Tells the recorder what each piece of work is for.
class Labeller : public WrappingBackend {
 public:
  Labeller(Backend& inner, estimate::H100& gpu) : WrappingBackend(inner), gpu_(gpu) {}

  void run(const Op& op) override {
    gpu_.set_heading(heading_of(op));
    inner().run(op);
    gpu_.set_heading("Waits for the host");
  }

  void run_pair(const Op& first, const Op& second) override {
    gpu_.set_heading(heading_of(first));
    inner().run_pair(first, second);
    gpu_.set_heading("Waits for the host");
  }

 private:
  estimate::H100& gpu_;
};

Cost total_of(const Costs& costs) {
  Cost total;
  for (const auto& [heading, cost] : costs) total.add(cost);
  return total;
}

struct Estimate {
  /// Of each further microbatch, and of the rest of a step.
  Costs microbatch, rest;
  double tokens_per_second = 0, flops_per_second = 0;
  int64_t memory = 0;
};

Estimate estimate_step(const Config& config) {
  // Never destroyed: the back end's last calls come to it.
  auto& gpu = *new estimate::H100;
  emulator::settings().recorder = &gpu;
  emulator::settings().memory_mib = 1 << 20;
  emulator::settings().multiprocessors = estimate::kMultiprocessors;
  const auto device = make_cuda_backend({}, 1e6);
  Labeller backend(*device, gpu);
  const int64_t free = *backend.free_gpu_bytes();
  const Dataset data(config);
  const auto alone = solo_group({});
  Stepper stepper(config, backend, data);
  const auto step = [&](int64_t microbatches) {
    gpu.take_costs();
    StepRecord record = stepper.attempt(*alone, 1, deal(microbatches, alone->seats()), {.guards = true});
    record.skipped = false;
    stepper.commit(*alone, record);
    return gpu.take_costs();
  };
  Estimate result;
  result.rest = step(1);
  result.microbatch = step(2);
  for (auto& [heading, cost] : result.microbatch) {
    cost.add(result.rest[heading], -1);
    result.rest[heading].add(cost, -1);
  }
  const auto microbatches = static_cast<double>(config.train.microbatches);
  const double seconds =
      microbatches * total_of(result.microbatch).seconds * (1 + config.guard.shadow) + total_of(result.rest).seconds;
  result.tokens_per_second =
      microbatches * static_cast<double>(config.train.microbatch_size * config.model.context) / seconds;
  result.flops_per_second = result.tokens_per_second * Footprint(config, {}, 1, true).flops_per_token;
  result.memory = free - *backend.free_gpu_bytes();
  return result;
}

void print_table(const Config& config, const Estimate& result) {
  fmt::print(
      "{}: an ESTIMATE for one H100 SXM. Calls, bytes and instructions are counted, and no time was measured.\n"
      "| A microbatch | Estimated ms | Calls | GB | Million warp instructions | Waves |\n|---|---|---|---|---|---|\n",
      config.source);
  const auto print = [](const std::string& heading, const Cost& cost) {
    fmt::print("| {} | {:.2f} | {:.0f} | {:.2f} | {:.0f} | {:.0f} |\n", heading, cost.seconds * 1e3, cost.calls,
               cost.bytes / 1e9, cost.instructions / 1e6, cost.waves);
  };
  for (const auto& [heading, cost] : result.microbatch) {
    if (cost.calls >= 1) print(heading, cost);
  }
  print("All", total_of(result.microbatch));
  print("Once a step", total_of(result.rest));
  fmt::print("Estimated: {:.0f} tokens/s, {:.0f}% of the bf16 peak. Counted: {:.1f} GiB of GPU memory.\n",
             result.tokens_per_second, 100 * result.flops_per_second / estimate::kPeakFlops,
             static_cast<double>(result.memory) / (1 << 30));
}

void run(std::vector<std::string> words) {
  const bool json = std::erase(words, "--json") > 0;
  if (words.empty()) refuse("usage: gpu_estimate [--json] CONFIG [KEY=VALUE ...]");
  Config config = read_config(words[0], {words.begin() + 1, words.end()});
  config.data = {.train = {"builtin:sums"}, .validation = {}};
  complete(config);
  const Estimate result = estimate_step(config);
  if (!json) return print_table(config, result);
  fmt::print("{}\n", to_json(Value::map({{"estimated_tokens_per_second", result.tokens_per_second},
                                         {"calls", total_of(result.microbatch).calls},
                                         {"bytes", total_of(result.microbatch).bytes},
                                         {"memory_bytes", result.memory}})));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  try {
    lockstep::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
