#include "trainer/step/stepper.h"

#include <algorithm>
#include <cmath>

#include "kernels/numbers/fixed_point.h"
#include "kernels/numbers/philox.h"
#include "kernels/numbers/portable.h"
#include "trainer/step/abft.h"
#include "trainer/step/optimizer.h"
#include "trainer/workload/vote.h"

namespace lockstep {

/// What one rank tells the others about an attempt.
struct Stepper::Share {
  RankRecord rank;
  std::vector<Execution> summed;
  std::vector<Execution> rechecks;
  std::vector<Reading> readings;
  double grad_norm = 0;
  /// Bad data is found by one rank and must stop all of them.
  std::string refusal;
  std::optional<ShardedStep> sharded;
  auto fields() { return std::tie(rank, summed, rechecks, readings, grad_norm, refusal, sharded); }

  struct Round {
    /// None if this rank only served the others.
    const Task* task = nullptr;
    const Senders* senders = nullptr;
    Digest tokens = 0;
    std::optional<Result> located{};
  };
  /// Neither is sent. The rounds are those whose rows of the result table are in use.
  std::vector<Senders> senders;
  std::vector<Round> rounds;
};

struct Stepper::Totals {
  std::string refusal;
  bool norms_differ = false;
  bool skipped = false;
  double loss = 0;
  double grad_norm = 0;
  RankRecord first;
  auto fields() { return std::tie(refusal, norms_differ, skipped, loss, grad_norm, first); }
};

StateSource initial_state(const Config& config) {
  portable::set_floating_point_environment();
  const auto layout = std::make_shared<const Layout>(config.model);
  return {{.loss_scale = first_loss_scale(config.train)},
          layout->size(),
          [layout, seed = config.seed](int64_t part, Span span, std::span<float> values) {
            if (part == 0) return initialize_weights(*layout, seed, values, span.first);
            std::ranges::fill(values, 0.F);
          }};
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
  partition_ = Partition::of(backend_, ops_, microbatch_->ops());
  if (ops_.inputs.angles) backend_.write_values(ops_.inputs.angles, rope_angles(config_.model, config_.model.context));
}

void Stepper::reshard(Group& group, Sharding sharding) {
  group.run_checked([&] {
    if (sharding == ops_.sharding && !shards_on_restoring_) return;
    partition_.reset();
    microbatch_.reset();
    ops_ = StepOps(config_, backend_.gpu_stream() != nullptr, sharding);
    allocate();
  });
  partition_->join(group);
}

Residence Stepper::residence() const {
  if (shards_on_restoring_ || ops_.is_sharded()) return Residence::sharded;
  return ops_.is_streamed() ? Residence::streamed : Residence::whole;
}

void Stepper::restore(Group& group, const StateSource& state) {
  const int64_t shards = config_.train.shard_ranks > 1 ? config_.train.shard_ranks : group.size();
  if (shards_on_restoring_) reshard(group, Sharding::among(group.size(), group.index(), shards));
  if (!partition_->restore_side_by_side(group, state)) group.run_checked_at_length([&] { restore(state); });
}

double Stepper::to_mean() const {
  return 1 / (fixed_point_unit(ops_.fraction_bits) * static_cast<double>(config_.train.microbatches));
}

StepRecord Stepper::attempt(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options) {
  backend_.announce(step, group.seats());
  const bool sums = std::ranges::any_of(assignment, &Task::summed);
  if (sums) {
    shards_ = options.shards;
    backend_.run_all(ops_.memory);
  }
  const bool checks_sum = shards_ != AttemptOptions::Shards::unchecked;
  const StepSchedule& schedule = partition_->schedule(group, checks_sum);
  Executor executor = partition_->executor(group, schedule);
  Share own;
  own.rank.rank = group.self().rank;
  const auto compute_seconds = backend_.timed([&] { compute(group, step, assignment, options, executor, own); });
  executor.run(schedule.measure);
  const auto reduce_seconds = backend_.timed([&] {
    if (sums) executor.finish_reduce();
  });
  collect(step, options, own);
  own.rank.compute_seconds = static_cast<float>(compute_seconds());
  own.rank.before = replica();
  own.rank.after_compute = partition_->measured();
  if (sums) {
    partition_->measure_sum(group, checks_sum, own.rank);
    own.rank.reduce_seconds = static_cast<float>(reduce_seconds());
    grad_norm_ = std::sqrt(partition_->results.read_values<double>(ops_.sum_squares)[0]) * to_mean();
  }
  own.grad_norm = grad_norm_;
  own.sharded = partition_->take_traffic();

  StepRecord record;
  record.step = step;
  record.learning_rate = learning_rate(config_.optimizer, step);
  record.loss_scale = scalars().loss_scale;
  std::vector<Share> shares = group.gather(own, options.reader);
  Totals totals = shares.empty() ? Totals() : assemble(std::move(shares), options.guards, record);
  if (options.reader) totals = group.share(totals, *options.reader);
  if (!totals.refusal.empty()) throw SharedError(Exit::bad_input, totals.refusal);
  if (sums && totals.norms_differ) shards_ = std::max(shards_, AttemptOptions::Shards::twice);
  record.skipped = totals.skipped;
  record.loss = totals.loss;
  record.grad_norm = totals.grad_norm;
  if (record.ranks.empty()) record.ranks = {totals.first};
  return record;
}

Stepper::Totals Stepper::assemble(std::vector<Share> shares, bool has_readings, StepRecord& record) {
  Totals totals;
  std::vector<Ballot> norms;
  norms.reserve(shares.size());
  if (has_readings) readings_.resize(config_.train.microbatches);
  if (const auto& sharded = shares.front().sharded) record.sharded = ShardedStep{sharded->shards};
  for (Share& share : shares) {
    for (Reading& reading : share.readings) readings_.at(reading.microbatch) = std::move(reading);
    if (totals.refusal.empty()) totals.refusal = share.refusal;
    record.ranks.push_back(share.rank);
    std::ranges::move(share.summed, std::back_inserter(record.microbatches));
    std::ranges::move(share.rechecks, std::back_inserter(record.rechecks));
    norms.push_back({share.rank.rank, std::bit_cast<Digest>(share.grad_norm)});
    if (!share.sharded) continue;
    record.sharded->ranks.push_back(share.sharded->ranks.front());
    std::ranges::move(share.sharded->damaged, std::back_inserter(record.sharded->damaged));
  }
  const Digest first = norms.front().value;
  totals.norms_differ = std::ranges::count(norms, first, &Ballot::value) < std::ssize(norms);
  totals.grad_norm = std::bit_cast<double>(totals.norms_differ ? majority(norms, 0).value_or(first) : first);
  totals.first = record.ranks.front();

  std::ranges::sort(record.microbatches, {}, &Execution::microbatch);
  for (const Execution& execution : record.microbatches) {
    totals.loss += execution.result.loss;
    totals.skipped |= execution.result.out_of_range;
  }
  totals.loss /= static_cast<double>(std::max<size_t>(record.microbatches.size(), 1));
  if (totals.skipped) totals.loss = totals.grad_norm = std::numeric_limits<double>::quiet_NaN();
  return totals;
}

void Stepper::compute(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options,
                      Executor& executor, Share& share) {
  const auto is_own = [&](const Task& task) { return task.rank == share.rank.rank; };
  const auto own_sums =
      std::ranges::count_if(assignment, [&](const Task& task) { return task.summed && is_own(task); });
  if (std::ranges::any_of(assignment, &Task::summed)) partition_->begin_sum(own_sums);
  share.senders = partition_->rounds(group, assignment);
  int64_t summed = 0;
  for (auto next = assignment.begin(); const Senders& senders : share.senders) {
    if (std::ssize(share.rounds) == partition_->results.rows()) collect(step, options, share);
    partition_->results.select(std::ssize(share.rounds));
    Share::Round& round = share.rounds.emplace_back(Share::Round{nullptr, &senders});
    next = std::find_if(next, assignment.end(), is_own);
    if (next == assignment.end()) {
      executor.run_through({}, senders);
      continue;
    }
    const Task& task = *(round.task = &*next++);
    try {
      round.tokens =
          feed(step, task.microbatch, task.summed ? partition_->contribution(summed == 0) : Contribution::none);
    } catch (const Error& error) {
      if (error.exit() != Exit::bad_input) throw;
      // The others may be waiting for this round, so it is done with the tokens that are there.
      if (share.refusal.empty()) share.refusal = error.what();
    }
    if (options.locates_overflow) {
      round.located = locate_overflow(round.tokens, executor);
      continue;
    }
    const bool guarded = options.guards && task.summed;
    const auto is_wanted = [&](const Instrument& instrument) {
      if (instrument.kind == Instrument::Kind::op_digest) return options.op_digests;
      if (instrument.kind == Instrument::Kind::sample) return guarded && config_.guard.statistics;
      return guarded && checks_product(step, task.microbatch, instrument.check);
    };
    executor.run_microbatch(is_wanted, task.summed && ++summed == own_sums, senders);
  }
}

void Stepper::collect(int64_t step, AttemptOptions options, Share& share) {
  ResultTable& results = partition_->results;
  results.fetch(std::ssize(share.rounds));
  for (int64_t row = 0; const auto& [task, senders, tokens, located] : std::exchange(share.rounds, {})) {
    results.select(row++);
    partition_->count_traffic(results, ops_.moves, *senders);
    if (task == nullptr) continue;
    (task->summed ? share.summed : share.rechecks)
        .push_back({task->microbatch, task->rank, located ? *located : result_of(results, tokens, options.op_digests)});
    if (!task->summed) continue;
    __builtin_add_overflow(share.rank.expected_checksum,
                           add_up(results.read_values<Tally>(ops_.gradient_tallies)).checksum(),
                           &share.rank.expected_checksum);
    if (options.guards) share.readings.push_back(reading_of(results, step, task->microbatch));
  }
  results.select(0);
}

Digest Stepper::feed(int64_t step, int microbatch, Contribution contribution) {
  const auto tokens = static_cast<float>(ops_.inputs.tokens.rows);
  backend_.write_value(ops_.inputs.scalars, MicrobatchScalars{.dropout_key = random_bits(config_.seed, Purpose::dropout,
                                                                                         step, microbatch)[0],
                                                              .loss_gradient = scalars().loss_scale / tokens,
                                                              .unscale = 1 / scalars().loss_scale,
                                                              .contribution = contribution});
  const Batch batch = data_.microbatch(step, microbatch);
  backend_.write_values(ops_.inputs.tokens, batch.tokens);
  backend_.write_values(ops_.inputs.targets, batch.targets);
  return batch.digest();
}

Result Stepper::compute_through(int64_t step, int microbatch, const OpRunner& runner) {
  const Digest tokens = feed(step, microbatch, Contribution::none);
  const auto alone = solo_group({});
  partition_->executor(*alone, partition_->schedule(*alone, true)).run_through(runner);
  return result_of(backend_, tokens, false);
}

Result Stepper::locate_overflow(Digest tokens, Executor& executor) {
  const Instruments& instruments = ops_.instruments;
  size_t first = instruments.addresses.size(), position = 0, word = 0;
  executor.run_through([&](const Op& op) {
    backend_.run(op);
    for (const Instrument& instrument : instruments.by_op[position++]) {
      if (instrument.kind != Instrument::Kind::op_digest) continue;
      backend_.run_all(instrument.after);
      const size_t address = instruments.digest_owners[std::exchange(word, word + instrument.after.size())];
      if (address < first && !std::isfinite(largest_in(op.outputs(), backend_))) first = address;
    }
  });
  Result result = result_of(backend_, tokens, true);
  // Machines need not agree on what follows a NaN.
  result.ops.resize(result.out_of_range ? first : 0);
  if (result.out_of_range) result.ops.push_back(0);
  return result;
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

Result Stepper::result_of(Backend& from, Digest tokens, bool with_op_digests) const {
  const auto tallies = from.read_values<Tally>(ops_.gradient_tallies);
  const float loss = from.read_values<float>(ops_.loss_sum)[0] / static_cast<float>(ops_.inputs.tokens.rows);
  const Tally total = add_up(tallies);
  Result result{.tokens = tokens, .out_of_range = true, .tensors = {}};
  if (total.out_of_range == 0 && std::isfinite(loss)) {
    result = {tokens, false, loss, std::sqrt(total.squares), total.checksum(), total.digest, {}};
    for (size_t i = 0; config_.ledger_tensors && i < tallies.size(); ++i) result.tensors.push_back(tallies[i].digest);
  }
  if (with_op_digests) {
    const Instruments& instruments = ops_.instruments;
    const auto words = from.read_values<Digest>(instruments.op_digests);
    result.ops.resize(instruments.addresses.size());
    for (size_t i = 0; i < instruments.digest_owners.size(); ++i) result.ops[instruments.digest_owners[i]] += words[i];
  }
  return result;
}

bool Stepper::checks_product(int64_t step, int microbatch, size_t check) const {
  return unit_interval(random_bits(check, Purpose::guards, step, microbatch)[0]) < config_.guard.abft_rate;
}

Reading Stepper::reading_of(Backend& from, int64_t step, int microbatch) const {
  const Instruments& instruments = ops_.instruments;
  Reading reading{microbatch};
  if (config_.guard.statistics) {
    const auto tallies = from.read_values<Tally>(ops_.gradient_tallies);
    const auto samples = from.read_values<float>(instruments.samples);
    const size_t each = instruments.samples.columns;
    for (size_t t = 0; t < tallies.size(); ++t)
      reading.tensors.push_back(read_tensor(tallies[t].squares, {&samples[t * each], each}, scalars().loss_scale));
  }
  for (size_t i = 0; i < instruments.product_checks.size() && reading.failure.empty(); ++i) {
    if (!checks_product(step, microbatch, i)) continue;
    reading.failure = judge_product(instruments.product_checks[i], from).value_or("");
    if (!reading.failure.empty()) reading.failed_product = instruments.product_checks[i].address;
  }
  return reading;
}

Update Stepper::commit(Group& group, const StepRecord& attempt, std::optional<int> reader) {
  partition_->scalars = attempt.skipped ? after_skip(scalars()) : after_update(config_.train, scalars());
  if (!attempt.skipped) {
    backend_.write_value(ops_.adam_scalars,
                         adam_scalars(config_.optimizer, attempt.step, scalars().updates, to_mean(), grad_norm_));
  }
  const OwnUpdate own = partition_->update(group, attempt, shards_);
  Update update{{}, own.check};
  for (const OwnUpdate& theirs : group.gather(own, reader)) {
    update.replicas.push_back(theirs.replica);
    if (theirs.shard) update.shards.push_back(*theirs.shard);
  }
  return update;
}

std::vector<Replica> Stepper::digest_shards(const StepRecord& record) const {
  std::vector<Replica> digests(record.shard_count());
  const ShardMap map(layout(), std::ssize(digests), record.sharded.has_value());
  for (const StateView& piece : ops_.pieces) {
    for (const auto& [span, owner] : map.within(piece.span))
      digests[owner] += take_digests(backend_, ops_, ops_.digest_of({piece.within(span)}));
  }
  return digests;
}

void Stepper::copy_state(HostState& state) const {
  const StateSource source = partition_->source().value();
  state.scalars = source.scalars;
  state.values.resize(HostState::kParts * source.parameters);
  for (int64_t part = 0; part < HostState::kParts; ++part) source.read(part, {0, source.parameters}, state.part(part));
}

}  // namespace lockstep
