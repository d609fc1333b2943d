#include "triage/fleet/links/analysis.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "triage/fleet/links/wilcoxon.h"

namespace lockstep::fleet {
namespace {

constexpr double kFamilyError = 0.01;
/// The z that a test passes 95 times in 100.
constexpr double kPower = 1.645;
/// Drift is taken out with the median of this many like trials on either side.
constexpr int64_t kNeighbours = 24;
constexpr size_t kLeastTrials = 10;
/// Less is not worth a ticket. Where ranks shared cores, their placement alone makes large differences.
constexpr double kLeastEffect = 0.001;
constexpr double kLeastCrowdedEffect = 1;

enum class Unit : uint8_t { host, device, link };
using Suspect = std::pair<Unit, std::string>;

/// Each trial's log time, less that of like trials around it.
std::vector<double> residuals_of(const std::vector<LinkTrial>& trials) {
  std::map<std::tuple<std::string, size_t, int64_t>, std::vector<size_t>> alike;
  for (size_t i = 0; i < trials.size(); ++i)
    alike[{trials[i].kind, trials[i].devices.size(), trials[i].bytes}].push_back(i);
  std::vector<double> residuals(trials.size());
  std::vector<double> near;
  for (const auto& [kind, indices] : alike) {
    for (int64_t at = 0; at < std::ssize(indices); ++at) {
      near.clear();
      for (int64_t i = std::max<int64_t>(at - kNeighbours, 0); i <= at + kNeighbours && i < std::ssize(indices); ++i)
        near.push_back(trials[indices[i]].seconds);
      std::ranges::nth_element(near, near.begin() + std::ssize(near) / 2);
      residuals[indices[at]] = std::log(trials[indices[at]].seconds / near[near.size() / 2]);
    }
  }
  return residuals;
}

/// For each suspect, the trials that it took part in.
std::map<Suspect, std::vector<size_t>> suspects_in(const std::vector<LinkTrial>& trials) {
  std::map<Suspect, std::vector<size_t>> suspects;
  for (size_t i = 0; i < trials.size(); ++i) {
    std::set<std::string> hosts;
    for (const std::string& device : trials[i].devices) {
      hosts.insert(Device{device}.host());
      suspects[{Unit::device, device}].push_back(i);
    }
    for (const std::string& host : hosts) suspects[{Unit::host, host}].push_back(i);
    if (trials[i].devices.size() != 2) continue;
    const std::set<std::string> ends =
        hosts.size() == 2 ? hosts : std::set(trials[i].devices.begin(), trials[i].devices.end());
    suspects[{Unit::link, *ends.begin() + " and " + *ends.rbegin()}].push_back(i);
  }
  // A host's only device is that host.
  std::erase_if(suspects, [&](const auto& entry) {
    return entry.first.first == Unit::device &&
           suspects.at({Unit::host, Device{entry.first.second}.host()}) == entry.second;
  });
  return suspects;
}

struct Round {
  /// The suspects that can be compared, the least likely to be sound first, with their z.
  std::vector<std::pair<double, const std::pair<const Suspect, std::vector<size_t>>*>> ranked;
  std::map<Unit, double> critical;
};

class Analysis {
 public:
  Analysis(const std::vector<LinkTrial>& trials, const LinkQuestion& question, Assessment& out)
      : trials_(trials), question_(question), out_(out) {}

  /// Names the worst, leaves its trials out, and looks again: it has slowed all that it met.
  void run() {
    for (bool is_first = true;; is_first = false) {
      residuals_ = residuals_of(trials_);
      suspects_ = suspects_in(trials_);
      const Round round = rank();
      if (is_first) state_power(round);
      const auto worst = std::ranges::find_if(
          round.ranked, [&](const auto& entry) { return entry.first > round.critical.at(entry.second->first.first); });
      if (worst == round.ranked.end() || !name(worst->second->first, worst->second->second, round)) return;
      const std::vector<size_t>& its = worst->second->second;
      size_t index = 0;
      std::erase_if(trials_, [&](const LinkTrial&) { return std::ranges::binary_search(its, index++); });
    }
  }

 private:
  Round rank() const {
    const RankTest test(residuals_);
    Round round;
    std::map<Unit, std::vector<double>> scores;
    for (const auto& entry : suspects_) {
      const auto& [suspect, its] = entry;
      const bool is_asked =
          !question_.only || (suspect.first != Unit::link && names_device(*question_.only, {suspect.second}));
      if (!is_asked || its.size() < kLeastTrials || trials_.size() - its.size() < kLeastTrials) continue;
      scores[suspect.first].push_back(round.ranked.emplace_back(test.z(its), &entry).first);
    }
    std::ranges::stable_sort(round.ranked, std::greater(), [](const auto& entry) { return entry.first; });
    for (const auto& [unit, all] : scores)
      round.critical[unit] = z_above(kFamilyError / static_cast<double>(scores.size() * all.size()));
    return round;
  }

  Shift shift_of(const std::vector<size_t>& its, double z) const {
    const Shift logs = estimate_shift(residuals_, its, z);
    return {std::expm1(logs.estimate), std::expm1(logs.low), std::expm1(logs.high)};
  }

  double least_effect() const {
    return std::ranges::any_of(trials_, &LinkTrial::is_crowded) ? kLeastCrowdedEffect : kLeastEffect;
  }

  bool name(const Suspect& suspect, const std::vector<size_t>& its, const Round& round) {
    const Shift shift = shift_of(its, round.critical.at(suspect.first));
    if (shift.estimate < least_effect()) return false;
    if (least_effect() > kLeastEffect && suspect.second.find('/') != std::string::npos) {
      out_.reasons.push_back(fmt::format(
          "trials with {} are slower, but its ranks shared cores or a host, where their placement alone can do that",
          suspect.second));
      return false;
    }
    const bool is_link = suspect.first == Unit::link;
    std::vector<std::string> twins;
    for (const auto& [other, theirs] : suspects_) {
      if (other.first == suspect.first && theirs == its) twins.push_back(other.second);
    }
    out_.findings.push_back(
        {.seat = is_link || twins.size() > 1 ? std::nullopt : std::optional(Seat{-1, {suspect.second}}),
         .step = -1,
         .site = Site::transport,
         .guard = Guard::timing,
         .evidence = fmt::format(
             "{} {} take {:.3g}% longer than the others ({:.3g}% to {:.3g}%)", counted(std::ssize(its), "trial"),
             is_link ? "between " + suspect.second : "with " + (twins.size() > 1 ? join(twins, " and ") : "it"),
             100 * shift.estimate, 100 * shift.low, 100 * shift.high)});
    out_.finding_facts.push_back(Value::map({{"link", is_link ? Value(suspect.second) : Value()},
                                             {"effect", shift.estimate},
                                             {"low", shift.low},
                                             {"high", shift.high},
                                             {"trials", its.size()}}));
    return true;
  }

  /// From the suspect that has the fewest trials. The error of a shift falls with the root of their number.
  void state_power(const Round& round) {
    const std::pair<const Suspect, std::vector<size_t>>* rarest = nullptr;
    std::set<std::string> compared;
    for (const auto& [z, entry] : round.ranked) {
      if (entry->first.first == Unit::link) continue;
      compared.insert(entry->first.second);
      const auto order = [](const auto* e) { return std::pair(e->first.first, e->second.size()); };
      if (rarest == nullptr || order(entry) < order(rarest)) rarest = entry;
    }
    std::set<std::string> left_out;
    for (const LinkTrial& trial : question_.only ? std::vector<LinkTrial>() : trials_) {
      for (const std::string& device : trial.devices) {
        if (!compared.contains(device) && !compared.contains(Device{device}.host())) left_out.insert(device);
      }
    }
    if (rarest == nullptr || !left_out.empty()) {
      out_.reasons.push_back(
          fmt::format("the speed of {} cannot be compared: that takes three or more hosts, or devices of one, and {} "
                      "trials with and without each",
                      rarest == nullptr ? "the links" : *left_out.begin() + (left_out.size() > 1 ? " and others" : ""),
                      kLeastTrials));
    }
    if (rarest == nullptr) return;
    const Shift one_error = shift_of(rarest->second, 2);
    const double resolution = (round.critical.at(rarest->first.first) + kPower) * (one_error.high - one_error.low) / 4;
    const double needed = std::ceil(static_cast<double>(trials_.size()) * std::pow(resolution / question_.effect, 2));
    out_.facts.set("resolution", std::max(resolution, least_effect()));
    out_.facts.set("trials_needed", std::llround(std::min(needed, 1e15)));
    out_.details += report_line(
        "resolution",
        fmt::format("a slowdown of {:.3g}% would be found 95 times in 100; {:.3g}% takes about {:.0f} trials",
                    100 * std::max(resolution, least_effect()), 100 * question_.effect, needed));
    if (least_effect() > kLeastEffect)
      out_.details += report_line("note", "the ranks shared cores or a host, so only a gross slowdown counts");
    if (!question_.only) return;
    const Shift shift = shift_of(rarest->second, round.critical.at(rarest->first.first));
    out_.details += report_line("with it", fmt::format("{:+.3g}% ({:+.3g}% to {:+.3g}%)", 100 * shift.estimate,
                                                       100 * shift.low, 100 * shift.high));
    out_.facts.set("included", Value::map({{"effect", shift.estimate}, {"low", shift.low}, {"high", shift.high}}));
  }

  std::vector<LinkTrial> trials_;
  const LinkQuestion& question_;
  Assessment& out_;
  std::vector<double> residuals_;
  std::map<Suspect, std::vector<size_t>> suspects_;
};

/// A device is named only if every wrong trial had it, and chance does not explain that.
void judge_wrong_results(const std::vector<LinkTrial>& trials, Assessment& out) {
  std::map<std::string, size_t> present;
  std::map<std::string, double> shares;
  size_t wrong = 0;
  for (const LinkTrial& trial : trials) {
    for (const std::string& device : trial.devices) shares[device] += 1 / static_cast<double>(trials.size());
    wrong += trial.wrong.empty() ? 0 : 1;
    for (const std::string& device : trial.wrong.empty() ? std::vector<std::string>() : trial.devices)
      ++present[device];
  }
  if (wrong == 0) return;
  std::vector<std::string> always;
  for (const auto& [device, count] : present) {
    if (count == wrong) always.push_back(device);
  }
  const bool names_one = always.size() == 1 &&
                         static_cast<double>(shares.size()) * std::pow(shares[always.front()], wrong) <= kFamilyError;
  out.findings.push_back(
      {.seat = names_one ? std::optional(Seat{-1, {always.front()}}) : std::nullopt,
       .step = -1,
       .site = Site::transport,
       .guard = Guard::link,
       .evidence = fmt::format("{} of {} gave a wrong result{}", wrong, counted(std::ssize(trials), "trial"),
                               always.empty() ? "" : ", each of them with " + join(always, " and "))});
  out.finding_facts.push_back(Value::map());
}

}  // namespace

Assessment analyse_links(std::vector<LinkTrial> trials, const LinkQuestion& question) {
  Assessment out;
  const auto leave_out = [&](bool LinkTrial::*flag, std::string_view what) {
    const auto count = std::ranges::count(trials, true, flag);
    if (count == 0 || count == std::ssize(trials)) return;
    std::erase_if(trials, std::mem_fn(flag));
    out.details += report_line("left out", fmt::format("{} {}", counted(count, "trial"), what));
  };
  leave_out(&LinkTrial::drill, "of a drill");
  out.facts = Value::map({{"trials", trials.size()}, {"resolution", Value()}, {"trials_needed", Value()}});
  out.drill = std::ranges::any_of(trials, &LinkTrial::drill);
  out.summary = fmt::format("{} came out right, and no host or link is slower than the others",
                            counted(std::ssize(trials), "trial"));
  judge_wrong_results(trials, out);
  leave_out(&LinkTrial::is_crowded, "on shared cores, of the timings");
  Analysis(trials, question, out).run();
  std::map<std::string, std::vector<double>> rates;
  for (const LinkTrial& trial : trials)
    rates[trial.kind].push_back(static_cast<double>(trial.bytes) / trial.seconds / 1e9);
  Value medians = Value::map();
  for (auto& [kind, all] : rates) {
    std::ranges::sort(all);
    medians.set(kind, all[all.size() / 2]);
    if (all.back() > 0)
      out.details += report_line(kind, fmt::format("{:.3g} GB/s of payload, the median", all[all.size() / 2]));
  }
  out.facts.set("gb_per_s", medians);
  out.suspect_all("links");
  if (const Value& included = out.facts["included"]; !included.is_null() && out.findings.empty()) {
    const bool is_cleared = included["high"].real() < question.effect;
    if (is_cleared)
      out.events.push_back({.kind = DeviceEvent::Kind::suspicion, .device = {*question.only}, .source = "links"});
    if (!is_cleared)
      out.details += report_line("note", "that does not rule out --effect, so any suspicion of it stands");
  }
  return out;
}

}  // namespace lockstep::fleet
