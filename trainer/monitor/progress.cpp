#include "trainer/monitor/progress.h"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

/// The first steps fault in memory and warm caches, and would hide the steady speed.
constexpr int64_t kUntimedSteps = 2;
constexpr double kSecondsBetweenLines = 1;
constexpr double kSecondsBetweenBars = 0.1;
constexpr int64_t kNarrowestBar = 8;
constexpr int64_t kWidestBar = 40;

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
  return static_cast<double>(steps_) * static_cast<double>(config_.tokens_per_step()) / seconds_;
}

std::string Progress::pace(int64_t step) const {
  const std::optional<double> rate = tokens_per_second();
  if (!rate) return "";
  const double left = static_cast<double>(last_step_ - step) * seconds_ / static_cast<double>(steps_);
  return fmt::format("  {:.0f} tokens/s{}", *rate,
                     step < last_step_ ? "  " + describe_duration(std::ceil(left)) + " left" : "");
}

void Progress::draw_bar(const StepRecord& record, int64_t audit_until, int64_t faults, const Console& console) const {
  const bool is_auditing = record.step <= audit_until;
  const std::string status = is_auditing  ? fmt::format("auditing to {}", audit_until)
                             : faults > 0 ? counted(faults, "fault") + " caught"
                                          : "guards quiet";
  std::string line =
      fmt::format("{}/{}  {}{}  ", record.step, last_step_,
                  record.skipped ? "skipped" : fmt::format("loss {:.4f}", record.loss), pace(record.step));
  // The last column stays free, since writing there makes some terminals wrap.
  const int64_t room = console.columns() - 1 - std::ssize(status);
  if (const int64_t width = std::min(kWidestBar, room - std::ssize(line) - 3); width >= kNarrowestBar) {
    const int64_t done = width * record.step / last_step_;
    line = fmt::format("[{}{}] {}", std::string(done, '#'), std::string(width - done, '.'), line);
  }
  console.show(line.substr(0, std::max<int64_t>(room, 0)), room < 0 ? "" : status,
               is_auditing || faults > 0 ? Console::Colour::yellow : Console::Colour::green);
}

void Progress::report(const StepRecord& record, int64_t audit_until, int64_t faults, const Console& console) {
  const bool is_last = record.step == last_step_;
  const double since = since_report_ && !is_last ? since_report_->seconds() : kSecondsBetweenLines;
  if (since < kSecondsBetweenBars) return;
  const bool draws = !is_last && console.columns() > 0;
  if (!draws && since < kSecondsBetweenLines) return;
  since_report_.emplace();
  if (draws) return draw_bar(record, audit_until, faults, console);
  if (record.step <= audit_until) return console.say("audit: step {}/{} is as recorded", record.step, audit_until);
  const std::string outcome =
      record.skipped ? "skipped" : fmt::format("loss {:.4f}  grad norm {:.3f}", record.loss, record.grad_norm);
  const std::string scale =
      config_.train.precision == Type::fp16 ? fmt::format("  loss scale {:.0f}", record.loss_scale) : "";
  console.say("step {}/{}  {}  lr {:.2e}{}{}", record.step, config_.train.steps, outcome, record.learning_rate, scale,
              pace(record.step));
}

}  // namespace lockstep
