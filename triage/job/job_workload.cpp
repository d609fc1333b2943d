#include "triage/job/job_workload.h"

#include <set>

#include "checkpoint/state/snapshot.h"

namespace lockstep {
namespace {

/// A CPU's devices are only names, so there can be enough for two witnesses beside a faulty one.
constexpr int64_t kLeastCpuDevices = 4;
constexpr size_t kMostScenes = 4;

template <class... Args>
[[noreturn]] void cannot_replay(fmt::format_string<Args...> format, Args&&... args) {
  throw SharedError(Exit::inconclusive, fmt::format(format, std::forward<Args>(args)...));
}

bool same_places(const Assignment& a, const Assignment& b) {
  return std::ranges::equal(a, b, {}, &Task::rank, &Task::rank);
}

}  // namespace

void Account::learn_noise(const StepRecord& same) {
  for (size_t rank = 0; rank < kinds.size(); ++rank) {
    const std::vector<Digest>&ours = record.microbatches[rank].result.ops, &theirs = same.microbatches[rank].result.ops;
    for (size_t i = 0; i < ours.size() && ours.size() == theirs.size(); ++i) {
      if (ours[i] != theirs[i]) kinds[rank][i] = static_cast<char>(Event::noise);
    }
  }
}

std::vector<Departure> Account::departures_of(const StepRecord& other) const {
  return departures(record, kinds, other);
}

std::string Account::address(const Departure& departure) const {
  const std::vector<Value>& addresses = ranks.at(departure.rank)["addresses"].items();
  return addresses.at(std::min(departure.event, addresses.size() - 1)).text();
}

void check_same_path(const Account& truth, const Account& other, const Departure& departure, const Device& device) {
  if (other.address(departure) == truth.address(departure)) return;
  cannot_replay(
      "step {}: rank {} comes to {} on {}, and to {} on others; a step must not depend on LOCAL_RANK or the host",
      truth.record.step, departure.rank, other.address(departure), device.name, truth.address(departure));
}

JobWorkload::JobWorkload(const RecordedRun& subject, Group& group, double timeout_seconds)
    : subject_(subject),
      ledger_(*subject.ledger),
      group_(group),
      timeout_seconds_(timeout_seconds),
      is_one_host_(group.neighbours() == group.size()) {
  // Ranks move between hosts, and their scenes must follow.
  group.run_checked([&] {
    if (group.index() > 0) return;
    scratch_ = std::filesystem::absolute((is_one_host_ ? own_scratch_.emplace() : own_scratch_.emplace(".")).path());
  });
  scratch_ = group.share(scratch_.string(), 0);
  group.run_checked([&] {
    if (!std::filesystem::exists(scratch_))
      refuse("{} does not see {}; start triage in a folder that all hosts share", group.self().device.host(),
             scratch_.string());
  });
  find_devices();
}

void JobWorkload::find_devices() {
  Value setup;
  group_.run_checked([&] { setup = job_setup(ledger_.launches().back()); });
  state_.is_sharded = setup["is_sharded"].boolean();
  const bool on_gpu = setup["on_gpu"].boolean();
  std::vector<std::vector<Value>> gpus;
  if (on_gpu) {
    use_launcher(setup);
    gpus = exchange(Value::map({{"do", "gpus"}}));
  }
  const auto add = [&](int member, int local_rank, const std::string& host) {
    Device device{fmt::format("{}/cpu{}", host, local_rank)};
    if (on_gpu) {
      const std::vector<Value>& seen = gpus[member].at(0).items();
      if (local_rank >= std::ssize(seen)) cannot_replay("the job ran on GPUs, and {} has no GPU {}", host, local_rank);
      device = Device::gpu(host, local_rank, seen[local_rank]["hardware"].text(), "");
    }
    devices_.push_back({narrow<int>(devices_.size()), device});
    homes_.push_back({member, local_rank});
  };
  if (group_.size() == 1) {
    const int64_t count = on_gpu                            ? std::max<int64_t>(1, std::ssize(gpus[0].at(0).items()))
                          : setup["has_launcher"].boolean() ? std::max(microbatches(), kLeastCpuDevices)
                                                            : 1;
    for (int local_rank = 0; local_rank < count; ++local_rank) add(0, local_rank, group_.self().device.host());
    return;
  }
  std::map<std::string, int> taken;
  for (int member = 0; member < group_.size(); ++member) {
    const std::string host = group_.seats()[member].device.host();
    // A script that has no local rank cannot be told which of a host's CPU devices it is.
    if (const int local_rank = taken[host]++; local_rank == 0 || on_gpu || setup["has_launcher"].boolean())
      add(member, local_rank, host);
  }
}

void JobWorkload::use_launcher(const Value& setup) {
  if (std::exchange(command_, job_command(setup)) == job_command(setup)) return;
  launcher_.reset();
  group_.run_checked([&] { launcher_.emplace(setup, scratch_ / fmt::format("launcher.{}", group_.index())); });
}

std::vector<std::vector<Value>> JobWorkload::exchange(Value request) {
  request.set("timeout", timeout_seconds_);
  request.set("log", (scratch_ / fmt::format("output.{}", group_.index())).string());
  std::string own;
  group_.run_checked_at_length([&] {
    const Value answer = launcher_->ask(request);
    if (!answer["error"].is_null())
      fail(answer["is_damage"].is_null() ? Exit::inconclusive : Exit::damaged, "{}", answer["error"].text());
    own = to_json(answer["answers"]);
  });
  std::vector<std::vector<Value>> all;
  for (const std::string& theirs : group_.gather(own)) all.push_back(parse_json(theirs, "a replay's answer").items());
  return all;
}

std::vector<Value> JobWorkload::ask_ranks(const Value& request) {
  const std::vector<std::vector<Value>> by_member = exchange(request);
  std::vector<size_t> taken(by_member.size());
  std::vector<Value> answers;
  answers.reserve(places_.size());
  for (const Task& task : places_) {
    const int member = homes_[task.rank].member;
    answers.push_back(by_member[member].at(taken[member]++));
  }
  return answers;
}

void JobWorkload::start(int64_t step, const Assignment& places) {
  const LaunchRecord& launch = ledger_.launch_of(step);
  Value setup;
  group_.run_checked([&] { setup = job_setup(launch); });
  use_launcher(setup);
  places_ = places;
  launch_ = &launch;
  position_.reset();
  must_restart_ = false;
  Value own = Value::list();
  std::set<int> used;
  for (const Task& task : places) {
    used.insert(task.rank);
    const Device& device = devices_[task.rank].device;
    if (homes_[task.rank].member != group_.index()) continue;
    const auto is_beside = [&](const Task& other) { return devices_[other.rank].device.host() == device.host(); };
    own.push(Value::map({{"rank", task.microbatch},
                         {"local", homes_[task.rank].local_rank},
                         {"locals", std::ranges::count_if(places, is_beside)},
                         {"hardware", device.hardware}}));
  }
  const std::vector<Value> answers =
      ask_ranks(Value::map({{"do", "start"},
                            {"job", setup},
                            {"world", microbatches()},
                            {"places", own},
                            {"store", (scratch_ / fmt::format("store.{}", ++starts_)).string()},
                            {"is_one_host", is_one_host_},
                            {"shares_devices", used.size() < places.size()}}));
  for (const Task& task : places) {
    const Value& answer = answers[task.microbatch];
    const Device &wanted = devices_[task.rank].device,
                 got{answer["device"]["name"].text(), answer["device"]["hardware"].text()};
    if (answer["replay_class"].text() != launch.replay_class) {
      cannot_replay("step {} was computed in replay class '{}', and {} is in '{}'", step, launch.replay_class, got.name,
                    answer["replay_class"].text());
    }
    if (!same_device(got, wanted) || answer["rank"].integer() != task.microbatch) {
      cannot_replay("rank {} was started on {}, and became rank {} on {}; the script must go by RANK and LOCAL_RANK",
                    task.microbatch, describe(wanted), answer["rank"].integer(), describe(got));
    }
    has_other_script_ |= answer["script"].integer() != setup["script"].integer();
  }
}

void JobWorkload::restore(const StateSource& state) {
  CheckpointHeader header;
  group_.run_checked([&] { header = open_snapshot(state.snapshot, false); });
  std::erase(scenes_, header.step);
  stored_[header.step] = std::filesystem::absolute(snapshot_parts(state.snapshot, header.state));
}

void JobWorkload::load(int64_t step) {
  std::vector<Value> replicas = ask_ranks(Value::map({{"do", "load"}, {"folder", stored_.at(step).string()}}));
  for (Value& answer : replicas) answer = Value(answer["replica"]);
  state_ = JobState::of(replicas, state_.is_sharded);
  if (!state_.is_everywhere(ledger_.state_at(step)))
    cannot_replay("{}: did not give every rank its state when it was loaded", stored_.at(step).string());
  position_ = step;
}

void JobWorkload::keep_scene(int64_t step) {
  if (stored_.contains(step)) return;
  // The earliest faults are those that are examined.
  if (scenes_.size() == kMostScenes) {
    const int64_t latest = std::ranges::max(scenes_);
    if (group_.index() == 0) std::filesystem::remove_all(stored_.at(latest));
    stored_.erase(latest);
    std::erase(scenes_, latest);
  }
  const Path folder = scratch_ / fmt::format("scene.{}", step);
  ask_ranks(Value::map({{"do", "save"}, {"folder", folder.string()}}));
  stored_[step] = folder;
  scenes_.push_back(step);
}

void JobWorkload::start_for(int64_t step, const Assignment& places) {
  if (!must_restart_ && same_places(places, places_) && &ledger_.launch_of(step) == launch_) return;
  const bool goes_on = position_ == step - 1;
  if (goes_on) keep_scene(step - 1);
  start(step, places);
  if (goes_on) load(step - 1);
}

void JobWorkload::reach(int64_t step, const Assignment& places) {
  constexpr int kMostTries = 4;
  // A device that errs now and then may spoil the way here. The next try then keeps a scene where the last one failed.
  for (int64_t tries = 0, failed = 0, from = -1; position_ != step - 1; ++tries) {
    const int64_t stored = std::prev(stored_.upper_bound(step - 1))->first;
    if (std::exchange(from, stored) != stored) tries = 0;
    if (tries == kMostTries) throw Unreached{step};
    position_.reset();
    start_for(stored + 1, places);
    load(stored);
    for (int64_t next = stored + 1, last_failed = failed; next < step && position_; failed = next++) {
      if (next == last_failed) keep_scene(next - 1);
      start_for(next, places);
      const StepRecord record = run(next, {}).record;
      if (same_work(record, ledger_.step(next))) commit(group_, record);
    }
    if (position_) keep_scene(step - 1);
  }
  start_for(step, places);
}

Account JobWorkload::run(int64_t step, const JobProbe& probe) {
  Value wanted;
  if (const auto& solves = probe.solves; solves && solves->digest)
    wanted = Value::map({{"rank", solves->rank}, {"event", solves->event}, {"digest", *solves->digest}});
  Account account{places_,
                  {},
                  ask_ranks(Value::map({{"do", "step"},
                                        {"run", std::filesystem::absolute(subject_.folder->root()).string()},
                                        {"step", step},
                                        {"traces", probe.traces},
                                        {"wanted", wanted}}))};
  if (std::ranges::any_of(account.ranks, [](const Value& rank) { return !rank["is_idle"].is_null(); })) {
    must_restart_ = true;
    start_for(step, account.places);
    return run(step, probe);
  }
  position_.reset();
  account.record = job_step(step, account.ranks, state_, ledger_.chain_at(step - 1));
  const StepRecord then = ledger_.step(step);
  for (int rank = 0; rank < microbatches(); ++rank) {
    account.kinds.push_back(account.ranks[rank]["kinds"].text());
    // A script that has left its loop can only be started again.
    must_restart_ |= account.ranks[rank]["has_left"].boolean();
    if (then.microbatches.size() != account.ranks.size() ||
        account.record.microbatches[rank].result.tokens != then.microbatches[rank].result.tokens) {
      cannot_replay("{}: holds another batch for rank {} than the run had", subject_.folder->inputs(step).string(),
                    rank);
    }
  }
  return account;
}

Account JobWorkload::account(int64_t step, const Assignment& places, const JobProbe& probe) {
  reach(step, places);
  return run(step, probe);
}

StepRecord JobWorkload::attempt(Group& /*group*/, int64_t step, const Assignment& assignment,
                                AttemptOptions /*options*/) {
  return account(step, assignment).record;
}

Update JobWorkload::commit(Group& /*group*/, const StepRecord& attempt, std::optional<int> /*reader*/) {
  position_ = attempt.step;
  state_ = JobState::after(attempt);
  return {state_.ranks, attempt.update_check, attempt.shards};
}

}  // namespace lockstep
