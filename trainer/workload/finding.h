// A fault that has been proved, whether in a run or by triage.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkpoint/ledger/records.h"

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
  duplicate,
  // Approximate: these only order a recomputation.
  abft,
  norm,
  wasserstein,
  loss_spike,
  stall,
  divergence,
  // Statistics about hardware, which make a suspect.
  timing,
  logs,
};
std::string_view name_of(Guard guard);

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
  /// With no seat: the devices at the ends of the link where it happened. Neither is convicted.
  std::vector<std::string> ends{};
  /// In a PyTorch job: a rare race could explain it too.
  bool is_suspect = false;
  /// In inference: the request's id, as JSON.
  std::string request{};

  /// Keeps the first few distinct ones.
  void add_witness(const std::string& name);
  auto fields() {
    return std::tie(seat, step, microbatch, site, guard, op, evidence, witnesses, in_replay, lone_witness, occurrences,
                    ends, is_suspect, request);
  }
};

/// All that judging a step has shown.
struct Findings {
  /// Those against a witness, and not against a record, are `in_replay`.
  std::vector<Finding> faults{};
  /// Why a question could not be settled.
  std::vector<std::string> doubts{};
  /// Witnesses that would have had to decide alone, and proved unreliable.
  std::vector<std::string> discredited{};
  /// A microbatch that is out of range wherever it is computed, and whether only one device says so.
  std::optional<int> overflow{};
  bool is_self_checked = false;
  /// What the update should give, if that is known.
  std::optional<Replica> truth{};
  /// Doing the step again from a checkpoint could show whose update was wrong.
  bool needs_redo = false;
  /// The ledger's step is not the one that the witnesses get.
  bool record_is_wrong = false;
  /// What was computed on the way, less most of what only agreed.
  std::vector<Execution> rechecks{};

  bool is_quiet() const { return faults.empty() && doubts.empty(); }
};

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// How many devices `findings` name.
int64_t count_culprits(const std::vector<Finding>& findings);
/// The same device, or no device and the same site and link.
bool same_culprit(const Finding& a, const Finding& b);
/// One finding for each culprit, earliest first. Its fault in the run stands before any in a replay.
std::vector<Finding> by_culprit(std::vector<Finding> findings);

Value to_value(const Finding& finding);
/// A headline, and indented lines of evidence.
std::string describe(const Finding& finding);
/// An indented line in the layout of `describe`.
std::string report_line(std::string_view label, std::string_view text);

}  // namespace lockstep
