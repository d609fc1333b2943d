// Inference as a workload. Its state is the weights, and a step is some requests, each checked in one prefill.
#pragma once

#include "trainer/inference/batcher.h"
#include "trainer/workload/workload.h"

namespace lockstep {

class Inference : public Workload {
 public:
  /// The answers of a step, which last until the next call.
  using Steps = std::function<const std::vector<Answered>&(int64_t step)>;

  /// Unless it `checks_weights`, an attempt takes them to be as they were loaded.
  Inference(const Config& config, Backend& backend, DecoderSizes sizes, bool op_digests, bool checks_weights,
            Steps steps);

  int64_t microbatches() const override { return microbatches_; }
  std::string data_name() const override { return "the requests"; }
  StepRecord attempt(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options = {}) override;
  Update commit(Group& group, const StepRecord& attempt, std::optional<int> reader = {}) override;

  Residence residence() const override { return Residence::constant; }
  void restore(const StateSource& state) override;
  void restore(Group& /*group*/, const StateSource& state) override { restore(state); }
  void copy_state(HostState& /*state*/) const override { require(false, "no one copies a constant state"); }
  const Replica& replica() const override { return replica_; }
  std::vector<Replica> digest_shards(const StepRecord& /*record*/) const override { return {}; }

  std::optional<std::string> self_test() override;
  std::optional<StepRecord> second_opinion(int64_t step, std::optional<int> microbatch) const override;

  const Tensor& weights() const { return weights_; }
  /// The addresses that go with `Result::ops`.
  std::vector<std::string> addresses() const;
  /// Checks one answer on this device. `watch` sees each op, with the position of its output's first row.
  Result check(const Answered& answer, const std::function<void(size_t number, const Op&, int64_t position)>& watch);

 private:
  Result locate_overflow(const Answered& answer);

  const Config& config_;
  Backend& backend_;
  DecoderSizes sizes_;
  bool op_digests_;
  bool checks_weights_;
  Steps steps_;
  int64_t microbatches_ = 0;
  Buffers buffers_;
  Tensor weights_, digest_;
  StateSource source_;
  Replica replica_;
  Batcher checker_;
};

/// The first op at which two results of one answer differ, if both have op digests.
std::optional<size_t> first_differing_op(const Result& a, const Result& b);

}  // namespace lockstep
