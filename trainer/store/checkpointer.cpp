#include "trainer/store/checkpointer.h"

#include <bit>

namespace lockstep {

Checkpointer::Checkpointer(const RunPlan& plan, Team& team, Stepper& stepper, const RunPosition& position)
    : plan_(plan),
      team_(team),
      stepper_(stepper),
      position_(position),
      schedule_(plan.config.checkpoint.every, plan.config.checkpoint.focus),
      stall_(plan.config.checkpoint.stall),
      saver_(plan, team, stepper) {}

void Checkpointer::store() {
  if (position_.holders.empty() || stored_ == position_.result.step) return;
  if (stepper_.partition().needs_every_member() && !team_.repair(stepper_, position_.holders, position_.result.state))
    return;
  stored_ = position_.result.step;
  if (schedule_.approaches_focus(position_.result.step)) pinned_.insert(position_.result.step);
  Retention retention{position_.is_auditing(position_.result.step) ? std::nullopt : plan_.config.checkpoint.keep,
                      pinned_};
  retention.pinned.insert(std::max(position_.result.verified, position_.first_step));
  saver_.save(position_, retention);
  since_stored_ = {};
}

bool Checkpointer::is_writing_after(double patience_seconds) {
  if (saver_.is_idle_within(patience_seconds)) return false;
  const std::optional<double>& timeout = plan_.request.timeout_seconds;
  if (team_.is_writer() && timeout && since_stored_.seconds() > *timeout) {
    plan_.request.abort(
        {Exit::failed,
         fmt::format("{}: did not reach the disk within {} s (--timeout); the checkpoints before it are whole",
                     plan_.folder.checkpoint(stored_).string(), *timeout)});
  }
  return true;
}

void Checkpointer::store_if_due() {
  saver_.poll();
  const bool was_put_off = is_put_off_;
  const bool is_due = schedule_.is_due(position_.result.step);
  if ((!is_due && !was_put_off) || position_.result.step == plan_.last_step()) return;
  const Stopwatch watch;
  const double patience = team_.group().share(stall_.patience_seconds(), 0);
  is_put_off_ = !stall_.is_unlimited() && !schedule_.approaches_focus(position_.result.step) &&
                (patience < 0 || is_writing_after(was_put_off ? 0 : patience));
  if (!is_put_off_) store();
  stall_.spend(watch.seconds());
  if (is_put_off_ && is_due && std::has_single_bit(static_cast<uint64_t>(++postponed_))) {
    team_.console().say(
        "note: storage cannot keep up, so the schedule backs off: {} put off so far, the last at step {}",
        counted(postponed_, "checkpoint"), position_.result.step);
  }
}

}  // namespace lockstep
