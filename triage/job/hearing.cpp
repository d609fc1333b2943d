#include "triage/job/hearing.h"

#include "trainer/guards/exact.h"
#include "trainer/judge/poll.h"
#include "triage/evidence/odds.h"

namespace lockstep {
namespace {

/// While sweeping. The finding that is reported for a device gets the full number afterwards.
constexpr int64_t kLeastRepeats = 4;
constexpr size_t kMostBenched = 2;

/// The devices that had a part in every difference between two accounts.
std::vector<int> common_devices(const Account& one, const Account& other) {
  const std::vector<Departure> all = one.departures_of(other.record);
  if (all.empty()) return {};
  std::vector<int> devices;
  for (const int device : std::set{other.places[all[0].rank].rank, one.places[all[0].rank].rank}) {
    const auto had_part = [&](const Departure& d) {
      return one.places[d.rank].rank == device || other.places[d.rank].rank == device;
    };
    if (std::ranges::all_of(all, had_part)) devices.push_back(device);
  }
  return devices;
}

Digest digest_at(const StepRecord& record, const Departure& departure) {
  return record.microbatches[departure.rank].result.ops.at(departure.event);
}

std::string shown(const Departure& departure) { return departure.digest ? hex(*departure.digest) : "nothing"; }

Finding about(const Account& truth, const Departure& departure) {
  return {.step = truth.record.step,
          .microbatch = departure.rank,
          .site = departure.site,
          .op = truth.address(departure),
          .is_suspect = true};
}

}  // namespace

std::string first_differing_op(const Account& one, const Account& other, int rank) {
  const Value &a = one.ranks[rank]["trace"], &b = other.ranks[rank]["trace"];
  for (size_t i = 0; i < std::min(a["digests"].items().size(), b["digests"].items().size()); ++i) {
    const std::string& address = a["addresses"].items()[i].text();
    if (address != b["addresses"].items()[i].text()) break;
    if (a["digests"].items()[i].integer() != b["digests"].items()[i].integer()) return address;
  }
  return "";
}

Hearing::Hearing(Session& session, JobWorkload& job, Group& group)
    : session_(session), ledger_(*session.subject.ledger), job_(job), group_(group) {}

int64_t Hearing::full_repeats() const {
  return std::max(kLeastRepeats, tries_needed(session_.subject.request.race_rate, session_.subject.request.confidence));
}

void Hearing::restore(int64_t snapshot) {
  job_.restore(group_, {{}, 0, {}, {}, session_.subject.folder->snapshot(snapshot)});
}

Assignment Hearing::places(int64_t step, int witness, const std::set<int>& without) const {
  const std::vector<Seat>& devices = job_.devices();
  const int count = narrow<int>(devices.size());
  Assignment places;
  for (const Seat& seat : ledger_.launch_of(step).seats) {
    const auto own = std::ranges::find_if(devices, [&](const Seat& s) { return same_device(s.device, seat.device); });
    const int home = own != devices.end() ? own->rank : seat.rank % count;
    // Each rank's are the devices after its own, so that no two ranks share one unless a device is left out.
    std::vector<int> next;
    for (int shift = 1; shift <= count && next.size() < 2; ++shift) {
      if (!without.contains((home + shift) % count)) next.push_back((home + shift) % count);
    }
    places.push_back({seat.rank, next.at(witness % next.size())});
  }
  return places;
}

std::optional<std::pair<Account, Account>> Hearing::repeat(int64_t step, int64_t repeats, const Budget& budget,
                                                           const std::set<int>& without, Settled& settled) {
  Account first = job_.account(step, places(step, 0, without));
  settled.second = places(step, 1, without);
  settled.repeats = 1;
  for (const int witness : {0, 1}) {
    if (witness == 1) job_.restart();
    for (int64_t own = 1 - witness; own < divide_up(repeats, 2); ++own, ++settled.repeats) {
      if (own >= kLeastRepeats / 2 && budget.is_spent(group_)) break;
      Account again = job_.account(step, witness == 0 ? first.places : settled.second);
      if (!same_work(first.record, again.record)) return std::pair(std::move(first), std::move(again));
      first.learn_noise(again.record);
    }
  }
  settled.truth = std::move(first);
  return std::nullopt;
}

Hearing::Settled Hearing::settle(int64_t step, int64_t repeats, const Budget& budget) {
  Settled settled;
  const auto differing = repeat(step, repeats, budget, benched_, settled);
  if (!differing) return settled;
  const auto& [one, other] = *differing;
  const bool can_spare_one = benched_.size() < kMostBenched && job_.devices().size() - benched_.size() > 2;
  for (const int device : can_spare_one ? common_devices(one, other) : std::vector<int>()) {
    std::set<int> without = benched_;
    without.insert(device);
    if (repeat(step, repeats, budget, without, settled)) continue;
    accuse_witnesses(settled, one);
    accuse_witnesses(settled, other);
    return settled;
  }
  return {.doubt = explain_unsteadiness(step, one, other)};
}

void Hearing::accuse_witnesses(Settled& settled, const Account& other) {
  const Account& truth = *settled.truth;
  if (same_work(truth.record, other.record)) return;
  for (const Departure& departure : truth.departures_of(other.record)) {
    Finding& finding = settled.findings.emplace_back(about(truth, departure));
    finding.seat = job_.devices()[other.places[departure.rank].rank];
    finding.in_replay = true;
    check_same_path(truth, other, departure, finding.seat->device);
    for (const Assignment& places : {truth.places, settled.second})
      finding.add_witness(job_.devices()[places[departure.rank].rank].device.name);
    finding.evidence =
        fmt::format("got {}; {} then got {}, {} times in all", shown(departure), join(finding.witnesses, " and "),
                    hex(digest_at(truth.record, departure)), settled.repeats);
    if (benched_.size() < kMostBenched && job_.devices().size() - benched_.size() > 2)
      benched_.insert(finding.seat->rank);
  }
}

std::string Hearing::explain_unsteadiness(int64_t step, const Account& one, const Account& other) {
  const auto unrepeatable = [&](const Account& a, const Account& b, bool is_traced) {
    const std::vector<Departure> all = a.departures_of(b.record);
    const std::string op = all.empty() || !is_traced ? "" : first_differing_op(a, b, all[0].rank);
    Unrepeatable found{step, !op.empty() ? op : all.empty() ? "a sum between the ranks" : a.address(all[0]), ""};
    found.reason = fmt::format("two tries of step {} on the same devices first differ at {}: ", step, found.op);
    found.reason += job_.devices().size() < 3
                        ? "a race, state that attach was not told of, or a fault that so few devices cannot place"
                        : "a race, or state that attach was not told of";
    return found;
  };
  const Account first = job_.account(step, one.places, {.traces = true});
  for (int64_t tries = 1; tries < full_repeats() && !session_.budget.is_spent(group_); ++tries) {
    // Some state is drawn once for each process.
    if (tries == kLeastRepeats) job_.restart();
    const Account again = job_.account(step, one.places, {.traces = true});
    if (!same_work(first.record, again.record)) throw unrepeatable(first, again, true);
  }
  if (std::ranges::equal(one.places, other.places, {}, &Task::rank, &Task::rank)) throw unrepeatable(one, other, false);
  const Account second = job_.account(step, other.places);
  if (!same_work(second.record, other.record)) throw unrepeatable(other, second, false);
  return "the replaying devices repeat themselves and differ from each other: several err, or the step depends on "
         "LOCAL_RANK";
}

Finding Hearing::accuse_record(const StepRecord& then, const Settled& settled, const Departure& departure) const {
  const Account& truth = *settled.truth;
  const Digest right = digest_at(truth.record, departure);
  const Seat& maker = ledger_.launch_of(then.step).seat(departure.rank);
  std::vector<Seat> witnesses;
  std::vector<Vote> votes = {{maker, departure.digest.value_or(~right), shown(departure), true}};
  for (const int device : std::set{truth.places[departure.rank].rank, settled.second[departure.rank].rank})
    votes.push_back({witnesses.emplace_back(job_.devices()[device]), right, hex(right)});
  // Their repeats are all the examination that these witnesses can be given.
  const auto examine = [&] { return std::vector<std::string>(witnesses.size()); };
  const auto nobody = [] { return std::vector<Vote>(); };
  Finding finding = poll({about(truth, departure), witnesses, votes, nobody, examine, true}).faults.at(0);
  if (finding.lone_witness)
    finding.evidence =
        fmt::format("recorded {}; {} gets {} every time", shown(departure), finding.witnesses[0], hex(right));
  return finding;
}

bool Hearing::hear(const StepRecord& then, const Account& first, Evidence& evidence) {
  const int64_t step = then.step;
  session_.console.say("step {} differs from the record, and is repeated", step);
  Settled settled = settle(step, kLeastRepeats, session_.budget);
  if (!settled.truth) {
    evidence.doubts.push_back(fmt::format("step {}: {}", step, settled.doubt));
    return false;
  }
  accuse_witnesses(settled, first);
  append(evidence.findings, settled.findings);
  extend(evidence.whole, step);
  if (same_work(settled.truth->record, then)) {
    job_.commit(group_, settled.truth->record);
    return true;
  }
  const std::vector<Departure> all = settled.truth->departures_of(then);
  if (all.size() > 1 && 2 * all.size() > then.ranks.size()) {
    throw SharedError(
        Exit::inconclusive,
        fmt::format("step {}: the replay repeats itself, and differs from the record for {} of {} ranks, first at {}. "
                    "That points to {}, or to state that attach was not told of, and not to the devices",
                    step, all.size(), then.ranks.size(), settled.truth->address(all[0]),
                    job_.has_other_script() ? "the script, which has been edited" : "other software"));
  }
  for (const Departure& departure : all) evidence.findings.push_back(accuse_record(then, settled, departure));
  evidence.departures.push_back(step);
  if (all.empty() && check_job_sums(then).empty())
    evidence.doubts.push_back(
        fmt::format("step {}: no rank went wrong by itself. Their exchange differs, or code that the replay left out "
                    "drew random numbers",
                    step));
  return false;
}

Evidence Hearing::replay(const Stretch& stretch, const std::function<void(int64_t)>& on_step) {
  Evidence evidence{stretch};
  restore(stretch.checkpoint);
  for (int64_t step = stretch.checkpoint + 1; step <= stretch.last; ++step) {
    if ((evidence.is_cut_short = session_.budget.is_spent(group_))) break;
    on_step(step);
    const StepRecord then = ledger_.step(step);
    try {
      const Account replayed = job_.account(step, places(step, 0, benched_));
      extend(evidence.replayed, step);
      evidence.compared += job_.microbatches();
      for (const Task& task : replayed.places) {
        const Device& maker = ledger_.launch_of(step).seat(task.microbatch).device;
        if (same_device(maker, job_.devices()[task.rank].device)) evidence.note_self_checked(step, maker);
      }
      if (same_work(replayed.record, then)) {
        job_.commit(group_, replayed.record);
        if (check_job_step(then).size() == check_job_sums(then).size()) {
          extend(evidence.whole, step);
          continue;
        }
        evidence.doubts.push_back(fmt::format(
            "step {}: its replicas part on other devices too, so the script or a stored setting such as the "
            "learning rate differs between them",
            step));
        break;
      } else if (!hear(then, replayed, evidence)) {
        break;
      }
    } catch (const Unreached& unreached) {
      evidence.doubts.push_back(unreached.reason());
      break;
    }
  }
  return evidence;
}

}  // namespace lockstep
