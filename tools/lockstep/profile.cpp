#include "tools/lockstep/profile.h"

#include "kernels/support/text.h"

namespace lockstep {
namespace {

/// The ops, then the time between them, then the whole.
std::vector<OpTime> lines_of(const Profiler& profiler) {
  std::vector<OpTime> lines = profiler.times();
  OpTime between{"between ops: sums, waits, records", 0, profiler.seconds()};
  OpTime total{"total", 0, profiler.seconds()};
  for (const OpTime& line : lines) {
    between.seconds -= line.seconds;
    total.calls += line.calls;
    total.flops += line.flops;
  }
  lines.insert(lines.end(), {between, total});
  return lines;
}

std::optional<double> gflops(const OpTime& line) {
  return line.flops > 0 ? std::optional(line.flops / line.seconds / 1e9) : std::nullopt;
}

}  // namespace

Value to_value(const Profiler& profiler) {
  const std::vector<OpTime> lines = lines_of(profiler);
  const auto op = [](const OpTime& line) {
    return Value::map(
        {{"op", line.address}, {"calls", line.calls}, {"seconds", line.seconds}, {"gflops", gflops(line)}});
  };
  return Value::map({{"steps", profiler.steps()},
                     {"seconds", profiler.seconds()},
                     {"gflops", gflops(lines.back())},
                     {"seconds_between_ops", lines[lines.size() - 2].seconds},
                     {"ops", Value::list_of(std::span(lines).first(lines.size() - 2), op)}});
}

std::string describe(const Profiler& profiler) {
  std::string text = fmt::format("PROFILE  of the writing rank, over {}\n", counted(profiler.steps(), "step"));
  if (profiler.steps() == 0) return text;
  text += fmt::format("  {:<36}{:>8}{:>11}{:>8}{:>9}\n", "op", "calls", "ms a step", "share", "GFLOP/s");
  for (const OpTime& line : lines_of(profiler)) {
    text +=
        fmt::format("  {:<36}{:>8}{:>11.3f}{:>7.1f}%{}\n", line.address, line.calls / profiler.steps(),
                    1e3 * line.seconds / static_cast<double>(profiler.steps()), 100 * line.seconds / profiler.seconds(),
                    gflops(line) ? fmt::format("{:>9.1f}", *gflops(line)) : "");
  }
  return text;
}

}  // namespace lockstep
