#include "trainer/store/team.h"

#include <algorithm>

#include "checkpoint/formats/seal.h"

namespace lockstep {
namespace {

bool is_among(const std::vector<int>& ranks, int rank) { return std::ranges::find(ranks, rank) != ranks.end(); }

}  // namespace

Sharding sharding_of(const Config& config, int ranks, int member) {
  if (config.train.shard_ranks > 1) return Sharding::among(ranks, member, config.train.shard_ranks);
  return config.optimizer.shard ? Sharding{ranks, member} : Sharding();
}

Team::Team(std::unique_ptr<Group> group, RunPlan& plan, const LaunchRecord& launch)
    : group_(std::move(group)),
      plan_(plan),
      launch_(launch),
      writer_(group_->seats()[kWriter].rank),
      console_(group_->index() == kWriter) {
  if (group_->index() == kWriter) run_writer_.emplace(plan, launch, console_);
}

void Team::write(const std::function<void(RunWriter&)>& work) {
  group_->run_checked([&] {
    if (!run_writer_) return;
    if (plan_.lock) plan_.lock->require_held();
    work(*run_writer_);
  });
}

std::optional<int64_t> Team::first_unsound_part(const Start& start) {
  const int64_t parts = start.found.stored ? std::ssize(start.found.stored->files) : 0;
  int64_t part = group_->index();
  try {
    for (; part < parts; part += group_->size()) check_seal(start.found.stored->files[part]);
  } catch (const Error&) {
    // This member may only not see the folder.
  }
  group_->sleeping_barrier();
  return group_->any(part < parts) ? std::optional(std::ranges::min(group_->gather(part))) : std::nullopt;
}

std::optional<Start> Team::load_side_by_side(Stepper& stepper, const Finder& find) {
  for (;;) {
    Start start = ask([&](RunWriter& writer) { return find(writer, false); });
    if (const std::optional<int64_t> part = first_unsound_part(start)) {
      const StoredState& stored = *start.found.stored;
      if (!ask([&](RunWriter& writer) {
            return stored.name == plan_.folder.checkpoint(start.step) &&
                   writer.sets_aside(start.step, stored.files[*part]);
          }))
        return std::nullopt;
      continue;
    }
    if (!stepper.partition().restore_side_by_side(*group_, plan_.source_of(start.found))) return std::nullopt;
    if (!start.state) start.state = stepper.replica().state;
    return start.state == stepper.replica().state ? std::optional(start) : std::nullopt;
  }
}

Start Team::load(Stepper& stepper, const Finder& find) {
  stepper.reshard(*group_, sharding_of(plan_.config, group_->size(), group_->index()));
  if (const auto start = stepper.ops().sharding.gathers() ? load_side_by_side(stepper, find) : std::nullopt)
    return *start;
  Start start = ask([&](RunWriter& writer) { return find(writer, true); });
  stepper.partition().spread(*group_, writer_index(), plan_.source_of(start.found), true);
  const Replica writers = group_->share(stepper.replica(), writer_index());
  if (start.state.value_or(writers.state) != writers.state) {
    const std::string& root = plan_.folder.root();
    throw SharedError(Exit::damaged,
                      start.found.stored
                          ? start.found.stored->name + ": did not give the run's state when it was read"
                          : root + ": has no usable checkpoint, and its first state cannot be made again");
  }
  start.state = writers.state;
  group_->run_checked([&] {
    if (stepper.replica().state != start.state)
      fail(Exit::hardware, "the state of step {} reached {} changed", start.step, group_->self().device.name);
    if (stepper.replica().weights != writers.weights) {
      fail(Exit::inconclusive,
           "the weights of step {} were rounded differently beside {} than beside {}, so one of those hosts "
           "miscomputes; run lockstep scan --device cpu",
           start.step, group_->self().device.name, group_->seats()[writer_index()].device.name);
    }
  });
  return start;
}

bool Team::repair(Stepper& stepper, const std::vector<int>& holders, Digest state) {
  std::vector<int> sound;
  for (const Seat& seat : group_->seats()) {
    if (is_among(holders, seat.rank)) sound.push_back(seat.rank);
  }
  if (std::ssize(sound) == group_->size()) return true;
  if (sound.empty()) return false;
  return stepper.partition().repair(*group_, group_->index_of(sound.front()), !is_among(sound, group_->self().rank),
                                    state);
}

const std::vector<bool>& Team::sees_folder() {
  if (!sees_folder_.empty()) return sees_folder_;
  write([](RunWriter& writer) { writer.sync(); });
  // The frame hashes make a ledger's last bytes its own, so a like-named file on another host will not pass for it.
  Bytes end(64);
  try {
    const File file = File::open(plan_.folder.ledger());
    file.read(std::max<int64_t>(file.size() - std::ssize(end), 0), end);
  } catch (const Error&) {
    end.clear();
  }
  const std::vector<Bytes> ends = group_->gather(end);
  for (const Bytes& theirs : ends) sees_folder_.push_back(theirs == ends[writer_index()]);
  return sees_folder_;
}

bool Team::hand_over(const std::vector<int>& leaving) {
  write([](RunWriter& writer) { writer.sync(); });
  const std::vector<bool>& sees = sees_folder();
  int heir = 0;
  while (heir < group_->size() && (is_among(leaving, group_->seats()[heir].rank) || !sees[heir])) ++heir;
  if (heir == group_->size()) return false;

  group_->run_checked([&] {
    run_writer_.reset();
    plan_.lock.reset();
  });
  writer_ = group_->seats()[heir].rank;
  console_ = Console(group_->index() == heir);
  group_->run_checked([&] {
    if (group_->index() == heir) run_writer_.emplace(plan_, launch_, console_).take_over();
  });
  return true;
}

bool Team::evict(const std::vector<int>& ranks) {
  if (is_among(ranks, writer_) && !hand_over(ranks)) return false;
  const bool leaves = is_among(ranks, group_->self().rank);
  group_ = group_->split(leaves ? 1 : 0);
  sees_folder_.clear();
  if (leaves) group_.reset();
  return true;
}

}  // namespace lockstep
