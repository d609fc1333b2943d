#include "trainer/team.h"

#include <algorithm>

namespace lockstep {
namespace {

bool is_among(const std::vector<int>& ranks, int rank) { return std::ranges::find(ranks, rank) != ranks.end(); }

}  // namespace

Team::Team(std::unique_ptr<Group> group, RunPlan& plan, const LaunchRecord& launch)
    : group_(std::move(group)),
      plan_(plan),
      launch_(launch),
      writer_(group_->seats()[kWriter].rank),
      console_(group_->index() == kWriter) {
  if (group_->index() == kWriter) journal_.emplace(plan, launch, console_);
}

/// A staged copy that fails its digest is one more alarm, and `record` goes on after alarms.
void Team::tolerating_alarms(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    if (error.exit() != Exit::hardware || plan_.config.guard.action != GuardAction::record) throw;
    console_.say("alarm: {}", error.what());
  }
}

void Team::write(const std::function<void(Journal&)>& work) {
  group_->together([&] {
    if (!journal_) return;
    if (is_open_) tolerating_alarms([&] { journal_->poll(); });
    tolerating_alarms([&] { work(*journal_); });
  });
}

Start Team::load(Stepper& stepper, const std::function<Start(Journal&, HostState&)>& read) {
  HostState state;
  const Start start = ask([&](Journal& journal) { return read(journal, state); });
  is_open_ = true;
  group_->together([&] { state.values.resize(HostState::kParts * stepper.layout().size()); });
  group_->broadcast(std::as_writable_bytes(std::span(state.values)), group_->index_of(writer_));
  state.scalars = start.scalars;
  group_->together([&] {
    stepper.restore(state);
    if (stepper.replica().state != start.state)
      fail(Exit::hardware, "the state of step {} reached {} changed", start.step, group_->self().device.name);
  });
  return start;
}

HostState Team::fetch(const Stepper& stepper, int holder) const {
  HostState state;
  group_->together([&] { stepper.copy_state(state); });
  state.scalars = group_->share(state.scalars, group_->index_of(holder));
  group_->broadcast(std::as_writable_bytes(std::span(state.values)), group_->index_of(holder));
  return state;
}

bool Team::mend(Stepper& stepper, const std::vector<int>& holders, Digest state) {
  std::vector<int> sound;
  for (const Seat& seat : group_->seats()) {
    if (is_among(holders, seat.rank)) sound.push_back(seat.rank);
  }
  if (std::ssize(sound) == group_->size()) return true;
  if (sound.empty()) return false;
  const HostState copy = fetch(stepper, sound.front());
  if (!is_among(sound, group_->self().rank)) stepper.restore(copy);
  return std::ranges::count(group_->gather(stepper.replica().state), state) == group_->size();
}

void Team::checkpoint(Stepper& stepper, int holder, int64_t step, Digest state, Digest chain,
                      const Retention& retention) {
  HostState fetched;
  if (holder != writer_) fetched = fetch(stepper, holder);
  write([&](Journal& journal) {
    if (journal.has_checkpoint(step)) return;
    if (holder == writer_) {
      stepper.copy_state(journal.stage());
    } else {
      journal.stage() = std::move(fetched);
    }
    journal.save(step, state, chain, group_->seats()[group_->index_of(holder)].device, retention);
  });
}

bool Team::hand_over(const std::vector<int>& leaving) {
  // The frame hashes make a ledger's last bytes its own, so a like-named file on another host will not pass for it.
  const auto ledger_end = [&] {
    Bytes end(64);
    try {
      const File file = File::open(plan_.folder.ledger());
      file.read(std::max<int64_t>(file.size() - std::ssize(end), 0), end);
    } catch (const Error&) {
      end.clear();
    }
    return end;
  };
  write([](Journal& journal) { journal.finish(); });
  const std::vector<Bytes> ends = group_->gather(ledger_end());
  const Bytes& writers = ends[group_->index_of(writer_)];
  int heir = 0;
  while (heir < group_->size() && (is_among(leaving, group_->seats()[heir].rank) || ends[heir] != writers)) ++heir;
  if (heir == group_->size()) return false;

  group_->together([&] {
    journal_.reset();
    plan_.lock.reset();
  });
  writer_ = group_->seats()[heir].rank;
  console_ = Console(group_->index() == heir);
  group_->together([&] {
    if (group_->index() == heir) journal_.emplace(plan_, launch_, console_).take_over();
  });
  return true;
}

bool Team::evict(const std::vector<int>& ranks) {
  if (is_among(ranks, writer_) && !hand_over(ranks)) return false;
  const bool leaves = is_among(ranks, group_->self().rank);
  group_ = group_->split(leaves ? 1 : 0);
  if (leaves) group_.reset();
  return true;
}

}  // namespace lockstep
