#include "triage/evidence/tie_break.h"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/support/text.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

/// Further devices asked about one microbatch before it is given up.
constexpr int kMostTieBreaks = 4;

/// Numbers devices so that those which may be the same hardware share a number.
class Voters {
 public:
  int number(const Device& device) {
    const auto known = std::ranges::find_if(devices_, [&](const Device& d) { return same_device(d, device); });
    if (known != devices_.end()) return static_cast<int>(known - devices_.begin());
    devices_.push_back(device);
    return count() - 1;
  }
  int count() const { return static_cast<int>(devices_.size()); }

 private:
  std::vector<Device> devices_;
};

struct Question {
  std::optional<int> microbatch;
  std::vector<Testimony> testimonies;
  std::optional<Digest> truth{};
  bool lone_witness = false;

  void count_votes() {
    Voters voters;
    std::vector<Ballot> ballots;
    for (const Testimony& t : testimonies) ballots.push_back({voters.number(t.seat.device), t.value});
    truth = majority(ballots);
  }
  const Testimony* from_member(int rank) const {
    const auto found =
        std::ranges::find_if(testimonies, [&](const Testimony& t) { return !t.recorded && t.seat.rank == rank; });
    return found == testimonies.end() ? nullptr : &*found;
  }
};

Testimony testimony(const Seat& seat, const Result& result, bool recorded) {
  return {
      seat, fingerprint(result),
      result.out_of_range ? "a gradient out of range" : fmt::format("{} (loss {})", hex(result.digest), result.loss),
      recorded};
}

Finding accuse(const Question& question, const Testimony& wrong, int64_t step) {
  Finding finding{.seat = wrong.seat,
                  .step = step,
                  .microbatch = question.microbatch,
                  .site = question.microbatch ? Site::compute : Site::update,
                  .in_replay = !wrong.recorded,
                  .lone_witness = question.lone_witness};
  std::string right;
  for (const Testimony& t : question.testimonies) {
    if (t.value != question.truth) continue;
    finding.add_witness(t.seat.device.name);
    right = t.shown;
  }
  const std::string others = question.lone_witness ? fmt::format("{} gets {} every time, and passes its self-test",
                                                                 finding.witnesses.back(), right)
                                                   : fmt::format("{} get {}", join(finding.witnesses, " and "), right);
  finding.evidence = fmt::format("{} {}; {}", wrong.recorded ? "recorded" : "got", wrong.shown, others);
  return finding;
}

class Hearing {
 public:
  Hearing(Panel& panel, int64_t step) : panel_(panel), step_(step) {}

  const Seat& member(int rank) const { return *std::ranges::find(panel_.seats(), rank, &Seat::rank); }

  /// With no two devices in agreement: the only one of `candidates` that repeats itself and passes its self-test.
  std::optional<int> lone_witness(const std::set<int>& candidates, const std::function<bool(int)>& repeats,
                                  const std::vector<Execution>& disputed = {}) {
    std::vector<int> standing;
    std::vector<std::string> objections;
    for (const int rank : candidates) {
      const std::string& name = member(rank).device.name;
      const auto own = std::ranges::find(disputed, rank, &Execution::rank);
      if (!repeats(rank)) {
        objections.push_back(name + " does not get the same result twice");
      } else if (const auto failure = panel_.self_test(rank, own != disputed.end() ? &*own : nullptr)) {
        objections.push_back(fmt::format("{} fails its self-test at {}", name, *failure));
      } else {
        standing.push_back(rank);
      }
    }
    if (standing.size() == 1) return standing.front();
    doubt(standing.empty() ? join(objections, ", and ")
                           : "devices differ, each repeats itself, and no further one can break the tie");
    judgement_.discredited = standing.empty();
    return std::nullopt;
  }

  /// A witness that finds several devices wrong at once is more likely wrong itself.
  bool contradicts_several(int witness, const Voters& contradicted) {
    if (contradicted.count() <= 1) return false;
    doubt(fmt::format("{} disagrees with {} devices at once, and no second device bears it out",
                      member(witness).device.name, contradicted.count()));
    judgement_.discredited = true;
    return true;
  }

  void doubt(const std::string& reason) { judgement_.doubt = reason; }

  /// `recorded_devices` is how many devices' work was in question.
  Judgement conclude(const std::vector<Question>& questions, int recorded_devices) {
    Voters convicted;
    for (const Question& question : questions) {
      for (const Testimony& t : question.testimonies) {
        if (!question.truth || t.value == question.truth) continue;
        judgement_.findings.push_back(accuse(question, t, step_));
        if (t.recorded) convicted.number(t.seat.device);
      }
    }
    if (convicted.count() > 1 && 2 * convicted.count() > recorded_devices) {
      judgement_.findings.clear();
      doubt(fmt::format(
          "the replay disagrees with {} of {} devices at once, which points to the software and not to them",
          convicted.count(), recorded_devices));
    }
    return judgement_;
  }

 private:
  Panel& panel_;
  int64_t step_;
  Judgement judgement_;
};

/// Asks one more member about each open question. Returns false if nobody is left to ask.
bool break_ties(Panel& panel, const Hearing& hearing, std::map<int, Question>& questions) {
  std::map<int, int> load;
  Assignment tasks;
  for (const auto& [microbatch, question] : questions) {
    if (question.truth) continue;
    std::optional<std::tuple<bool, int, int>> best;
    for (const Seat& seat : panel.seats()) {
      const std::tuple choice(same_device(seat.device, question.testimonies.front().seat.device), load[seat.rank],
                              seat.rank);
      if (question.from_member(seat.rank) == nullptr && (!best || choice < *best)) best = choice;
    }
    if (!best) continue;
    ++load[std::get<2>(*best)];
    tasks.push_back({microbatch, std::get<2>(*best), false});
  }
  if (tasks.empty()) return false;
  for (const Execution& execution : panel.compute(tasks)) {
    Question& question = questions.at(execution.microbatch);
    question.testimonies.push_back(testimony(hearing.member(execution.rank), execution.result, false));
    question.count_votes();
  }
  return true;
}

void hear_lone_witness(Panel& panel, Hearing& hearing, const std::vector<Claim>& claims,
                       std::map<int, Question>& questions) {
  Assignment again;
  std::set<int> candidates;
  for (const auto& [microbatch, question] : questions) {
    for (const Testimony& t : question.testimonies) {
      if (question.truth || t.recorded) continue;
      again.push_back({microbatch, t.seat.rank, false});
      candidates.insert(t.seat.rank);
    }
  }
  if (again.empty()) return;
  const auto repeats_in = [&](const std::vector<Execution>& executions, int rank) {
    return std::ranges::all_of(executions, [&](const Execution& e) {
      const Testimony* before =
          questions.contains(e.microbatch) ? questions.at(e.microbatch).from_member(e.rank) : nullptr;
      return e.rank != rank || before == nullptr || before->value == fingerprint(e.result);
    });
  };
  const std::vector<Execution> repeated = panel.compute(again);
  const std::optional<int> witness = hearing.lone_witness(
      candidates, [&](int rank) { return repeats_in(repeated, rank); }, repeated);
  if (!witness) return;

  // The other devices' microbatches are the witness's controls.
  Assignment everything;
  for (const Claim& claim : claims) everything.push_back({claim.execution.microbatch, *witness, false});
  const std::vector<Execution> controls = panel.compute(everything);
  if (!repeats_in(controls, *witness)) {
    hearing.lone_witness({*witness}, [](int) { return false; });
    return;
  }
  Voters contradicted;
  for (size_t i = 0; i < claims.size(); ++i) {
    if (fingerprint(controls[i].result) != fingerprint(claims[i].execution.result))
      contradicted.number(claims[i].seat.device);
  }
  if (hearing.contradicts_several(*witness, contradicted)) return;
  for (auto& [microbatch, question] : questions) {
    if (question.truth) continue;
    if (const Testimony* decisive = question.from_member(*witness)) question.truth = decisive->value;
    if (!question.truth) hearing.doubt("devices differ, and no further one can break the tie");
    question.lone_witness = true;
  }
}

}  // namespace

std::vector<Execution> GroupPanel::compute(const Assignment& tasks) {
  std::vector<Execution> results = workload_.attempt(group_, step_, tasks).rechecks;
  executions_.insert(executions_.end(), results.begin(), results.end());
  return results;
}

std::optional<std::string> GroupPanel::self_test(int rank, const Execution* disputed) {
  std::optional<std::string> failure;
  group_.run_checked([&] {
    if (group_.self().rank != rank) return;
    failure = workload_.self_test();
    const auto other =
        disputed != nullptr && !failure ? workload_.second_opinion(step_, disputed->microbatch) : std::nullopt;
    if (other && fingerprint(other->rechecks.front().result) != fingerprint(disputed->result)) {
      failure = fmt::format("microbatch {} itself, for which other kernels get other bits", disputed->microbatch);
    }
  });
  return group_.share(failure, group_.index_of(rank));
}

Judgement hear_microbatches(Panel& panel, int64_t step, const std::vector<Claim>& claims,
                            const std::vector<Execution>& replayed) {
  Hearing hearing(panel, step);
  std::map<int, const Claim*> by_microbatch;
  for (const Claim& claim : claims) by_microbatch[claim.execution.microbatch] = &claim;
  std::map<int, Question> questions;
  for (const Execution& execution : replayed) {
    const auto claim = by_microbatch.find(execution.microbatch);
    if (claim == by_microbatch.end() || fingerprint(claim->second->execution.result) == fingerprint(execution.result))
      continue;
    questions[execution.microbatch] = {execution.microbatch,
                                       {testimony(claim->second->seat, claim->second->execution.result, true),
                                        testimony(hearing.member(execution.rank), execution.result, false)}};
  }
  if (questions.empty()) return {};
  for (int round = 0; round < kMostTieBreaks && break_ties(panel, hearing, questions);) ++round;
  hear_lone_witness(panel, hearing, claims, questions);

  Voters recorded;
  for (const Claim& claim : claims) recorded.number(claim.seat.device);
  std::vector<Question> settled;
  settled.reserve(questions.size());
  for (const auto& [microbatch, question] : questions) settled.push_back(question);
  return hearing.conclude(settled, recorded.count());
}

Judgement hear_update(Panel& panel, int64_t step, const std::vector<Testimony>& testimonies,
                      const std::function<std::vector<Digest>()>& repeat) {
  if (std::ranges::all_of(testimonies, [&](const Testimony& t) { return t.value == testimonies.front().value; }))
    return {};
  Hearing hearing(panel, step);
  Question question{std::nullopt, testimonies};
  question.count_votes();
  Voters recorded;
  Voters outvoted;
  for (const Testimony& t : testimonies) {
    if (t.recorded) recorded.number(t.seat.device);
    if (!t.recorded && t.value != question.truth) outvoted.number(t.seat.device);
  }
  if (question.truth && outvoted.count() > 1 && 2 * outvoted.count() > std::ssize(panel.seats())) {
    hearing.doubt(
        "most replaying devices disagree with the recorded update, which points to the software and not to them");
    return hearing.conclude({}, recorded.count());
  }
  if (!question.truth) {
    std::set<int> candidates;
    for (const Seat& seat : panel.seats()) candidates.insert(seat.rank);
    const std::vector<Digest> again = repeat();
    const auto witness = hearing.lone_witness(candidates, [&](int rank) {
      return again[std::distance(candidates.begin(), candidates.find(rank))] == question.from_member(rank)->value;
    });
    if (!witness) return hearing.conclude({}, recorded.count());
    const Digest value = question.from_member(*witness)->value;
    Voters contradicted;
    for (const Testimony& t : testimonies) {
      if (t.recorded && t.value != value) contradicted.number(t.seat.device);
    }
    if (!hearing.contradicts_several(*witness, contradicted)) question.truth = value;
    question.lone_witness = true;
  }
  return hearing.conclude({question}, recorded.count());
}

Assignment assign_elsewhere(const std::vector<Claim>& claims, const std::vector<Seat>& seats, bool summed) {
  // The seats by load, each with its turn, so that the search seldom goes past the first.
  std::set<std::pair<int64_t, size_t>> idlest;
  for (size_t i = 0; i < seats.size(); ++i) idlest.insert({0, (i + seats.size() - 1) % seats.size()});
  const auto seat_at = [&](size_t turn) -> const Seat& { return seats[(turn + 1) % seats.size()]; };
  Assignment assignment;
  for (const Claim& claim : claims) {
    auto choice = std::ranges::find_if(
        idlest, [&](const auto& entry) { return !same_device(seat_at(entry.second).device, claim.seat.device); });
    if (choice == idlest.end()) choice = idlest.begin();
    const auto [load, turn] = *choice;
    idlest.erase(choice);
    idlest.insert({load + 1, turn});
    assignment.push_back({claim.execution.microbatch, seat_at(turn).rank, summed});
  }
  return assignment;
}

}  // namespace lockstep
