#include "trainer/step/stepper.h"

#include <algorithm>
#include <cmath>

#include "kernels/numbers/fixed_point.h"
#include "kernels/numbers/philox.h"
#include "kernels/numbers/portable.h"
#include "kernels/support/console.h"
#include "trainer/step/abft.h"
#include "trainer/step/optimizer.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

void summarize(StepRecord& record) {
  std::ranges::sort(record.microbatches, {}, &Execution::microbatch);
  for (const Execution& execution : record.microbatches) {
    record.loss += execution.result.loss;
    record.skipped |= execution.result.out_of_range;
  }
  record.loss /= static_cast<double>(std::max<size_t>(record.microbatches.size(), 1));
  if (record.skipped) record.loss = record.grad_norm = std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

/// What one rank tells the others about an attempt.
struct Stepper::Share {
  RankRecord rank;
  std::vector<Execution> summed;
  std::vector<Execution> rechecks;
  std::vector<Reading> readings;
  double grad_norm = 0;
  /// Bad data is found by one rank and must stop all of them.
  std::string refusal;

  template <class Archive>
  friend void fields(Archive& archive, Share& share) {
    archive(share.rank, share.summed, share.rechecks, share.readings, share.grad_norm, share.refusal);
  }
};

HostState initial_state(const Config& config) {
  portable::set_floating_point_environment();
  const Layout layout(config.model);
  HostState state{{.loss_scale = first_loss_scale(config.train)},
                  std::vector<float>(HostState::kParts * layout.size())};
  initialize_weights(layout, config.seed, state.weights());
  return state;
}

Stepper::Stepper(const Config& config, Backend& backend, const Dataset& data, Sharding sharding)
    : config_(config), backend_(backend), data_(data), ops_(config, backend.gpu_stream() != nullptr, sharding) {
  portable::set_floating_point_environment();
  if (config.train.math == Math::tensor_core) backend.pin_algorithms({}, config.algorithms);
  allocate();
}

void Stepper::allocate() {
  microbatch_.emplace(backend_, std::move(ops_.microbatch));
  ops_.buffers.allocate(backend_);
  partition_ = Partition::of(backend_, ops_);
  if (ops_.inputs.angles) backend_.write_values(ops_.inputs.angles, rope_angles(config_.model, config_.model.context));
}

void Stepper::reshard(Sharding sharding) {
  if (sharding == ops_.sharding) return;
  microbatch_.reset();
  ops_ = StepOps(config_, backend_.gpu_stream() != nullptr, sharding);
  allocate();
}

void Stepper::run(const std::vector<Op>& ops) const {
  for (const Op& op : ops) backend_.run(op);
}

double Stepper::to_mean() const {
  return 1 / (fixed_point_unit(ops_.fraction_bits) * static_cast<double>(config_.train.microbatches));
}

StepRecord Stepper::attempt(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options) {
  backend_.announce(step, group.seats());
  const bool sums = std::ranges::any_of(assignment, &Task::summed);
  if (sums) {
    checks_shards_ = options.shards;
    run(ops_.memory);
  }
  Executor sum(partition_->schedule(group, checks_shards_), backend_, group);
  Share own = work(group, step, assignment, options, sum);
  own.rank.left = replica();
  own.rank.found = partition_->measure();
  if (sums) reduce(group, sum, own.rank);
  own.grad_norm = grad_norm_;

  StepRecord record;
  record.step = step;
  record.learning_rate = learning_rate(config_.optimizer, step);
  record.loss_scale = scalars().loss_scale;
  std::vector<Ballot> norms;
  if (options.guards) readings_.assign(config_.train.microbatches, {});
  for (Share& share : group.gather(own)) {
    for (Reading& reading : share.readings) readings_.at(reading.microbatch) = std::move(reading);
    if (!share.refusal.empty()) throw SharedError(Exit::bad_input, share.refusal);
    record.ranks.push_back(share.rank);
    record.microbatches.insert(record.microbatches.end(), share.summed.begin(), share.summed.end());
    record.rechecks.insert(record.rechecks.end(), share.rechecks.begin(), share.rechecks.end());
    norms.push_back({share.rank.rank, std::bit_cast<Digest>(share.grad_norm)});
  }
  record.grad_norm = std::bit_cast<double>(majority(norms).value_or(norms.front().value));
  if (sums) checks_shards_ |= std::ranges::count(norms, norms.front().value, &Ballot::value) < std::ssize(norms);
  summarize(record);
  return record;
}

Stepper::Share Stepper::work(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options,
                             Executor& sum) {
  const Stopwatch clock;
  const int rank = group.self().rank;
  const auto own_sums =
      std::ranges::count_if(assignment, [&](const Task& task) { return task.summed && task.rank == rank; });
  Share share;
  share.rank.rank = rank;
  try {
    for (const Task& task : assignment) {
      if (task.rank != rank) continue;
      const auto contribution = !task.summed           ? Contribution::none
                                : share.summed.empty() ? Contribution::first
                                                       : Contribution::further;
      const bool overlaps = task.summed && std::ssize(share.summed) + 1 == own_sums;
      const bool guarded = options.guards && task.summed;
      const auto rides = [&](const Rider& rider) {
        if (rider.kind == Rider::Kind::op_digest) return options.op_digests;
        if (rider.kind == Rider::Kind::sample) return guarded && config_.guard.statistics;
        return guarded && checks_product(step, task.microbatch, rider.check);
      };
      const Digest tokens = feed(step, task.microbatch, contribution);
      compute(rides, overlaps ? &sum : nullptr);
      const auto tallies = backend_.read_values<Tally>(ops_.gradient_tallies);
      if (task.summed) __builtin_add_overflow(share.rank.owed, add_up(tallies).checksum(), &share.rank.owed);
      (task.summed ? share.summed : share.rechecks)
          .push_back({task.microbatch, rank, result_of(tokens, tallies, options.op_digests)});
      if (guarded) share.readings.push_back(reading_of(step, task.microbatch, tallies));
    }
  } catch (const Error& error) {
    if (error.exit() != Exit::bad_input) throw;
    share.refusal = error.what();
  }
  if (share.summed.empty() && std::ranges::any_of(assignment, &Task::summed)) run(ops_.clear);
  share.rank.compute_seconds = static_cast<float>(clock.seconds());
  return share;
}

Digest Stepper::feed(int64_t step, int microbatch, Contribution contribution) {
  const Batch batch = data_.microbatch(step, microbatch);
  const auto tokens = static_cast<float>(batch.tokens.size());
  backend_.write_values(ops_.inputs.tokens, batch.tokens);
  backend_.write_values(ops_.inputs.targets, batch.targets);
  backend_.write_value(ops_.inputs.scalars, MicrobatchScalars{.dropout_key = random_bits(config_.seed, Purpose::dropout,
                                                                                         step, microbatch)[0],
                                                              .loss_gradient = scalars().loss_scale / tokens,
                                                              .unscale = 1 / scalars().loss_scale,
                                                              .contribution = contribution});
  return batch.digest();
}

void Stepper::compute(const std::function<bool(const Rider&)>& rides, Executor* overlap) {
  for (size_t done = 0; done < microbatch_->ops().size();) {
    const std::vector<Rider>& riders = ops_.instruments.riders[done];
    for (const Rider& rider : riders) {
      if (rides(rider)) run(rider.before);
    }
    const Op& op = microbatch_->ops()[done++];
    const bool is_sampled = !riders.empty() && riders[0].kind == Rider::Kind::sample && rides(riders[0]);
    is_sampled ? backend_.run_pair(op, riders[0].after[0]) : backend_.run(op);
    for (const Rider& rider : std::span(riders).subspan(is_sampled ? 1 : 0)) {
      if (rides(rider)) run(rider.after);
    }
    if (overlap != nullptr) overlap->run_ready(done);
  }
}

Result Stepper::compute_through(int64_t step, int microbatch, const OpRunner& runner) {
  const Digest tokens = feed(step, microbatch, Contribution::none);
  for (const Op& op : microbatch_->ops()) runner(op);
  return result_of(tokens, backend_.read_values<Tally>(ops_.gradient_tallies), false);
}

std::vector<Op> Stepper::script() const {
  std::vector<Op> ops;
  const auto append = [&](const std::vector<Op>& more) { ops.insert(ops.end(), more.begin(), more.end()); };
  for (const auto* part : {&ops_.clear, &ops_.memory, &microbatch_->ops()}) append(*part);
  for (const Bucket& bucket : ops_.buckets) {
    append(bucket.send);
    append(bucket.receive);
  }
  for (const auto* part : {&ops_.norm, &ops_.update, &ops_.digest}) append(*part);
  return ops;
}

void Stepper::prime(int64_t step, int microbatch) {
  feed(step, microbatch, Contribution::further);
  backend_.write_value(ops_.adam_scalars, adam_scalars(config_.optimizer, step, scalars().updates + 1, to_mean(), 0));
}

Result Stepper::result_of(Digest tokens, const std::vector<Tally>& tallies, bool with_op_digests) const {
  const float loss = backend_.read_values<float>(ops_.loss_sum)[0] / static_cast<float>(ops_.inputs.tokens.rows);
  const Tally total = add_up(tallies);
  Result result{.tokens = tokens, .out_of_range = true, .tensors = {}};
  if (total.out_of_range == 0 && std::isfinite(loss)) {
    result = {tokens, false, loss, std::sqrt(total.squares), total.checksum(), total.digest, {}};
    for (size_t i = 0; config_.ledger_tensors && i < tallies.size(); ++i) result.tensors.push_back(tallies[i].digest);
  }
  if (with_op_digests) {
    const Instruments& instruments = ops_.instruments;
    const auto words = backend_.read_values<Digest>(instruments.op_digests);
    result.ops.resize(instruments.addresses.size());
    for (size_t i = 0; i < instruments.digest_owners.size(); ++i) result.ops[instruments.digest_owners[i]] += words[i];
  }
  return result;
}

bool Stepper::checks_product(int64_t step, int microbatch, size_t check) const {
  return unit_interval(random_bits(check, Purpose::guards, step, microbatch)[0]) < config_.guard.abft_rate;
}

Reading Stepper::reading_of(int64_t step, int microbatch, const std::vector<Tally>& tallies) const {
  const Instruments& instruments = ops_.instruments;
  Reading reading{microbatch};
  if (config_.guard.statistics) {
    const auto samples = backend_.read_values<float>(instruments.samples);
    const size_t each = instruments.samples.columns;
    for (size_t t = 0; t < tallies.size(); ++t)
      reading.tensors.push_back(read_tensor(tallies[t].squares, {&samples[t * each], each}, scalars().loss_scale));
  }
  for (size_t i = 0; i < instruments.product_checks.size() && reading.failure.empty(); ++i) {
    if (!checks_product(step, microbatch, i)) continue;
    reading.failure = judge_product(instruments.product_checks[i], backend_).value_or("");
    if (!reading.failure.empty()) reading.failed_product = instruments.product_checks[i].address;
  }
  return reading;
}

void Stepper::reduce(Group& group, Executor& sum, RankRecord& record) {
  const Stopwatch watch;
  sum.run_rest();
  const Tally received = partition_->received(group, checks_shards_);
  record.sent = add_up(backend_.read_values<Tally>(ops_.sent_tallies)).checksum();
  record.received = received.checksum();
  record.sum = received.digest;
  record.reduce_seconds = static_cast<float>(watch.seconds());
  grad_norm_ = std::sqrt(backend_.read_values<double>(ops_.sum_squares)[0]) * to_mean();
}

void Stepper::commit(Group& group, StepRecord& record) {
  partition_->scalars = record.skipped ? after_skip(scalars()) : after_update(config_.train, scalars());
  if (!record.skipped) {
    backend_.write_value(ops_.adam_scalars,
                         adam_scalars(config_.optimizer, record.step, scalars().updates, to_mean(), grad_norm_));
  }
  record.committed = true;
  partition_->update(group, record, checks_shards_);
}

std::vector<Replica> Stepper::digest_shards(int64_t shards) const {
  std::vector<Replica> digests(shards);
  for (int64_t shard = 0; shard < shards; ++shard) {
    const Span span = shard_span(layout().size(), shard_size_for(layout().size(), shards), shard);
    digests[shard] = take_digests(backend_, ops_, ops_.digest_of(ops_.held.within(span)));
  }
  return digests;
}

void Stepper::restore(const HostState& state) {
  const int64_t size = layout().size();
  require(state.parameters() == size, "a state fits its model");
  partition_->restore(state.scalars, [&](int64_t part, Span chunk, std::span<float> values) {
    std::copy_n(&state.values[part * size + chunk.first], chunk.count, values.begin());
  });
}

void Stepper::copy_state(HostState& state) const {
  state.scalars = scalars();
  partition_->copy_values(state);
}

}  // namespace lockstep
