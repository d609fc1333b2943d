#include "trainer/healing/healer.h"

#include <algorithm>

namespace lockstep {
namespace {

/// Shadow coverage is multiplied by this while a device is watched. It also doubles with each halving of the checkpoint
/// interval, up to the same factor.
constexpr int kWatchFactor = 10;

}  // namespace

Healer::Healer(const RunPlan& plan, Team& team, RunPosition& position, Checkpointer& checkpointer)
    : plan_(plan),
      config_(plan.config),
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

void Healer::finish() {
  TrainResult& result = position_.result;
  if (owes_audit_) result.unaudited = team_.ask([](RunWriter& writer) { return writer.account().unaudited; });
  result.findings = incidents_.findings();
  std::ranges::stable_sort(result.findings, {}, &Finding::step);
  result.earlier_incidents = incidents_.earlier();
  result.quarantined = incidents_.quarantined();
  if (!result.unaudited.empty())
    incidents_.tell("unaudited", result.step, describe(result.unaudited) + " may be wrong, and were not audited");
  if (position_.goes_on()) return;
  incidents_.tell("stop", result.stopped_at, result.reason.empty() ? "a fault stopped the run" : result.reason,
                  Value::map({{"exit", static_cast<int>(result.exit)}}));
}

double Healer::shadow_share(int64_t step) const {
  const int factor = step <= watch_until_
                         ? kWatchFactor
                         : std::min(1 << std::min(checkpointer_.schedule().halvings(), 8), kWatchFactor);
  return step == spoiled_step_ ? 1 : config_.guard.shadow * factor;
}

void Healer::take_note(int64_t step, const Ruling& ruling) {
  if (ruling.decision == Decision::go_on && ruling.findings.empty() && ruling.doubt.empty()) return;
  checkpointer_.schedule().notice_trouble();
  if (calls_for_audit(ruling.findings, has_shards())) {
    owes_audit_ = true;
    team_.write([&](RunWriter& writer) { writer.append(AuditMark{AuditMark::Kind::owed, position_.furthest_step()}); });
  }
  for (const Finding& finding : ruling.findings) {
    const bool is_first =
        std::ranges::none_of(incidents_.findings(), [&](const Finding& f) { return same_culprit(f, finding); });
    if (is_first || ruling.record_is_wrong) checkpointer_.pin(finding.step - 1);
  }
  incidents_.note(ruling.findings, ruling.record_is_wrong);
  if (!ruling.doubt.empty()) team_.console().say("alarm: step {}: {}", step, ruling.doubt);
  if (ruling.decision == Decision::stop)
    position_.stop(ruling.findings.empty() ? Exit::inconclusive : Exit::hardware, step, ruling.doubt);
}

void Healer::set_aside(const StepRecord& record, const Ruling& ruling) {
  if (ruling.record_is_wrong) {
    roll_back(record.step - 1);
  } else if (record.step > position_.recorded_until) {
    team_.write([&](RunWriter& writer) { writer.append_discarded(record); });
  }
  take_note(record.step, ruling);
  if (ruling.decision == Decision::restore)
    team_.console().say("alarm: step {}: the replicas differ, with no majority; redoing it from a checkpoint",
                        record.step);
  if (calls_for_audit(ruling.findings, has_shards()) || has_shards()) spoiled_step_ = record.step;
}

void Healer::roll_back(int64_t step) {
  const std::string message =
      fmt::format("step {} is not as the ledger has it; rolling back {} and going on from step {}", step + 1,
                  counted(position_.recorded_until - step, "step"), step);
  team_.console().say("{}", message);
  checkpointer_.settle();
  team_.write([&](RunWriter& writer) { writer.roll_back_to(step); });
  incidents_.tell("rollback", step, message);
  position_.recorded_until = step;
  position_.result.verified = std::min(position_.result.verified, step);
  just_audited_ = position_.is_auditing(step + 1);
  position_.audit_until = 0;
}

Situation Healer::take_stock() {
  return {.members = team_.group().size(),
          .quarantined = incidents_.quarantine_repeaters(),
          .samples_updates = has_shards(),
          .had_audit = std::exchange(just_audited_, false) || position_.is_auditing(position_.result.step + 1)};
}

void Healer::watch_suspects() {
  watch_until_ = incidents_.has_suspect() ? position_.furthest_step() + config_.guard.watch_steps : 0;
}

void Healer::evict(const std::vector<int>& ranks) {
  if (ranks.empty()) return;
  const int64_t step = position_.result.step + 1;
  // Shards are dealt anew from a checkpoint.
  const bool had_shards = has_shards();
  if (had_shards) checkpointer_.store();
  checkpointer_.settle();
  if (!team_.evict(ranks))
    return position_.stop(Exit::interrupted, step,
                          "only the quarantined rank sees the run's folder; launch again without it");
  if (!team_.has_self()) return;
  if (had_shards) position_.holders.clear();
  const int64_t rounds = roster_.rounds();
  const int64_t workers = roster_.workers();
  for (const int rank : ranks) {
    std::erase(position_.holders, rank);
    if (const auto spare = roster_.remove(rank); spare && std::ranges::count(ranks, *spare) == 0)
      team_.console().say("the spare {} takes its work",
                          team_.group().seats()[team_.group().index_of(*spare)].device.name);
  }
  if (roster_.workers() != workers) weigh_eviction(rounds);
}

/// Says what going on with fewer workers costs, or stops for a replacement.
void Healer::weigh_eviction(int64_t rounds_before) {
  const std::string cost =
      fmt::format("{} on {} take {}, {}", counted(config_.train.microbatches, "microbatch", "microbatches"),
                  counted(roster_.workers(), "device"), counted(roster_.rounds(), "round"),
                  roster_.rounds() == rounds_before
                      ? "as before"
                      : fmt::format("not {}, so a step takes {:.2f} times as long", rounds_before,
                                    static_cast<double>(roster_.rounds()) / static_cast<double>(rounds_before)));
  if (config_.guard.eviction == Eviction::exit)
    return position_.stop(Exit::interrupted, position_.result.step + 1, cost + "; launch again with a replacement");
  team_.console().say("going on: {}{}", cost,
                      roster_.rounds() == rounds_before ? ""
                                                        : ". --spares would avoid that, and guard.eviction=exit would "
                                                          "checkpoint and exit with 75 for a replacement");
  if (team_.group().size() == 1) team_.console().say("warning: one device is left, and only it can check its work");
}

std::optional<int64_t> Healer::start_audit() {
  checkpointer_.settle();
  const auto start = team_.ask([](RunWriter& writer) { return writer.audit_start(); });
  if (!start || *start >= plan_.last_step()) return std::nullopt;
  position_.audit_until = position_.furthest_step();
  team_.console().say("audit: replaying {} with each microbatch on another device",
                      describe({StepRange{*start + 1, position_.audit_until}}));
  return *start < position_.result.step ? start : std::nullopt;
}

}  // namespace lockstep
