// A PyTorch job as a Workload. Its whole world of ranks is started again, with each rank on the device that is asked
// for.
#pragma once

#include "trainer/workload/job_record.h"
#include "triage/job/launcher.h"
#include "triage/run/recorded_run.h"

namespace lockstep {

/// What an attempt should look at besides.
struct JobProbe {
  bool traces = false;
  /// The element that would give its event its digest.
  std::optional<Departure> solves{};
};

/// One attempt at a step, with what the ranks said of it.
struct Account {
  /// Task r has the device of rank r.
  Assignment places;
  StepRecord record;
  std::vector<Value> ranks;
  /// Of each rank's events.
  std::vector<std::string> kinds{};

  /// From another try that did the same work.
  void learn_noise(const StepRecord& same);
  /// The ranks that went their own way in `other`.
  std::vector<Departure> departures_of(const StepRecord& other) const;
  std::string address(const Departure& departure) const;
};

/// Fails as `inconclusive` if `other`, on `device`, did not merely get other bits there but ran other code.
void check_same_path(const Account& truth, const Account& other, const Departure& departure, const Device& device);

/// The state before a step was reached once, and not again.
struct Unreached {
  int64_t step = 0;

  std::string reason() const {
    return fmt::format("step {}: the steps before it did not come out as recorded a second time; see lockstep doctor",
                       step);
  }
};

/// Fails on every member alike: as `damaged`, or as `inconclusive` if the job cannot be run here as it was.
class JobWorkload : public Workload {
 public:
  /// With one member, the devices are those of its host. With more, each member brings that of its local rank.
  JobWorkload(const RecordedRun& subject, Group& group, double timeout_seconds);

  /// Their ranks are their places in this list.
  const std::vector<Seat>& devices() const { return devices_; }
  /// Whether a script that was started is not the one that was recorded.
  bool has_other_script() const { return has_other_script_; }
  /// Gets to the state before `step` by itself, if the last that was restored is not later.
  Account account(int64_t step, const Assignment& places, const JobProbe& probe = {});
  /// The next attempt is made by new processes.
  void restart() { must_restart_ = true; }

  int64_t microbatches() const override { return std::ssize(ledger_.launches().back().seats); }
  std::string data_name() const override { return subject_.folder->inputs(); }
  StepRecord attempt(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options) override;
  /// The loop's body has done the update already, so this only keeps it.
  Update commit(Group& group, const StepRecord& attempt, std::optional<int> reader = {}) override;
  Residence residence() const override { return Residence::sharded; }
  void restore(const StateSource& state) override;
  void restore(Group& /*group*/, const StateSource& state) override { restore(state); }
  void copy_state(HostState& /*state*/) const override { require(false, "a job's state stays in its processes"); }
  const Replica& replica() const override { return state_.ranks.at(0); }
  std::vector<Replica> digest_shards(const StepRecord& /*record*/) const override { return state_.ranks; }
  // PyTorch's kernels have no known answers, and no second set.
  std::optional<std::string> self_test() override { return std::nullopt; }
  std::optional<StepRecord> second_opinion(int64_t /*step*/, std::optional<int> /*microbatch*/) const override {
    return std::nullopt;
  }

 private:
  struct Home {
    int member = 0;
    int local_rank = 0;
  };

  void find_devices();
  /// Sends each member's request to its launcher, and returns the answers in the order of the members.
  std::vector<std::vector<Value>> exchange(Value request);
  /// The answers of the ranks, in their order.
  std::vector<Value> ask_ranks(const Value& request);
  void use_launcher(const Value& setup);
  void start(int64_t step, const Assignment& places);
  void load(int64_t step);
  void keep_scene(int64_t step);
  /// Starts the ranks anew, with the state that they have, unless they can do that step as they are.
  void start_for(int64_t step, const Assignment& places);
  void reach(int64_t step, const Assignment& places);
  Account run(int64_t step, const JobProbe& probe);

  const RecordedRun& subject_;
  const Ledger& ledger_;
  Group& group_;
  double timeout_seconds_;
  bool is_one_host_;
  std::optional<ScratchFolder> own_scratch_;
  Path scratch_;
  std::vector<Seat> devices_;
  std::vector<Home> homes_;
  std::optional<Launcher> launcher_;
  std::string command_;
  /// Of the ranks that are running.
  Assignment places_;
  const LaunchRecord* launch_ = nullptr;
  bool must_restart_ = true;
  int64_t starts_ = 0;
  bool has_other_script_ = false;
  /// The folders of the snapshots that have been restored, and of the scenes that were saved since, by step.
  std::map<int64_t, Path> stored_;
  std::vector<int64_t> scenes_;
  /// The step after which the ranks have the run's state, unless an attempt has spoiled it.
  std::optional<int64_t> position_;
  JobState state_;
};

}  // namespace lockstep
