#include "trainer/store/team.h"

#include <algorithm>

namespace lockstep {
namespace {

bool is_among(const std::vector<int>& ranks, int rank) { return std::ranges::find(ranks, rank) != ranks.end(); }

}  // namespace

Sharding sharding_of(const Config& config, const Group& group) {
  return config.optimizer.shard ? Sharding{group.size(), group.index()} : Sharding();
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

Start Team::load(Stepper& stepper, const std::function<Start(RunWriter&, HostState&)>& read) {
  HostState state;
  const Start start = ask([&](RunWriter& writer) {
    const Start found = read(writer, state);
    require(state.parameters() == stepper.layout().size(), "a state fits its model");
    return found;
  });
  group_->run_checked([&] { stepper.reshard(sharding_of(plan_.config, *group_)); });
  stepper.partition().spread(*group_, writer_index(), start.scalars, true,
                             [&](int64_t part, Span chunk, std::span<float> values) {
                               std::ranges::copy(state.part(part).subspan(chunk.first, chunk.count), values.begin());
                             });
  const Digest writers = group_->share(stepper.replica().weights, writer_index());
  group_->run_checked([&] {
    if (stepper.replica().state != start.state)
      fail(Exit::hardware, "the state of step {} reached {} changed", start.step, group_->self().device.name);
    if (stepper.replica().weights != writers) {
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
