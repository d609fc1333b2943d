#include "triage/campaign/coverage.h"

#include <algorithm>

#include "kernels/collectives/threads.h"
#include "kernels/faults/injector.h"
#include "trainer/config/keys.h"
#include "trainer/run/train.h"
#include "trainer/step/stepper.h"
#include "trainer/store/run_writer.h"
#include "triage/campaign/instruction/child.h"
#include "triage/triage.h"

namespace lockstep::campaign {
namespace {

constexpr int kDevices = 3;
/// The statistical guards need a history.
constexpr int64_t kCalmSteps = 6;
/// A trial begins up to this many steps after the checkpoint's, so that shadow rounds fall anywhere in it.
constexpr int64_t kMostShift = 10'000;
/// A trial has hung if it takes this many times as long as its microbatches, and this much more.
constexpr double kHangFactor = 1000;
constexpr double kHangSeconds = 60;

class Drill {
 public:
  Drill(const Settings& settings, const Scenario& scenario, const Strike& strike, Dice& dice, Path folder)
      : scenario_(scenario),
        config_(scenario.config),
        folder_(std::move(folder)),
        first_(scenario.start->header.step + dice.below(kMostShift)),
        struck_(first_ + kCalmSteps + 1),
        culprit_(fmt::format("campaign/cpu{}", dice.below(std::min<int64_t>(kDevices, config_.train.microbatches)))),
        faults_{strike.as_fault(culprit_, struck_)} {
    config_.train.steps = struck_ + settings.coverage.steps - 1;
    config_.train.validate_every = 0;
    config_.guard.action = GuardAction::stop;
    config_.guard.probe = 0;  // They go by the clock, and a trial must come out the same again.
    config_.checkpoint = {.every = std::numeric_limits<int32_t>::max()};
    config_.data.validation.clear();
    config_.data.holdout = 0;
    config_.model_from.clear();
    if (settings.coverage.recurrence == 0) return;
    Fault& again = faults_.emplace_back(faults_.front());
    again.steps = {struck_ + 1, StepRange::kOpen};
    again.count = Fault().count;
    again.probability = settings.coverage.recurrence;
  }

  Value run() {
    const TrainResult result = train_on_threads(write_request());
    TriageRequest request;
    request.target = folder_ / "run";
    request.steps = StepRange{first_ + 1, StepRange::kOpen};
    const auto backend = make_cpu_backend("auto", 1);
    const Report report =
        triage(request, *solo_group({0, {"campaign/cpu9"}}), *backend, Console(false), [](const Config&) {});

    const auto is_innocent = [&](const Finding& f) { return f.seat && f.seat->device.name != culprit_; };
    const bool accuses_wrongly =
        std::ranges::any_of(report.findings, is_innocent) || std::ranges::any_of(result.findings, is_innocent);
    const bool names_it = std::ranges::any_of(report.findings, [](const Finding& f) { return f.seat.has_value(); });
    const bool is_clean = report.verdict == Verdict::clean;
    const bool is_masked = is_clean && result.findings.empty() && result.state == sound_state(*backend, result.step);
    const Finding* caught = result.findings.empty() ? nullptr : &result.findings.front();
    return Value::map({{"device", culprit_},
                       {"guard", is_masked           ? "masked"
                                 : caught != nullptr ? name_of(caught->guard)
                                                     : "none"},
                       {"delay", caught != nullptr ? Value(caught->step - struck_) : Value()},
                       {"triage", accuses_wrongly ? "wrong device"
                                  : names_it      ? "right device"
                                  : is_masked     ? "rightly clean"
                                  : is_clean      ? "wrongly clean"
                                                  : name_of(report.verdict)}});
  }

 private:
  TrainRequest write_request() {
    Value keys = Value::map();
    for (const Key& key : keys_of(config_)) {
      if (key.applies) keys.set(key.name, key.get());
    }
    write_atomically(folder_ / "recipe.yaml", to_json(keys));
    Checkpoint start{{}, scenario_.state()};
    start.header.numerics_version = kNumericsVersion;
    start.header.step = first_;
    start.header.state = start.state.digest();
    start.header.setup = to_setup(config_);
    start.header.lineage = "[]";
    start.header.tensors = stored_tensors(Layout(config_.model));
    write_checkpoint(folder_ / "start.h5", start);
    TrainRequest request;
    request.config_path = folder_ / "recipe.yaml";
    request.out = request.fleet = folder_ / "run";
    request.from = folder_ / "start.h5";
    request.drill = true;
    return request;
  }

  TrainResult train_on_threads(const TrainRequest& request) const {
    std::vector<Seat> seats(kDevices);
    for (int rank = 0; rank < kDevices; ++rank) seats[rank] = {rank, {fmt::format("campaign/cpu{}", rank)}};
    TrainResult result;
    run_on_threads(seats, [&](std::unique_ptr<Group> group) {
      const auto backend = with_faults(make_cpu_backend("auto", 1), faults_, group->self().device);
      RunPlan plan(request, *group, *backend);
      if (const auto own = train(plan, std::move(group), *backend, "campaign")) result = *own;
    });
    return result;
  }

  Digest sound_state(Backend& backend, int64_t last) const {
    const Dataset data(config_);
    const auto alone = solo_group({});
    Stepper stepper(config_, backend, data);
    stepper.restore(scenario_.state());
    for (int64_t step = first_ + 1; step <= last; ++step) take_plain_step(stepper, *alone, step);
    return stepper.replica().state;
  }

  const Scenario& scenario_;
  Config config_;
  Path folder_;
  int64_t first_;
  int64_t struck_;
  std::string culprit_;
  std::vector<Fault> faults_;
};

}  // namespace

void try_coverage(const Settings& settings, const Scenario& scenario, const Strike& strike, double seconds_each,
                  Dice& dice, Value& record) {
  const int64_t microbatches = (kCalmSteps + settings.coverage.steps) * scenario.config.train.microbatches;
  const ScratchFolder folder;
  Drill drill(settings, scenario, strike, dice, folder.path());
  const Child::End end = Child([&] {
                           setenv("XDG_STATE_HOME", folder.path().c_str(), 1);
                           try {
                             return to_json(drill.run());
                           } catch (const std::exception& error) {
                             return to_json(Value::map({{"error", error.what()}}));
                           }
                         }).wait(kHangSeconds + kHangFactor * seconds_each * static_cast<double>(microbatches));
  const Value answer =
      end.cause.empty() ? parse_json(end.answer, "a trial") : Value::map({{"guard", "none"}, {"triage", end.cause}});
  // A full disk, say, is no outcome of the fault.
  if (!answer["error"].is_null()) fail(Exit::failed, "{}: {}", record["trial"].text(), answer["error"].text());
  merge(record, answer);
}

}  // namespace lockstep::campaign
