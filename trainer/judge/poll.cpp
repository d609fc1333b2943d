#include "trainer/judge/poll.h"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/support/text.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

bool contradicts(const Vote& a, const Vote& b) {
  return a.value && b.value ? a.value != b.value : a.out_of_range != b.out_of_range;
}

class Poll {
 public:
  explicit Poll(Question question) : question_(std::move(question)), votes_(question_.votes) {}

  Ruling run() {
    if (!count() && (question_.has_asked || !ask() || !count())) hear_lone_witness();
    std::set<std::pair<int, bool>> accused;
    for (const Vote& vote : votes_) {
      if (ruling_.truth && contradicts(vote, *ruling_.truth) && accused.emplace(vote.seat.rank, vote.recorded).second)
        accuse(vote);
    }
    return ruling_;
  }

 private:
  bool ask() {
    const std::vector<Vote> more = question_.ask_all();
    append(votes_, more);
    return !more.empty();
  }

  /// A recorded device that may be the same hardware as a witness is no second voter.
  bool count() {
    const std::vector<Seat>& devices = question_.devices;
    int64_t absent = 0;
    std::vector<Ballot> ballots;
    for (const Vote& vote : votes_) {
      const auto is_it = [&](const Seat& seat) { return same_device(seat.device, vote.seat.device); };
      const auto seat = vote.recorded ? std::ranges::find_if(devices, is_it) : devices.end();
      const int voter = !vote.recorded          ? vote.seat.rank
                        : seat != devices.end() ? seat->rank
                                                : static_cast<int>(-++absent);
      if (vote.value) ballots.push_back({voter, *vote.value});
    }
    const std::optional<Digest> truth = majority(ballots, std::ssize(devices) + absent);
    if (truth) ruling_.truth = *std::ranges::find(votes_, truth, &Vote::value);
    return truth.has_value();
  }

  std::map<int, std::vector<const Vote*>> by_witness() const {
    std::map<int, std::vector<const Vote*>> all;
    for (const Vote& vote : votes_) {
      if (!vote.recorded) all[vote.seat.rank].push_back(&vote);
    }
    return all;
  }

  void hear_lone_witness() {
    const auto has_answered_once = [](const auto& entry) { return entry.second.size() < 2; };
    if (std::ranges::any_of(by_witness(), has_answered_once) && ask() && count()) return;
    const std::vector<std::string> failures = question_.examine ? question_.examine() : std::vector<std::string>();
    const auto all = by_witness();
    std::vector<const Vote*> standing;
    std::vector<std::string> objections;
    std::vector<Finding> unsteady;
    for (size_t i = 0; i < question_.devices.size(); ++i) {
      const Seat& seat = question_.devices[i];
      if (!all.contains(seat.rank)) continue;
      const std::vector<const Vote*>& own = all.at(seat.rank);
      const auto other = std::ranges::find_if(own, [&](const Vote* vote) { return contradicts(*vote, *own.back()); });
      if (other != own.end()) {
        objections.push_back(seat.device.name + " does not get the same result twice");
        unsteady.push_back(finding(
            **other, fmt::format("it got {} and then {} from the same inputs", (*other)->shown, own.back()->shown)));
      } else if (!failures.empty() && !failures[i].empty()) {
        objections.push_back(fmt::format("{} fails its self-test at {}", seat.device.name, failures[i]));
      } else {
        standing.push_back(own.back());
        continue;
      }
      ruling_.discredited.push_back(seat.device.name);
    }
    const auto dissents = [&](const Vote* vote) { return contradicts(*vote, *standing.front()); };
    ruling_.is_lone = !standing.empty() && !failures.empty() && std::ranges::none_of(standing, dissents);
    if (ruling_.is_lone) return void(ruling_.truth = *standing.front());
    ruling_.faults = unsteady;
    objections.resize(std::min<size_t>(objections.size(), 8));
    ruling_.doubt =
        standing.empty() ? join(objections, ", and ") : "devices differ, and too few of them agree to break the tie";
  }

  Finding finding(const Vote& wrong, std::string evidence) const {
    Finding finding = question_.about;
    finding.seat = wrong.seat;
    finding.in_replay = !wrong.recorded;
    finding.lone_witness = ruling_.is_lone;
    finding.evidence = std::move(evidence);
    return finding;
  }

  void accuse(const Vote& wrong) {
    Finding& fault = ruling_.faults.emplace_back(finding(wrong, ""));
    const Vote& right = *ruling_.truth;
    for (const Vote& vote : votes_) {
      if (vote.value == right.value && !same_device(vote.seat.device, wrong.seat.device))
        fault.add_witness(vote.seat.device.name);
    }
    if (fault.witnesses.empty()) fault.add_witness(right.seat.device.name);
    const std::string& first = fault.witnesses.front();
    const std::string others =
        ruling_.is_lone
            ? fmt::format("{} gets {} every time, and passes its self-test", right.seat.device.name, right.shown)
        : fault.witnesses.size() == 1 ? fmt::format("{} gets {}, and so does a second try", first, right.shown)
        : fault.witnesses.size() == 2 ? fmt::format("{} get {}", join(fault.witnesses, " and "), right.shown)
                                      : fmt::format("{} and most other devices get {}", first, right.shown);
    fault.evidence = fmt::format("{} {}; {}", wrong.recorded ? "recorded" : "got", wrong.shown, others);
  }

  Question question_;
  std::vector<Vote>& votes_;
  Ruling ruling_;
};

}  // namespace

void Ruling::add_to(Findings& findings) const {
  append(findings.faults, faults);
  append(findings.discredited, discredited);
  if (!truth && faults.empty()) findings.doubts.push_back(doubt);
}

Ruling poll(Question question) { return Poll(std::move(question)).run(); }

}  // namespace lockstep
