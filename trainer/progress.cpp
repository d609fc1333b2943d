#include "trainer/progress.h"

#include <algorithm>

namespace lockstep {
namespace {

/// The first steps fault in memory and warm caches, and would hide the steady speed.
constexpr int64_t kUntimedSteps = 2;

}  // namespace

void Progress::spend(double seconds, int64_t step_reached) {
  if (calls_++ >= kUntimedSteps) {
    seconds_ += seconds;
    steps_ += step_reached > furthest_ ? 1 : 0;
  }
  furthest_ = std::max(furthest_, step_reached);
}

std::optional<double> Progress::tokens_per_second() const {
  if (steps_ == 0) return std::nullopt;
  return static_cast<double>(steps_ * config_.train.microbatches * config_.train.microbatch_size *
                             config_.model.context) /
         seconds_;
}

void Progress::report(const StepRecord& record, int64_t audit_until, const Console& console) {
  if (since_report_ && record.step != last_step_ && since_report_->seconds() < 1) return;
  since_report_.emplace();
  if (record.step <= audit_until) return console.say("audit: step {}/{} is as recorded", record.step, audit_until);
  const std::optional<double> rate = tokens_per_second();
  const std::string speed = rate ? fmt::format("  {:.0f} tokens/s", *rate) : "";
  const std::string outcome =
      record.skipped ? "skipped" : fmt::format("loss {:.4f}  grad norm {:.3f}", record.loss, record.grad_norm);
  const std::string scale =
      config_.train.precision == Type::fp16 ? fmt::format("  loss scale {:.0f}", record.loss_scale) : "";
  console.say("step {}/{}  {}  lr {:.2e}{}{}", record.step, config_.train.steps, outcome, record.learning_rate, scale,
              speed);
}

}  // namespace lockstep
