#include "trainer/guards/probes.h"

#include <algorithm>

#include "kernels/support/console.h"
#include "kernels/support/hash.h"

namespace lockstep {
namespace {

constexpr int64_t kCasesInASlice = 48;
/// Saved up before the answers are made, so that a short run stays within the share too.
constexpr double kSecondsForAnswersOfALayer = 0.02;

}  // namespace

void Probes::make_cases(Group& group) {
  Digest answers = 0;
  group.run_checked([&] {
    for_each_known_answer(miniature(config_), [&](Case posed) {
      if (posed.op().address.phase() == "check") return;
      for (const Bytes& answer : posed.expected()) answers = hash_bytes(answer, answers);
      cases_.push_back(std::move(posed));
    });
    load_together(cases_, backend_);
  });
  is_off_ = group.any(answers != group.share(answers, 0));
  if (is_off_)
    Console(group.index() == 0)
        .say("warning: the hosts' cores get different known answers, so probing stops; run lockstep scan --device cpu");
}

std::vector<Finding> Probes::after(const StepRecord& record, Group& group) {
  // From the record, so that all agree without a word.
  earned_seconds_ += config_.guard.probe * (record.ranks.front().compute_seconds + record.ranks.front().reduce_seconds);
  const double reserve = cases_.empty() ? kSecondsForAnswersOfALayer * static_cast<double>(config_.model.layers) : 0;
  if (is_off_ || earned_seconds_ <= seconds_ + reserve) return {};
  const Stopwatch watch;
  if (cases_.empty()) make_cases(group);
  if (is_off_) return {};
  std::string failure;
  int64_t failed_case = -1;
  group.run_checked([&] {
    for (int64_t i = count_; i < count_ + kCasesInASlice && failed_case < 0; ++i) {
      const Case& posed = cases_[i % cases_.size()];
      backend_.announce(record.step, group.seats());
      if (const auto mismatch = posed.compare(posed.run(backend_))) {
        failure = describe(*mismatch);
        failed_case = i % std::ssize(cases_);
      }
    }
  });
  count_ += kCasesInASlice;
  const bool has_failed = group.any(failed_case >= 0);
  seconds_ += group.share(watch.seconds(), 0);
  if (!has_failed) return {};

  const std::vector<int64_t> failed_cases = group.gather(failed_case);
  const std::vector<std::string> failures = group.gather(failure);
  if (group.size() > 1 && std::ranges::count(failures, failures.front()) == group.size()) {
    is_off_ = true;
    Console(group.index() == 0)
        .say("warning: every device fails a probe alike, which points to the software, so probing stops: {}", failure);
    return {};
  }
  std::vector<Finding> findings;
  for (int member = 0; member < group.size(); ++member) {
    if (failed_cases[member] < 0) continue;
    Finding& finding = findings.emplace_back(Finding{.seat = group.seats()[member],
                                                     .step = record.step,
                                                     .guard = Guard::probe,
                                                     .op = cases_[failed_cases[member]].op().address.text(),
                                                     .evidence = "it failed a known-answer test, " + failures[member]});
    for (int other = 0; other < group.size(); ++other) {
      if (failed_cases[other] < 0) finding.add_witness(group.seats()[other].device.name);
    }
  }
  return findings;
}

}  // namespace lockstep
