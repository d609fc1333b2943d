// The ranks that train together, and the one among them that writes. Members can leave, the writer too.
#pragma once

#include "trainer/step/stepper.h"
#include "trainer/store/run_writer.h"

namespace lockstep {

/// Of that member of so many.
Sharding sharding_of(const Config& config, int ranks, int member);

/// Every member makes the same calls, accessors apart.
class Team {
 public:
  Team(std::unique_ptr<Group> group, RunPlan& plan, const LaunchRecord& launch);

  /// False on a rank that has been evicted, which then makes no more calls.
  bool has_self() const { return group_ != nullptr; }
  bool is_writer() const { return run_writer_.has_value(); }
  Group& group() const { return *group_; }
  const Console& console() const { return console_; }
  int writer_index() const { return group_->index_of(writer_); }
  /// For each member, whether the run's folder is the one that it finds under that name.
  const std::vector<bool>& sees_folder();

  /// Has the writer do `work`. If it fails, all stop.
  void write(const std::function<void(RunWriter&)>& work);
  /// What the writer's `question` returns.
  template <class Question>
  auto ask(const Question& question) {
    std::invoke_result_t<Question, RunWriter&> answer{};
    write([&](RunWriter& writer) { answer = question(writer); });
    return group_->share(answer, group_->index_of(writer_));
  }

  using Finder = std::function<Start(RunWriter&, bool verifies)>;
  /// Gives every member its share of the state that the writer finds. Sharded weights are first read side by side, and
  /// only if that fails does the writer verify the checkpoint and hand it out.
  Start load(Stepper& stepper, const Finder& find);
  /// Gives the ranks that are not among `holders` a copy of `state` from one that is. False if no copy has that digest.
  bool repair(Stepper& stepper, const std::vector<int>& holders, Digest state);

  /// Goes on without `ranks`. False, with nothing changed, if the writer is one and no other member sees its folder.
  bool evict(const std::vector<int>& ranks);

 private:
  /// The members check the seals between them.
  std::optional<int64_t> first_unsound_part(const Start& start);
  std::optional<Start> load_side_by_side(Stepper& stepper, const Finder& find);
  bool hand_over(const std::vector<int>& leaving);

  std::unique_ptr<Group> group_;
  RunPlan& plan_;
  const LaunchRecord& launch_;
  /// A rank.
  int writer_;
  Console console_;
  std::optional<RunWriter> run_writer_;
  std::vector<bool> sees_folder_;
};

}  // namespace lockstep
