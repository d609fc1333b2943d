#include "triage/campaign/long_term.h"

#include <cmath>

#include "kernels/faults/injector.h"
#include "trainer/step/stepper.h"
#include "trainer/workload/workload.h"

namespace lockstep::campaign {
namespace {

/// A run has diverged if its last losses are above the fault-free ones by this share, or it can no longer step.
constexpr double kDiverged = 0.1;

/// 1, 2, 3, 5, 10, 20, 30, 50, 100 and so on.
bool is_round(int64_t steps) {
  while (steps % 10 == 0) steps /= 10;
  return steps <= 3 || steps == 5;
}

double distance(const std::vector<float>& weights, const std::vector<float>& right) {
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < right.size(); ++i) {
    const double own = right[i];
    error += (weights[i] - own) * (weights[i] - own);
    size += own * own;
  }
  return std::sqrt(error / size);
}

}  // namespace

LongTermTrials::LongTermTrials(const Settings& settings, const Scenario& scenario, Backend& backend)
    : settings_(settings), scenario_(scenario), backend_(backend) {}

void LongTermTrials::follow(bool clips, const std::vector<Fault>& faults,
                            const std::function<void(Point)>& visit) const {
  Config config = scenario_.config;
  config.optimizer.clip = !clips ? 0 : config.optimizer.clip > 0 ? config.optimizer.clip : 1;
  const auto alone = solo_group({0, {"cpu0"}});
  const auto faulty = with_faults(std::make_unique<WrappingBackend>(backend_), faults, alone->self().device);
  Stepper stepper(config, *faulty, *scenario_.data);
  stepper.restore(scenario_.state());
  Point point;
  for (int64_t after = 1, applied = 0; after <= settings_.long_term.steps; ++after) {
    const StepRecord record = take_plain_step(stepper, *alone, scenario_.start->header.step + after);
    ++(record.skipped ? point.skipped : applied);
    if (!record.skipped) point.loss += record.loss;
    if (!is_round(after) && after < settings_.long_term.steps) continue;
    visit({after, backend_.read_values<float>(stepper.ops().held.master),
           std::exchange(point.loss, 0) / static_cast<double>(std::exchange(applied, 0)), point.skipped});
  }
}

Value LongTermTrials::compare(bool clips, const Strike& strike) {
  std::vector<Point>& right = references_[clips];
  if (right.empty()) follow(clips, {}, [&](Point point) { right.push_back(std::move(point)); });
  Value course = Value::list();
  Value summary;
  follow(clips, {strike.as_fault("cpu0", scenario_.start->header.step + 1)}, [&](const Point& point) {
    const Point& same = right.at(course.items().size());
    const double far = distance(point.weights, same.weights);
    course.push(Value::map({{"after", point.after}, {"distance", far}, {"loss_change", point.loss - same.loss}}));
    summary = Value::map({{"diverged", !(point.loss <= (1 + kDiverged) * same.loss)},
                          {"skipped_steps", point.skipped - same.skipped},
                          {"distance", far},
                          {"loss_change", point.loss - same.loss}});
  });
  summary.set("course", course);
  return summary;
}

void LongTermTrials::run(const Strike& strike, Value& record) {
  record.set("clipped", compare(true, strike));
  record.set("unclipped", compare(false, strike));
}

}  // namespace lockstep::campaign
