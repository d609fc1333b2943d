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
  /// For each row of the result table that is in use, its task and the digest of its tokens. They are not sent.
  std::vector<std::pair<Task, Digest>> rows;
  auto fields() { return std::tie(rank, summed, rechecks, readings, grad_norm, refusal); }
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
  partition_ = Partition::of(backend_, ops_, microbatch_->ops());
  if (ops_.inputs.angles) backend_.write_values(ops_.inputs.angles, rope_angles(config_.model, config_.model.context));
}

void Stepper::reshard(Sharding sharding) {
  if (sharding == ops_.sharding) return;
  microbatch_.reset();
  ops_ = StepOps(config_, backend_.gpu_stream() != nullptr, sharding);
  allocate();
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
  Executor executor(schedule, backend_, group);
  Share own;
  own.rank.rank = group.self().rank;
  const auto compute_seconds = backend_.timed([&] { compute(step, assignment, options, executor, own); });
  executor.run(schedule.measure);
  const auto reduce_seconds = backend_.timed([&] {
    if (sums) executor.finish_reduce();
  });
  collect(step, options, own);
  own.rank.compute_seconds = static_cast<float>(compute_seconds());
  own.rank.before = replica();
  own.rank.after_compute = partition_->measured();
  if (sums) {
    const Tally received = partition_->received(group, checks_sum);
    own.rank.sent = add_up(partition_->results.read_values<Tally>(ops_.sent_tallies)).checksum();
    own.rank.received = received.checksum();
    own.rank.sum = received.digest;
    own.rank.reduce_seconds = static_cast<float>(reduce_seconds());
    grad_norm_ = std::sqrt(partition_->results.read_values<double>(ops_.sum_squares)[0]) * to_mean();
  }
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
  record.grad_norm = std::bit_cast<double>(majority(norms, 0).value_or(norms.front().value));
  if (sums && std::ranges::count(norms, norms.front().value, &Ballot::value) < std::ssize(norms))
    shards_ = std::max(shards_, AttemptOptions::Shards::twice);
  summarize(record);
  return record;
}

void Stepper::compute(int64_t step, const Assignment& assignment, AttemptOptions options, Executor& executor,
                      Share& share) {
  const int rank = share.rank.rank;
  const auto own_sums =
      std::ranges::count_if(assignment, [&](const Task& task) { return task.summed && task.rank == rank; });
  int64_t summed = 0;
  try {
    for (const Task& task : assignment) {
      if (task.rank != rank) continue;
      if (options.locates_overflow) {
        share.rechecks.push_back({task.microbatch, rank, locate_overflow(step, task.microbatch)});
        continue;
      }
      if (std::ssize(share.rows) == partition_->results.rows()) collect(step, options, share);
      partition_->results.select(std::ssize(share.rows));
      const auto contribution = !task.summed  ? Contribution::none
                                : summed == 0 ? Contribution::first
                                              : Contribution::further;
      share.rows.emplace_back(task, feed(step, task.microbatch, contribution));
      const bool guarded = options.guards && task.summed;
      const auto is_wanted = [&](const Instrument& instrument) {
        if (instrument.kind == Instrument::Kind::op_digest) return options.op_digests;
        if (instrument.kind == Instrument::Kind::sample) return guarded && config_.guard.statistics;
        return guarded && checks_product(step, task.microbatch, instrument.check);
      };
      executor.run_microbatch(is_wanted, task.summed && ++summed == own_sums);
    }
  } catch (const Error& error) {
    if (error.exit() != Exit::bad_input) throw;
    share.refusal = error.what();
  }
  if (summed == 0 && std::ranges::any_of(assignment, &Task::summed)) backend_.run_all(ops_.clear);
}

void Stepper::collect(int64_t step, AttemptOptions options, Share& share) {
  ResultTable& results = partition_->results;
  results.fetch(std::ssize(share.rows));
  for (int64_t row = 0; const auto& [task, tokens] : std::exchange(share.rows, {})) {
    results.select(row++);
    (task.summed ? share.summed : share.rechecks)
        .push_back({task.microbatch, task.rank, result_of(results, tokens, options.op_digests)});
    if (!task.summed) continue;
    __builtin_add_overflow(share.rank.expected_checksum,
                           add_up(results.read_values<Tally>(ops_.gradient_tallies)).checksum(),
                           &share.rank.expected_checksum);
    if (options.guards) share.readings.push_back(reading_of(results, step, task.microbatch));
  }
  results.select(0);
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

Result Stepper::compute_through(int64_t step, int microbatch, const OpRunner& runner) {
  const Digest tokens = feed(step, microbatch, Contribution::none);
  for (const Op& op : microbatch_->ops()) runner(op);
  return result_of(backend_, tokens, false);
}

Result Stepper::locate_overflow(int64_t step, int microbatch) {
  const Instruments& instruments = ops_.instruments;
  const Digest tokens = feed(step, microbatch, Contribution::none);
  size_t first = instruments.addresses.size();
  for (size_t position = 0, word = 0; const Op& op : microbatch_->ops()) {
    backend_.run(op);
    for (const Instrument& instrument : instruments.by_op[position++]) {
      if (instrument.kind != Instrument::Kind::op_digest) continue;
      backend_.run_all(instrument.after);
      const size_t address = instruments.digest_owners[std::exchange(word, word + instrument.after.size())];
      if (address < first && !std::isfinite(largest_in(op.outputs(), backend_))) first = address;
    }
  }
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

Update Stepper::commit(Group& group, const StepRecord& attempt) {
  partition_->scalars = attempt.skipped ? after_skip(scalars()) : after_update(config_.train, scalars());
  if (!attempt.skipped) {
    backend_.write_value(ops_.adam_scalars,
                         adam_scalars(config_.optimizer, attempt.step, scalars().updates, to_mean(), grad_norm_));
  }
  return partition_->update(group, attempt, shards_);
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
