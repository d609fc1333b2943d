#include "trainer/run/footprint.h"

#include <cmath>

#include "checkpoint/state/schedule.h"
#include "kernels/devices/limits.h"
#include "kernels/ops/profiler.h"
#include "trainer/store/saver.h"
#include "trainer/workload/finding.h"

namespace lockstep {
namespace {

constexpr int64_t kFrameBytes = 24;
/// Retention is simulated for this many checkpoints beyond the newest. Beyond that, each doubling keeps two more.
constexpr int64_t kMostSimulated = 4096;

int64_t count_kept(const Config& config) {
  const int64_t written = divide_up(config.train.steps, config.checkpoint.every) + 1;
  if (!config.checkpoint.keep || *config.checkpoint.keep >= written) return written;
  const int64_t keep = *config.checkpoint.keep, older = written - keep;
  if (older > kMostSimulated) return keep + 2 * static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(older)));
  // Of the newest, only the first and the last have a say in which of the older ones stay.
  std::vector<int64_t> steps;
  for (int64_t step = 0; step < older; ++step) {
    steps.insert(steps.end(), {step, step + 1, step + keep});
    for (const int64_t gone : expendable_checkpoints(steps, 2, {})) std::erase(steps, gone);
    steps.resize(steps.size() - 2);
  }
  return keep + std::ssize(steps);
}

/// Of weights and gradients in one round. A broadcast counts as it would in a ring.
int64_t bytes_sent_in_a_round(const StepOps& ops) {
  const ShardSeat seat = ops.sharding.seat();
  int64_t broadcast = 0, sent = 0;
  for (const Items& items : ops.moves.items) {
    for (const Item& item : items) {
      const auto* collective = std::get_if<Collective>(&item.work);
      if (collective == nullptr) continue;
      for (const Transfer& transfer : collective->transfers) {
        if (transfer.to == Transfer::kEveryone) broadcast += transfer.destination.bytes();
        if (transfer.to != Transfer::kEveryone && transfer.to != seat.position) sent += transfer.source.bytes();
      }
    }
  }
  return sent + broadcast - broadcast / seat.members;
}

int64_t bytes_sent_in_a_step(const StepOps& ops, int64_t devices, int64_t rounds) {
  const auto round_a_ring = [](int64_t bytes, int64_t members) { return bytes - bytes / members; };
  const int64_t sum = ops.padded_accumulator.bytes();
  if (!ops.sharding.gathers())
    return round_a_ring(sum + (ops.is_sharded() ? ops.padded_weights.bytes() : sum), devices);
  const ShardSeat seat = ops.sharding.seat();
  return rounds * bytes_sent_in_a_round(ops) + round_a_ring(2 * sum, seat.groups) +
         round_a_ring(2 * ops.padded_squares.bytes(), seat.members);
}

int64_t scratch_of(const Config& config, const StepOps& step, Backend* backend) {
  std::vector<Op> ops = step.all();
  ModelInputs inputs = step.inputs;
  inputs.arithmetic = config.inference_arithmetic();
  Buffers buffers;
  const bool validates = !config.data.validation.empty() || config.data.holdout > 0;
  OpList validation =
      validates ? scoring_ops(config.model, inputs, buffers.add(Type::fp32, inputs.tokens.rows, 1)) : OpList();
  if (validates && step.sharding.gathers()) add_moves(step, validation, {}, buffers);
  ops.insert(ops.end(), validation.ops.begin(), validation.ops.end());
  return plan_memory(validation).bytes + (backend != nullptr ? backend->scratch_bytes(ops) : 0);
}

}  // namespace

Footprint::Footprint(const Config& config, Sharding sharding, int64_t device_count, bool on_gpu, Backend* backend)
    : devices(device_count) {
  const StepOps ops(config, on_gpu, sharding);
  const int64_t microbatches = config.train.microbatches;
  const int64_t tensors = std::ssize(ops.layout.parameters());
  parameters = ops.layout.size();
  rounds = divide_up(microbatches, devices);
  for (const Op& op : ops.microbatch.ops) flops_per_token += static_cast<double>(flops_of(op));
  flops_per_token /= static_cast<double>(ops.inputs.tokens.rows);

  const bool has_copy = ops.inputs.weights.type != Type::fp32;
  weights = ops.padded_weights.bytes();
  accumulator = ops.padded_accumulator.bytes();
  optimizer = ops.moments.bytes() + (has_copy ? ops.held.master.bytes() : 0);
  for (const Tensor& tensor : {ops.guest.master, ops.guest.m, ops.guest.v}) optimizer += tensor.bytes();
  activations = plan_memory(ops.microbatch).bytes + ops.buffers.bytes() - weights - accumulator - optimizer;
  if (on_gpu) scratch = scratch_of(config, ops, backend);

  const auto parts = cut_into_parts(ops, part_bytes(config, ops));
  state = HostState::kParts * size_of(Type::fp32) * parameters;
  for (const std::vector<StoredTensor>& part : parts) {
    int64_t size = 0;
    for (const StoredTensor& tensor : part) size += tensor.size();
    staged = std::max(staged, state / parameters * size);
  }
  checkpoint_parts = std::ssize(parts);
  checkpoints_kept = count_kept(config);

  wire = bytes_sent_in_a_step(ops, devices, rounds);
  Execution execution;
  execution.result.tensors.resize(config.ledger_tensors ? tensors : 0);
  const auto each = static_cast<double>(pack(execution).size());
  const int64_t ranks = devices * std::ssize(sharding.gathers() ? pack(RankRecord(), Replica(), ShardRecord())
                                             : ops.is_sharded() ? pack(RankRecord(), Replica())
                                                                : pack(RankRecord()));
  const auto executions = std::llround(each * static_cast<double>(microbatches) * (1 + config.guard.shadow));
  ledger_step = kFrameBytes + std::ssize(pack(StepRecord())) + ranks + executions;
  ledger = static_cast<double>(ledger_step) * static_cast<double>(config.train.steps);
  const Reading reading{0, std::vector<TensorReading>(config.guard.statistics ? tensors : 0)};
  records = devices > 1 ? ranks + executions + microbatches * std::ssize(pack(reading)) : 0;
}

Value to_value(const Footprint& f) {
  return Value::map({{"parameters", f.parameters},
                     {"devices", f.devices},
                     {"rounds", f.rounds},
                     {"flops_per_token", f.flops_per_token},
                     {"device_bytes", f.device_bytes()},
                     {"weight_bytes", f.weights},
                     {"optimizer_bytes", f.optimizer},
                     {"accumulator_bytes", f.accumulator},
                     {"activation_bytes", f.activations},
                     {"scratch_bytes", f.scratch},
                     {"staged_bytes", f.staged},
                     {"wire_bytes_per_step", f.wire},
                     {"record_bytes_per_step", f.records},
                     {"checkpoint_bytes", f.state},
                     {"checkpoint_parts", f.checkpoint_parts},
                     {"checkpoints_kept", f.checkpoints_kept},
                     {"ledger_bytes_per_step", f.ledger_step},
                     {"ledger_bytes", std::round(f.ledger)}});
}

std::string describe(const Footprint& f) {
  const auto size = [](auto bytes) { return describe_bytes(static_cast<double>(bytes)); };
  return fmt::format("PLAN  {} on {}\n", counted(f.parameters, "parameter"), counted(f.devices, "device")) +
         report_line("work", fmt::format("{:.4g} MFLOP a token; a step takes {}", f.flops_per_token / 1e6,
                                         counted(f.rounds, "microbatch's time", "microbatches' time"))) +
         report_line("memory",
                     fmt::format("{} a device: weights {}, optimizer {}, accumulator {}, activations {}{}",
                                 size(f.device_bytes()), size(f.weights), size(f.optimizer), size(f.accumulator),
                                 size(f.activations), f.scratch > 0 ? ", scratch " + size(f.scratch) : "")) +
         report_line("host memory", size(f.staged) + " on a rank that stages a checkpoint") +
         report_line("wire", fmt::format("{} sent by each device in a step, and {} of records received by the writer",
                                         size(f.wire), size(f.records))) +
         report_line("checkpoints",
                     fmt::format("{} each, in {}; about {} kept by the last step, {}", size(f.state),
                                 counted(f.checkpoint_parts, "part"), f.checkpoints_kept,
                                 size(static_cast<double>(f.state) * static_cast<double>(f.checkpoints_kept)))) +
         report_line("ledger", fmt::format("{} a step, {} by the last", size(f.ledger_step), size(f.ledger)));
}

std::optional<std::string> why_it_cannot_fit(const Footprint& f, const Config& config, int64_t ranks_here,
                                             bool has_writer, std::optional<int64_t> free_gpu_bytes) {
  const auto shortage = [&](std::string_view who, double needed, int64_t there) {
    std::vector<std::string> remedies = {"a smaller model or train.microbatch_size"};
    if (!config.train.recompute) remedies.emplace_back("train.recompute=true");
    remedies.emplace_back("a larger train.shard_ranks on more devices");
    return fmt::format("{} {} of memory, and {} is free; try {}", who, describe_bytes(needed),
                       describe_bytes(static_cast<double>(there)), join(remedies, ", or "));
  };
  if (free_gpu_bytes && f.device_bytes() > *free_gpu_bytes)
    return shortage("a GPU needs", static_cast<double>(f.device_bytes()), *free_gpu_bytes);

  const auto times = [](int64_t count, int64_t bytes) {
    return static_cast<double>(count) * static_cast<double>(bytes);
  };
  const int64_t stagers = f.checkpoint_parts > 1 ? std::min(ranks_here, f.checkpoint_parts) : has_writer ? 1 : 0;
  const int64_t hosted = free_gpu_bytes ? 0 : ranks_here;
  const double needed = times(hosted, f.device_bytes()) + std::min(times(stagers, f.staged), times(1, f.state));
  const std::optional<int64_t> there = available_memory();
  if (!there || needed <= static_cast<double>(*there)) return std::nullopt;
  return shortage(counted(ranks_here, "rank needs", "ranks need"), needed, *there);
}

}  // namespace lockstep
