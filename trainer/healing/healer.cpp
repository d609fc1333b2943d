#include "trainer/healing/healer.h"

#include <algorithm>

#include "trainer/guards/alarm.h"
#include "trainer/judge/witnesses.h"

namespace lockstep {
namespace {

/// Shadow coverage is multiplied by this while a device is watched. It also doubles with each halving of the checkpoint
/// interval, up to the same factor.
constexpr int kWatchFactor = 10;

}  // namespace

Healer::Healer(const RunPlan& plan, Team& team, const RunPosition& position, Checkpointer& checkpointer)
    : config_(plan.config),
      team_(team),
      position_(position),
      checkpointer_(checkpointer),
      roster_(config_.train.microbatches, team.group().seats(), plan.request.spares_left),
      incidents_(plan, team) {}

void Healer::recall() {
  const Account account = team_.ask([](RunWriter& writer) { return writer.account(); });
  for (const StoredNote& incident : account.incidents) {
    checkpointer_.pin(incident.step - 1);
    incidents_.recall(read_note(incident));
  }
  owes_audit_ = !account.unaudited.empty();
  if (incidents_.has_suspect()) watch_until_ = position_.recorded_until + config_.guard.watch_steps;
}

TrainResult Healer::conclude(TrainResult result) {
  if (owes_audit_ || position_.audit_until > 0) {
    const Account account = team_.ask([](RunWriter& writer) { return writer.account(); });
    result.unaudited = account.unaudited;
    result.verified = account.verified;
  }
  result.verified = std::min(result.verified, result.step);
  result.findings = incidents_.findings();
  std::ranges::stable_sort(result.findings, {}, &Finding::step);
  result.earlier_incidents = incidents_.earlier();
  result.quarantined = incidents_.quarantined();
  if (!result.unaudited.empty())
    incidents_.tell("unaudited", result.step, describe(result.unaudited) + " may be wrong, and were not audited");
  if (position_.goes_on()) return result;
  incidents_.tell("stop", result.stopped_at, result.reason.empty() ? "a fault stopped the run" : result.reason,
                  Value::map({{"exit", static_cast<int>(result.exit)}}));
  return result;
}

Assignment Healer::assign(int64_t step, const RecordedStep* audited) const {
  if (audited == nullptr) return roster_.assign(step, shadow_share(step));
  std::vector<Seat> trusted = team_.group().seats();
  std::erase_if(trusted, [&](const Seat& seat) { return incidents_.is_suspect(seat); });
  return assign_elsewhere(audited->record.microbatches, audited->seats,
                          trusted.size() > 1 ? trusted : team_.group().seats(), true);
}

double Healer::shadow_share(int64_t step) const {
  const int factor = step <= watch_until_
                         ? kWatchFactor
                         : std::min(1 << std::min(checkpointer_.schedule().halvings(), 8), kWatchFactor);
  return step == spoiled_step_ ? 1 : config_.guard.shadow * factor;
}

std::optional<AuditMark::Kind> Healer::audit_mark(const RecordedStep& recorded, const StepRecord& again,
                                                  bool is_self_checked) const {
  const auto is_elsewhere = [&](const Execution& e) {
    return !same_device(seat_of(recorded.seats, recorded.record.microbatches[e.microbatch].rank).device,
                        seat_of(team_.group().seats(), e.rank).device);
  };
  if (!is_self_checked && std::ranges::all_of(again.microbatches, is_elsewhere)) return AuditMark::Kind::verified;
  return can_audit() ? std::optional(AuditMark::Kind::audited) : std::nullopt;
}

void Healer::take_note(int64_t step, const Findings& findings) {
  checkpointer_.schedule().notice_trouble();
  spoiled_step_ = step;
  if (count_culprits(findings.faults) > 0) {
    owes_audit_ = true;
    team_.write([&](RunWriter& writer) {
      if (calls_for_retraction(findings)) writer.append(Note{position_.furthest_step(), Note::Kind::retraction});
      writer.append(AuditMark{AuditMark::Kind::owed, position_.furthest_step()});
    });
  }
  for (const Finding& fault : findings.faults) {
    const bool is_first =
        std::ranges::none_of(incidents_.findings(), [&](const Finding& f) { return same_culprit(f, fault); });
    if (is_first || findings.record_is_wrong) checkpointer_.pin(fault.step - 1);
  }
  incidents_.note(findings.faults);
  for (const std::string& doubt : findings.doubts) team_.console().say("alarm: step {}: {}", step, doubt);
}

void Healer::watch_suspects() {
  watch_until_ = incidents_.has_suspect() ? position_.furthest_step() + config_.guard.watch_steps : 0;
}

std::optional<std::string> Healer::replace(const std::vector<int>& ranks) {
  const int64_t rounds_before = roster_.rounds();
  const int64_t workers = roster_.workers();
  for (const int rank : ranks) {
    if (const auto spare = roster_.remove(rank); spare && std::ranges::count(ranks, *spare) == 0)
      team_.console().say("the spare {} takes its work",
                          team_.group().seats()[team_.group().index_of(*spare)].device.name);
  }
  if (roster_.workers() == workers) return std::nullopt;
  const std::string cost =
      fmt::format("{} on {} take {}, {}", counted(config_.train.microbatches, "microbatch", "microbatches"),
                  counted(roster_.workers(), "device"), counted(roster_.rounds(), "round"),
                  roster_.rounds() == rounds_before
                      ? "as before"
                      : fmt::format("not {}, so a step takes {:.2f} times as long", rounds_before,
                                    static_cast<double>(roster_.rounds()) / static_cast<double>(rounds_before)));
  if (config_.guard.eviction == Eviction::exit) return cost + "; launch again with a replacement";
  team_.console().say("going on: {}{}", cost,
                      roster_.rounds() == rounds_before ? ""
                                                        : ". --spares would avoid that, and guard.eviction=exit would "
                                                          "checkpoint and exit with 75 for a replacement");
  if (team_.group().size() == 1) team_.console().say("warning: one device is left, and only it can check its work");
  return std::nullopt;
}

}  // namespace lockstep
