#include "triage/campaign/workloads/training.h"

#include <algorithm>
#include <cmath>

#include "kernels/numbers/fixed_point.h"
#include "kernels/ops/profiler.h"
#include "kernels/support/console.h"
#include "trainer/step/abft.h"
#include "trainer/step/optimizer.h"

namespace lockstep::campaign {
namespace {

constexpr int kCostRounds = 9;

/// Checksums change no bit, and a trial runs only those of the product that it strikes.
Config with_checksums(Config config) {
  config.guard.abft_ops = {"*"};
  return config;
}

}  // namespace

std::string glob_for(const Address& address) { return address.product().in_any_layer(); }

Training::Training(const Scenario& scenario, int64_t input, Backend& backend)
    : Specimen(backend),
      scenario_(scenario),
      config_(with_checksums(scenario.config)),
      stepper_(config_, backend, *scenario.data) {
  const StepOps& ops = stepper_.ops();
  const int64_t step = scenario.start->header.step + 1 + input;
  stepper_.restore(scenario.state());
  const auto alone = solo_group({});
  Assignment others = deal(config_.train.microbatches, alone->seats());
  others.erase(others.begin());
  if (!others.empty()) stepper_.attempt(*alone, step, others);
  stepper_.prime(step, 0);
  for (const Tensor& tensor : {ops.held.master, ops.moments, ops.accumulator})
    first_values_.emplace_back(tensor, backend.read_values<std::byte>(tensor));
  if (stepper_.weights().type != Type::fp32)
    first_values_.emplace_back(stepper_.weights(), backend.read_values<std::byte>(stepper_.weights()));

  add_ops(stepper_.microbatch_ops());
  for (const Bucket& bucket : ops.buckets) add_ops({bucket.receive.back()});
  add_ops(ops.norm);
  list_moments();
  before_[ops_.size()] = [this, step, &ops] {
    const double to_mean = 1 / (fixed_point_unit(ops.fraction_bits) * static_cast<double>(config_.train.microbatches));
    const double norm = std::sqrt(backend_.read_values<double>(ops.sum_squares)[0]) * to_mean;
    backend_.write_value(ops.adam_scalars,
                         adam_scalars(config_.optimizer, step, scenario_.scalars.updates + 1, to_mean, norm));
  };
  add_ops(ops.update);
  take_reference(ops.buffers, ops.layout, stepper_.weights());
}

void Training::list_moments() {
  const StepOps& ops = stepper_.ops();
  for (const Parameter& p : ops.layout.parameters()) {
    places_.push_back({Target::optimizer, "memory/all/moments", "adam.m." + p.name(), "first moment", p.place,
                       p.in(ops.held.m), p.offset, ops_.size()});
    places_.push_back({Target::optimizer, "memory/all/moments", "adam.v." + p.name(), "second moment", p.place,
                       p.in(ops.held.v), ops.layout.size() + p.offset, ops_.size()});
    if (stepper_.weights().type == Type::fp32) continue;
    places_.push_back({Target::optimizer, "memory/all/master", "master." + p.name(), "master weights", p.place,
                       p.in(ops.held.master), p.offset, ops_.size()});
  }
}

void Training::reset() {
  for (const auto& [tensor, bytes] : first_values_) backend_.write(tensor, bytes);
}

Output Training::observe() {
  const StepOps& ops = stepper_.ops();
  HostState state;
  stepper_.copy_state(state);
  Output output{"", std::move(state.values), {}, backend_.read_values<float>(ops.loss_sum)[0]};
  output.loss /= static_cast<double>(ops.inputs.tokens.rows);
  bool is_finite = std::isfinite(output.loss);
  for (const float value : output.values) is_finite &= std::isfinite(value);
  for (const Tally& tally : backend_.read_values<Tally>(ops.gradient_tallies)) {
    is_finite &= std::isfinite(tally.squares);
    if (tally.out_of_range != 0) output.failure = "range";
  }
  if (!is_finite) output.failure = "nan";
  return output;
}

std::optional<double> Training::update_error(const Output& output) const {
  const std::span<const float> before = scenario_.start->state.weights();
  double error = 0;
  double update = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    const double right = reference().values[i];
    error += (output.values[i] - right) * (output.values[i] - right);
    update += (right - before[i]) * (right - before[i]);
  }
  return error == 0 ? 0 : std::sqrt(error / update);
}

const Instrument* Training::checksum_of(size_t position) const {
  const auto& instruments = stepper_.ops().instruments.by_op;
  if (position >= instruments.size()) return nullptr;
  const auto found = std::ranges::find(instruments[position], Instrument::Kind::product_check, &Instrument::kind);
  return found != instruments[position].end() ? &*found : nullptr;
}

void Training::run_checked(size_t position, const std::function<void()>& between) {
  const Instrument& instrument = *checksum_of(position);
  backend_.run_all(instrument.before);
  backend_.run(ops_[position]);
  between();
  backend_.run_all(instrument.after);
}

std::optional<bool> Training::strike_at(const Place& place, const std::function<void()>& strike) {
  const Instrument* instrument = place.name.empty() ? checksum_of(place.next - 1) : nullptr;
  if (instrument == nullptr) return Specimen::strike_at(place, strike);
  const ProductCheck& check = stepper_.ops().instruments.product_checks[instrument->check];
  seek(place.next - (check.digests ? 2 : 1));
  if (check.digests) run_checked(place.next - 2, [] {});
  run_checked(place.next - 1, strike);
  return judge_product(check, backend_).has_value();
}

std::map<std::string, double> Training::measure_checksum_costs() {
  const size_t count = stepper_.microbatch_ops().size();
  // The least time of each op, and of its checksum, since noise only adds.
  std::vector<double> plain(count, std::numeric_limits<double>::infinity());
  std::vector<double> checked = plain;
  for (int round = 0; round < 2 * kCostRounds; ++round) {
    reset();
    for (size_t i = 0; i < count; ++i) {
      const Instrument* instrument = round % 2 == 1 ? checksum_of(i) : nullptr;
      const Stopwatch watch;
      if (instrument == nullptr) backend_.run(ops_[i]);
      if (instrument != nullptr) run_checked(i, [] {});
      if (instrument != nullptr && !ops_[i].address.is_sums())
        judge_product(stepper_.ops().instruments.product_checks[instrument->check], backend_);
      backend_.read_values<float>(stepper_.ops().loss_sum);  // Waits for a GPU.
      double& least = (round % 2 == 1 ? checked : plain)[i];
      least = std::min(least, watch.seconds());
    }
  }
  double total = 0;
  for (const double seconds : plain) total += seconds;
  std::map<std::string, double> costs;
  for (size_t i = 0; i < count; ++i) {
    if (checksum_of(i) != nullptr) costs[glob_for(ops_[i].address)] += std::max(checked[i] - plain[i], 1e-9) / total;
  }
  return costs;
}

}  // namespace lockstep::campaign
