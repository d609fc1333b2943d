// A fault that has been proved, whether in a run or by triage.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/devices/device.h"
#include "kernels/support/value.h"

namespace lockstep {

enum class Site : uint8_t { compute, transport, update, memory };
std::string_view name_of(Site site);

/// What caught a fault, or raised an alarm.
enum class Guard : uint8_t {
  // Exact.
  memory,
  sender,
  link,
  receiver,
  update,
  range,
  shadow,
  replay,
  probe,
  telemetry,
  // Approximate: these only order a recomputation.
  abft,
  norm,
  wasserstein,
  loss_spike,
  stall,
  // Statistics about hardware, which make a suspect.
  timing,
  logs,
};
std::string_view name_of(Guard guard);
constexpr bool is_approximate(Guard guard) { return guard >= Guard::abft; }

struct Finding {
  /// Left out if no one device can be blamed. A rank or a step of -1 is not known.
  std::optional<Seat> seat{};
  int64_t step = 0;
  std::optional<int64_t> microbatch{};
  Site site = Site::compute;
  Guard guard = Guard::replay;
  /// The address of the op that went wrong, if it is known.
  std::string op{};
  std::string evidence{};
  /// Devices that got the right bits.
  std::vector<std::string> witnesses{};
  /// The device went wrong while replaying, which says nothing against the run.
  bool in_replay = false;
  /// It rests on one device that repeated itself and passed its self-test, and not on two.
  bool lone_witness = false;
  /// The steps at which this culprit was found.
  int64_t occurrences = 1;

  /// Keeps the first few distinct ones.
  void add_witness(const std::string& name);
  auto fields() {
    return std::tie(seat, step, microbatch, site, guard, op, evidence, witnesses, in_replay, lone_witness, occurrences);
  }
};

/// The same device, or no device and the same site.
bool same_culprit(const Finding& a, const Finding& b);
/// One finding for each culprit, earliest first. Its fault in the run stands before any in a replay.
std::vector<Finding> by_culprit(std::vector<Finding> findings);

Value to_value(const Finding& finding);
/// A headline, and indented lines of evidence.
std::string describe(const Finding& finding);
/// An indented line in the layout of `describe`.
std::string report_line(std::string_view label, std::string_view text);

}  // namespace lockstep
