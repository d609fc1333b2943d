// The faults of one launch: it counts them against their devices, and tells the ledger, the fleet and guard.on_event.
#pragma once

#include "trainer/monitor/events.h"
#include "trainer/store/team.h"
#include "trainer/workload/finding.h"

namespace lockstep {

/// Every member of the team makes the same calls and keeps the same counts. The writer does the telling.
class Incidents {
 public:
  Incidents(const RunPlan& plan, Team& team);

  /// Those that the ledger holds from earlier launches. An audit that finds one of them again does not count it twice.
  void recall(Note earlier) { earlier_.push_back(std::move(earlier)); }
  /// The findings of one attempt.
  void note(const std::vector<Finding>& findings);
  /// Quarantines the devices that have more than one fault, and returns the ranks that they have in the team.
  std::vector<int> quarantine_repeaters();
  /// Runs guard.on_event.
  void tell(std::string_view event, int64_t step, const std::string& message, const Value& details = Value::map());

  /// Whether a member of the team has a fault against it.
  bool has_suspect() const;
  bool is_suspect(const Seat& seat) const { return standing_of(seat.device, standings_).faults > 0; }
  const std::vector<Finding>& findings() const { return findings_; }
  const std::vector<Note>& earlier() const { return earlier_; }
  /// In this launch.
  const std::vector<Device>& quarantined() const { return quarantined_; }

 private:
  bool was_known(const Finding& finding) const;
  void count(const Finding& finding);
  void store(DeviceEvent event) const;

  const RunPlan& plan_;
  Team& team_;
  EventHook hook_;
  std::vector<Standing> standings_;
  /// Those with a fault since the last call of `quarantine_repeaters`.
  std::vector<Finding> fresh_;
  std::vector<Finding> findings_;
  std::vector<Note> earlier_;
  std::vector<Device> quarantined_;
};

}  // namespace lockstep
