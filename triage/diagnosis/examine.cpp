#include "triage/diagnosis/examine.h"

#include <algorithm>

#include "trainer/guards/exact.h"
#include "trainer/workload/workload.h"
#include "triage/diagnosis/digests.h"
#include "triage/diagnosis/reproduce.h"

namespace lockstep {
namespace {

/// Each may cost the replay of a stretch.
constexpr size_t kMostExamined = 4;
/// Recorded faults in a row that make a device's fault steady, if it cannot be tried again.
constexpr int64_t kLeastSteady = 3;

/// What the members of a bench found out.
struct Examined {
  std::string op;
  Diagnosis diagnosis;
  int64_t wrong = 0;
  int64_t tried = 0;
  std::optional<WrittenReproducer> reproducer;
  auto fields() { return std::tie(op, diagnosis, wrong, tried, reproducer); }
};

/// The op of the script that makes the element, or else the last of its address.
std::optional<size_t> position_of(const std::vector<Op>& script, const std::string& address,
                                  const std::optional<Difference>& known) {
  std::optional<size_t> last;
  for (size_t i = 0; i < script.size(); ++i) {
    const Op& op = script[i];
    if (op.address != address) continue;
    last = i;
    if (op.piece.total > 0 && known && known->elements.front().index - op.piece.first < op.outputs().front().size() &&
        known->elements.front().index >= op.piece.first)
      break;
  }
  return last;
}

class Examiner {
 public:
  Examiner(Session& session, Splice& splice, Group& group, Report& report)
      : session_(session),
        subject_(session.subject),
        stepper_(*session.workload.stepper()),
        splice_(splice),
        group_(group),
        report_(report),
        budget_(session.budget.for_examining()) {
    for (const bool strictly : {true, false}) {
      for (int member = 0; member < group.size(); ++member) {
        const auto accuses = [&](const Finding& f) { return (strictly || f.in_replay) && is_at(f, member); };
        if (std::ranges::none_of(report.findings, accuses)) sound_.push_back(member);
      }
      // A replayer that shares no more than a name with the culprit has already been accepted as a witness.
      if (!sound_.empty()) break;
    }
  }

  void run() {
    report_.diagnoses.resize(report_.findings.size());
    for (size_t i = 0; i < report_.findings.size(); ++i) {
      Finding& finding = report_.findings[i];
      if (!finding.seat) continue;
      Examined outcome{"", {}, 0, 0, {}};
      const std::optional<Rate> rate = rate_in_evidence(finding);
      if (i < kMostExamined && !sound_.empty()) outcome = examine(finding, rate, i == 0);
      if (outcome.op.empty() && !finding.op.empty()) outcome.diagnosis.located_by = "check";
      // Which gradients differ only suggests an op, since an earlier one can leave the same trace.
      if (outcome.diagnosis.located_by == "tensor digests" && !outcome.op.empty())
        outcome.diagnosis.candidates = {std::exchange(outcome.op, "")};
      if (!outcome.op.empty()) finding.op = outcome.op;
      if (outcome.reproducer) report_.reproducer = outcome.reproducer;
      report_.diagnoses[i] = outcome.diagnosis;
      classify(report_.diagnoses[i], rate, outcome, finding.site);
    }
  }

  /// On one member, once it has been made.
  std::optional<Reproducer> reproducer;

 private:
  bool is_at(const Finding& finding, int member) const {
    return finding.seat && same_device(finding.seat->device, group_.seats()[member].device);
  }
  bool is_sound() const { return std::ranges::binary_search(sound_, group_.index()); }

  /// Every mismatch counts, recorded or replayed.
  std::optional<Rate> rate_in_evidence(const Finding& culprit) const {
    const bool by_microbatch = culprit.site == Site::compute;
    const int64_t wrong = std::ranges::count_if(report_.mismatches, [&](const Finding& f) {
      return same_culprit(f, culprit) && f.site == culprit.site &&
             (f.in_replay ? report_.rounds.has_value() : f.step >= culprit.step);
    });
    int64_t tried = 0;
    for (const Exposure& exposure : report_.exposures) {
      if (same_device(exposure.device, culprit.seat->device))
        tried += by_microbatch ? exposure.microbatches : exposure.steps;
    }
    return wrong > 0 ? std::optional(rate_of(wrong, std::max(wrong, tried), report_.confidence)) : std::nullopt;
  }

  void classify(Diagnosis& diagnosis, const std::optional<Rate>& rate, const Examined& outcome, Site site) const {
    diagnosis.rate = rate;
    if (!rate && outcome.wrong > 0) diagnosis.rate = rate_of(outcome.wrong, outcome.tried, report_.confidence);
    if (outcome.wrong > 0) {
      diagnosis.recurrence = outcome.wrong == outcome.tried ? "steady" : "intermittent";
    } else if (rate && rate->wrong > 1) {
      diagnosis.recurrence = rate->wrong < rate->tried ? "intermittent" : rate->wrong >= kLeastSteady ? "steady" : "";
    } else if (rate) {
      const int64_t each = site == Site::compute ? 1 : subject_.config.train.microbatches;
      if (rate->tried * each > tries_needed(subject_.request.rate, report_.confidence))
        diagnosis.recurrence = "one-time";
    }
  }

  /// Sound members replay up to the step from the last state that they have kept, or else from a checkpoint.
  std::optional<StateBeforeStep> reach(int64_t step) {
    const std::vector<int> holders = group_.gather(is_sound() && session_.scenes.contains(step) ? 1 : 0);
    auto from = static_cast<int>(std::ranges::find(holders, 1) - holders.begin());
    std::optional<StateBeforeStep> scene;
    if (from == group_.index()) scene = StateBeforeStep{step, session_.scenes.at(step)};
    if (from == group_.size()) {
      from = sound_.front();
      const std::vector<int64_t> checkpoints = subject_.verified_checkpoints({{step, step - 1}}, group_);
      if (checkpoints.empty() || checkpoints.front() >= step) return std::nullopt;
      group_.run_split([&] {
        const auto sound = group_.split(is_sound() ? 0 : 1);
        if (is_sound()) scene = replay_to(*sound, checkpoints.front(), step);
      });
    }
    if (!group_.share(scene.has_value(), from)) return std::nullopt;
    if (!scene)
      scene.emplace(StateBeforeStep{step, {}}).state.values.resize(HostState::kParts * stepper_.layout().size());
    scene->state.scalars = group_.share(scene->state.scalars, from);
    group_.broadcast(std::as_writable_bytes(std::span(scene->state.values)), from);
    return scene;
  }

  std::optional<StateBeforeStep> replay_to(Group& sound, int64_t checkpoint, int64_t step) {
    const std::optional<int64_t> reached = session_.restore_before(sound, checkpoint, step);
    if (!reached) return std::nullopt;
    for (int64_t next = *reached + 1; next < step; ++next) {
      if (budget_.is_spent(sound)) return std::nullopt;
      const StepRecord record = take_plain_step(stepper_, sound, next);
      if (!proven_faults(record, sound.seats()).empty()) return std::nullopt;
    }
    if (subject_.ledger && step <= subject_.ledger->last_attempted_step()) session_.keep_scene(step);
    StateBeforeStep scene{step, {}};
    stepper_.copy_state(scene.state);
    return scene;
  }

  /// Some member has no room for the state, so all that can be done is to stream a microbatch that follows a
  /// checkpoint.
  Examined examine_streamed(const Finding& finding) {
    const int64_t before = finding.step - 1;
    if (!finding.microbatch || finding.in_replay ||
        std::ranges::count(subject_.verified_checkpoints({{finding.step, before}}, group_), before) == 0)
      return {};
    Placing placing;
    group_.run_split([&] {
      const bool looks = is_sound() && (sound_.size() < 2 || group_.index() <= sound_[1]);
      const auto lookers = group_.split(looks ? 0 : 1);
      if (!looks) return;
      Placing own;
      lookers->run_checked_at_length([&] {
        Stepper streamed(subject_.config, splice_, *subject_.data, Sharding::streamed());
        streamed.restore(subject_.open(before).state.source(true));
        if (streamed.replica().state != subject_.ledger->state_at(before)) return;
        own = place_microbatch(streamed, lookers->self(), subject_.ledger->step(finding.step),
                               static_cast<int>(*finding.microbatch), subject_.ledger->launch_of(finding.step).ops);
      });
      placing = Comparison{*lookers, stepper_, budget_, {}, {0, lookers->size() - 1}}.agreed(own).value_or(Placing());
    });
    placing = group_.share(placing, sound_.front());
    return {placing.op, {placing.located_by, placing.candidates, placing.difference, {}, {}, {}, {}}, 0, 0, {}};
  }

  Examined examine(const Finding& finding, const std::optional<Rate>& rate, bool is_first) {
    session_.console.say("examining step {} on {}", finding.step, finding.seat->device.name);
    if (group_.any(stepper_.residence() != Residence::whole || !session_.has_room_for(Session::kCopiesOfADiagnosis)))
      return examine_streamed(finding);
    const std::optional<StateBeforeStep> scene = reach(finding.step);
    if (!scene) return {};
    const bool is_recorded = !finding.in_replay && group_.share(scene->state.digest(), sound_.front()) ==
                                                       subject_.ledger->state_at(finding.step - 1);
    Placing placing;
    group_.run_split([&] {
      const auto sound = group_.split(is_sound() ? 0 : 1);
      if (is_sound() && is_recorded) placing = place(*sound, *scene, finding);
    });
    placing = group_.share(placing, sound_.front());

    std::vector<int> members(sound_.begin(), sound_.begin() + std::min<int64_t>(2, std::ssize(sound_)));
    std::optional<int> suspect;
    for (int member = 0; member < group_.size() && !suspect; ++member) {
      if (is_at(finding, member) && !std::ranges::binary_search(sound_, member)) members.push_back(*(suspect = member));
    }
    const bool is_on_bench = std::ranges::count(members, group_.index()) > 0;
    Examined outcome;
    group_.run_split([&] {
      const auto part = group_.split(is_on_bench ? 0 : 1);
      if (!is_on_bench) return;
      Comparison bench{*part, stepper_, budget_, {}, {}};
      for (const int member : members) {
        const int index = part->index_of(group_.seats()[member].rank);
        if (member == suspect) bench.suspect = index;
        if (member != suspect) bench.witnesses.push_back(index);
      }
      outcome = work(bench, *scene, finding, placing, rate);
    });
    outcome = group_.share(outcome, sound_.front());

    if (!subject_.request.page || !is_first || !is_recorded) return outcome;
    // The recorded occurrence is the one that moved the weights, and a recurrence may have struck elsewhere.
    const bool has_own = placing.difference && !placing.op.empty();
    Finding placed = finding;
    placed.op = has_own ? placing.op : outcome.op;
    group_.run_split([&] {
      const auto sound = group_.split(is_sound() ? 0 : 1);
      if (is_sound())
        outcome.diagnosis.drift = measure_drift(session_, splice_, *sound, budget_, *scene, placed,
                                                has_own ? placing.difference : outcome.diagnosis.difference);
    });
    return group_.share(outcome, sound_.front());
  }

  /// Two members must come to the same, if there are two.
  Placing place(Group& sound, const StateBeforeStep& scene, const Finding& finding) {
    const StepRecord record = subject_.ledger->step(finding.step);
    stepper_.restore(scene.state);
    Placing own;
    if (!finding.microbatch) {
      own = place_in_state(stepper_, sound, record, finding.seat->rank);
    } else if (sound.index() < 2) {
      own = place_microbatch(stepper_, sound.self(), record, static_cast<int>(*finding.microbatch),
                             subject_.ledger->launch_of(finding.step).ops);
    }
    return Comparison{sound, stepper_, budget_, {}, {0, std::min(1, sound.size() - 1)}}.agreed(own).value_or(Placing());
  }

  Examined work(const Comparison& bench, const StateBeforeStep& scene, const Finding& finding, const Placing& placing,
                const std::optional<Rate>& rate) {
    const auto microbatch = static_cast<int>(finding.microbatch.value_or(0));
    Recurrence again;
    if (bench.suspect)
      again = trace_fault(bench, scene, microbatch, finding.op,
                          rate && rate->wrong > 1 ? patience_for(rate->wrong, rate->tried) : patience_for(0, 0));
    const std::vector<Op> script = stepper_.script();
    Examined outcome{placing.op,
                     {placing.located_by, placing.candidates, placing.difference, again.looks, {}, {}, {}},
                     again.wrong,
                     again.tried,
                     {}};
    if (again.position) {
      outcome.op = script[*again.position].address.text();
      outcome.diagnosis = {"recurrence", {}, again.difference, again.looks, {}, {}, {}};
    }
    const std::optional<Difference>& known = outcome.diagnosis.difference;
    const std::optional<size_t> position = again.position ? again.position : position_of(script, outcome.op, known);
    if (!subject_.request.reproducer || report_.reproducer || !position) return outcome;

    std::optional<Reproducer> made = make_reproducer(bench, scene, microbatch, *position, known,
                                                     again.position ? patience_for(again.wrong, again.tried) : 0);
    if (!made) return outcome;
    made->drill = report_.drill;
    made->versions = subject_.request.versions;
    if (!bench.suspect)
      made->suspect =
          to_json(Value::map({{"device", finding.seat->device.name}, {"hardware", to_value(finding)["hardware"]}}));
    if (subject_.config.train.math == Math::tensor_core) {
      made->tensor_core_class = stepper_.backend().tensor_core_class();
      Value algorithms = Value::map();
      for (const auto& [shape, algorithm] : subject_.config.algorithms) algorithms.set(shape, algorithm);
      made->algorithms = to_json(algorithms);
    }
    outcome.reproducer = {subject_.request.reproducer->string(), made->synthetic, finding.seat->device.name};
    if (bench.group.index() == bench.witnesses.front()) reproducer = std::move(made);
    return outcome;
  }

  Session& session_;
  const RecordedRun& subject_;
  Stepper& stepper_;
  Splice& splice_;
  Group& group_;
  Report& report_;
  Budget budget_;
  /// The members against which there is nothing, ascending.
  std::vector<int> sound_;
};

}  // namespace

void examine(Session& session, Splice& splice, Group& group, Report& report) {
  Examiner examiner(session, splice, group, report);
  examiner.run();
  // A file that cannot be written must not cost the verdict.
  std::string problem;
  try {
    if (examiner.reproducer) write_reproducer(*session.subject.request.reproducer, *examiner.reproducer);
  } catch (const Error& error) {
    problem = error.what();
  }
  problem = std::ranges::max(group.gather(problem));
  if (!problem.empty()) report.reproducer.reset();
  if (session.subject.request.reproducer && !report.reproducer) {
    if (problem.empty() && report.findings.empty()) problem = "no fault was found";
    if (problem.empty()) {
      problem = session.subject.request.live
                    ? "no single op was seen to go wrong again here, which does not clear the device"
                    : "no single op is known. Run triage --live on the suspect and two sound devices";
    }
    report.notes.push_back("no reproducer was written: " + problem);
  }
}

}  // namespace lockstep
