#include "triage/inference/answers.h"

#include <algorithm>
#include <set>

#include "trainer/serving/settings.h"
#include "triage/diagnosis/digests.h"

namespace lockstep {

RecordedAnswers::RecordedAnswers(const RecordedRun& subject, Group& group, Backend& backend)
    : subject_(subject), backend_(backend) {
  group.run_checked_at_length([&] {
    const std::string ledger = subject.folder->ledger();
    std::string model;
    try {
      for (const LaunchRecord& launch : subject.ledger->launches()) {
        const Value setup = parse_json(launch.setup, "a launch")["inference"];
        model = subject.request.model.value_or(setup["model"].text());
        context_ =
            std::max(context_, std::clamp<int64_t>(setup["context"].integer(), 1, subject.config.model.positions));
      }
    } catch (const Error& error) {
      fail(Exit::damaged, "{}: {}", ledger, error.what());
    }
    try {
      model_.emplace(model, Console(false));
    } catch (const Error& error) {
      if (error.exit() != Exit::bad_input || subject.request.model) throw;
      fail(Exit::inconclusive, "{}; give the model that answered with --model", error.what());
    }
    workload_.emplace(subject.config, backend, sizes_for(subject.config, ServerSettings().sizes.sequences, context_),
                      true, true, std::bind_front(&RecordedAnswers::answers_of, this));
    const bool fits = model_->state.parameters == workload_->weights().size();
    if (fits) workload_->restore(model_->state);
    if (!fits || workload_->replica().state != subject.ledger->origin().state)
      fail(Exit::inconclusive, "{}: has other weights than the model that answered; give that with --model", model);
  });
}

const std::vector<Answered>& RecordedAnswers::answers_of(int64_t step) {
  if (record_.step == step) return *record_.answers;
  record_ = subject_.ledger->step(step);
  const int64_t vocab = subject_.config.model.vocab;
  const auto is_token = [&](int32_t token) { return token >= 0 && token < vocab; };
  for (const auto& [request, tokens, has_op_digests] : *record_.answers) {
    if (request.prompt.empty() || request.length < std::ssize(tokens) ||
        request.length > context_ - std::ssize(request.prompt) || request.vocab > vocab ||
        !std::ranges::all_of(request.prompt, is_token) || !std::ranges::all_of(tokens, is_token))
      throw SharedError(Exit::damaged, fmt::format("{}: step {} has a request that the model cannot take",
                                                   subject_.folder->ledger().string(), step));
  }
  return *record_.answers;
}

Diagnosis RecordedAnswers::diagnose(Finding& finding, Group& group) {
  if (finding.in_replay || !finding.microbatch) return {};
  const auto microbatch = narrow<int>(*finding.microbatch);
  const Answered answer = answers_of(finding.step).at(microbatch);
  const Result recorded = record_.microbatches.at(microbatch).result;
  // Those that were right in the replay must now agree, or a second fault could name the wrong op.
  Assignment tasks;
  for (const Seat& seat : group.seats()) {
    if (std::ranges::count(finding.witnesses, seat.device.name) > 0)
      tasks.insert(tasks.end(), 2, {microbatch, seat.rank, false});
  }
  const std::vector<Execution> right = workload_->attempt(group, finding.step, tasks).rechecks;
  const auto agrees = [&](const Execution& e) { return e.result.ops == right.front().result.ops; };
  const auto op = !right.empty() && std::ranges::all_of(right, agrees)
                      ? first_differing_op(recorded, right.front().result)
                      : std::nullopt;
  if (!op) return {};
  finding.op = workload_->addresses()[*op];
  Diagnosis diagnosis;
  diagnosis.located_by = "op digests";
  group.run_checked_at_length([&] {
    if (group.self().rank != right.front().rank) return;
    workload_->check(answer, [&](size_t number, const Op& own, int64_t position) {
      if (number != *op || diagnosis.difference) return;
      const Tensor out = own.outputs().front();
      diagnosis.difference =
          solve_digest(backend_, out, position * out.columns, 1, recorded.ops[*op] - right.front().result.ops[*op]);
      if (diagnosis.difference) diagnosis.difference->output = "out";
    });
  });
  return group.share(diagnosis, group.index_of(right.front().rank));
}

void RecordedAnswers::explain(Report& report, Group& group) {
  std::set<std::pair<int64_t, int64_t>> wrong;
  for (auto* findings : {&report.findings, &report.mismatches}) {
    for (Finding& finding : *findings) {
      if (!finding.microbatch) continue;
      finding.request = answers_of(finding.step).at(*finding.microbatch).request.id;
      if (!finding.in_replay) wrong.emplace(finding.step, *finding.microbatch);
    }
  }
  for (const auto& [step, microbatch] : wrong) report.wrong_requests.push_back(answers_of(step)[microbatch].request.id);
  for (Finding& finding : report.findings) report.diagnoses.push_back(diagnose(finding, group));
  // No answer depends on an earlier one.
  report.last_good_checkpoint.reset();
  report.unseen_before.clear();
}

}  // namespace lockstep
