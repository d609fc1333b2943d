#include "triage/fleet/health/trends.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "kernels/support/format.h"
#include "triage/evidence/odds.h"

namespace lockstep::fleet {
namespace {

constexpr double kFamilyError = 0.05;
/// A level comes from so many readings in a row, or from fewer while there are few. It spans more days than a burst of
/// errors does.
constexpr size_t kReadingsOfALevel = 7, kLeastDailyReadings = 5, kLeastReadings = 3;
constexpr int64_t kLookBackDays = 200, kStaleDays = 30, kCountedDays = 60;
constexpr size_t kLeastCohort = 5;
/// The cohort's usual spread counts for so many of a device's own levels.
constexpr double kPriorLevels = 16;

/// A metric that has a level. Up is worse after `sign`, and `least_spread` is what noise is never taken to be below.
struct Gauge {
  Metric metric;
  const char* words;
  bool is_count;
  double sign, least_spread;

  double scaled(double value) const { return is_count ? std::log1p(value) : sign * value; }
  double plain(double scaled) const { return is_count ? std::max(0.0, std::expm1(scaled)) : sign * scaled; }
};
constexpr std::array kGauges = {Gauge{Metric::corrected_errors, "corrected errors a day", true, 1, 0.2},
                                Gauge{Metric::logged_errors, "corrected errors a day in the log", true, 1, 0.2},
                                Gauge{Metric::link_errors, "link errors a day", true, 1, 0.2},
                                Gauge{Metric::celsius, "degrees Celsius under load", false, 1, 0.7},
                                Gauge{Metric::clock_mhz, "MHz under load", false, -1, 10},
                                Gauge{Metric::link_gt_per_s, "GT/s over all PCIe lanes", false, -1, 8}};

double quantile_of(std::span<double> values, double share) {
  const auto middle = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The middle, and a standard deviation from the upper quartile alone, since only that side is of interest.
std::pair<double, double> middle_and_spread(std::vector<double> values) {
  const double middle = quantile_of(values, 0.5);
  return {middle, (quantile_of(values, 0.75) - middle) / 0.6745};
}

/// Newest first. Each is a median, but errors come in bursts, so their newest is what nearly all of its readings reach.
std::vector<double> levels_of(const std::vector<DayValue>& days, const Gauge& gauge) {
  const bool is_daily = days.back().day - days.front().day < 3 * std::ssize(days);
  const size_t each = days.size() >= (is_daily ? 2 : 3) * kReadingsOfALevel ? kReadingsOfALevel
                      : is_daily                                            ? kLeastDailyReadings
                                                                            : kLeastReadings;
  const double low = each == kReadingsOfALevel ? 0.2 : 0;
  std::vector<double> levels;
  for (size_t end = days.size(); end >= each; end -= each) {
    std::array<double, kReadingsOfALevel> values{};
    std::ranges::transform(std::span(days).subspan(end - each, each), values.begin(), &DayValue::value);
    levels.push_back(quantile_of(std::span(values).first(each), gauge.is_count && levels.empty() ? low : 0.5));
  }
  return levels;
}

class Detector {
 public:
  Detector(const std::vector<Measurements>& devices, int64_t now)
      : devices_(devices), now_(now), today_(now / kSecondsADay) {
    out_.devices.resize(devices.size());
    form_cohorts();
  }

  Trends run(const std::vector<std::vector<int64_t>>& incidents) {
    for (const Cohort& cohort : cohorts_) {
      for (const Gauge& gauge : kGauges) compare_levels(cohort, gauge);
    }
    compare_counts(incidents);
    const double chance = kFamilyError / static_cast<double>(std::max<int64_t>(out_.comparisons, 1));
    std::map<int64_t, double> limits;
    std::map<size_t, Sign> memory_errors;
    for (const Candidate& c : candidates_) {
      if (c.degrees > 0 && !limits.contains(c.degrees))
        limits[c.degrees] = t_above(chance, static_cast<double>(c.degrees));
      Sign sign = c.sign;
      sign.strength /= c.degrees > 0 ? limits[c.degrees] : -std::log(chance);
      // Worn memory shows in both. The logarithms of their chances add up, and that of a level goes by its square.
      if (sign.metric == "corrected_errors" && sign.kind == Sign::Kind::worsening) memory_errors[c.device] = sign;
      if (sign.metric == "remapped_rows" && sign.strength < 1 && memory_errors.contains(c.device)) {
        sign.strength += std::pow(memory_errors[c.device].strength, 2);
        sign.evidence += "; and " + memory_errors[c.device].evidence;
      }
      Trend& trend = out_.devices[c.device];
      trend.strength = std::max(trend.strength, sign.strength);
      if (sign.strength >= 1) trend.signs.push_back(sign);
    }
    for (Trend& trend : out_.devices) {
      std::ranges::stable_sort(trend.signs, std::greater(), &Sign::strength);
      std::set<std::pair<Sign::Kind, std::string>> listed;
      std::erase_if(trend.signs, [&](const Sign& sign) { return !listed.emplace(sign.kind, sign.metric).second; });
    }
    return std::move(out_);
  }

 private:
  struct Cohort {
    /// Those that are judged by it, and all that it holds.
    std::vector<size_t> judged, members;
  };
  /// Its strength is still in units of spread, or without degrees of freedom the logarithm of a chance.
  struct Candidate {
    size_t device;
    int64_t degrees;
    Sign sign;
  };

  /// A device is judged among those of its model, firmware and age, or if they are too few among those of its model.
  void form_cohorts() {
    std::map<std::tuple<std::string, std::string, int>, std::vector<size_t>> narrow;
    std::map<std::string, Cohort> wide;
    for (size_t i = 0; i < devices_.size(); ++i) {
      const Measurements& d = devices_[i];
      if (d.readings.empty() || d.readings.front().unix_time > now_) continue;
      const int64_t age = today_ - d.readings.front().unix_time / kSecondsADay;
      narrow[{d.model, d.firmware, age < 90 ? 0 : age < 365 ? 1 : age < 1095 ? 2 : 3}].push_back(i);
      wide[d.model].members.push_back(i);
    }
    for (const auto& [key, members] : narrow) {
      std::vector<size_t>& others = wide[std::get<0>(key)].judged;
      if (members.size() >= 4 * kLeastCohort) {
        cohorts_.push_back({members, members});
      } else {
        others.insert(others.end(), members.begin(), members.end());
      }
    }
    for (const auto& [model, cohort] : wide) {
      if (!cohort.judged.empty()) cohorts_.push_back(cohort);
    }
  }

  /// What a whole cohort does on a day, for the season or a new workload, is taken out. Returns its usual value of
  /// late.
  double take_out_common(std::map<size_t, std::vector<DayValue>>& series) const {
    std::vector<std::vector<double>> by_age(kLookBackDays);
    for (const auto& [device, days] : series) {
      for (const DayValue& day : days) by_age[today_ - day.day].push_back(day.value);
    }
    // A day on which few were measured takes the nearest on which most were.
    size_t most = 0;
    for (const std::vector<double>& values : by_age) most = std::max(most, values.size());
    std::vector<double> common(kLookBackDays, NAN);
    for (size_t age = 0; age < by_age.size(); ++age) {
      if (by_age[age].size() >= std::max(kLeastCohort, most / 4)) common[age] = quantile_of(by_age[age], 0.5);
    }
    const auto known = std::ranges::find_if(common, [](double value) { return !std::isnan(value); });
    if (known == common.end()) return 0;
    for (double last = *known; double& value : common) value = last = std::isnan(value) ? last : value;
    for (auto& [device, days] : series) {
      for (DayValue& day : days) day.value -= common[today_ - day.day];
    }
    return common.front();
  }

  void compare_levels(const Cohort& cohort, const Gauge& gauge) {
    std::map<size_t, std::vector<DayValue>> series;
    for (const size_t device : cohort.members) {
      std::vector<DayValue> days = daily_values(devices_[device], gauge.metric, now_);
      std::erase_if(days, [&](const DayValue& day) { return day.day <= today_ - kLookBackDays; });
      if (days.size() < kLeastReadings || days.back().day < today_ - kStaleDays) continue;
      for (DayValue& day : days) day.value = gauge.scaled(day.value);
      series[device] = std::move(days);
    }
    if (series.empty()) return;
    const double common = take_out_common(series);
    std::map<size_t, std::vector<double>> levels;
    std::vector<double> latest, changes;
    for (const auto& [device, days] : series) {
      std::vector<double> found = levels_of(days, gauge);
      if (found.empty()) continue;
      const std::vector<double>& own = levels[device] = std::move(found);
      latest.push_back(own.front());
      if (own.size() > 1) changes.push_back(own.front() - baseline_of(own).first);
    }
    if (latest.empty()) return;
    const auto [middle, spread] = middle_and_spread(latest);
    const double usual_change =
        std::max(gauge.least_spread, changes.size() >= kLeastCohort ? middle_and_spread(changes).second : 0);
    for (const size_t device : cohort.judged) {
      if (!levels.contains(device)) continue;
      const std::vector<double>& own = levels[device];
      const auto plain = [&](double level) { return gauge.plain(level + common); };
      if (latest.size() >= kLeastCohort) {
        // Devices differ from each other by more than one differs from itself.
        add(device, Sign::Kind::outlier, gauge,
            (own.front() - middle) / std::max(spread, (gauge.is_count ? 3.5 : 2.5) * gauge.least_spread),
            std::ssize(latest) / 2, [&, middle = middle] {
              return fmt::format("{:.4g} {}, and {:.4g} is usual among {} like it", plain(own.front()), gauge.words,
                                 plain(middle), latest.size() - 1);
            });
      }
      if (own.size() < 2) continue;
      const auto [before, own_spread] = baseline_of(own);
      const auto count = static_cast<double>(own.size() - 1);
      const double pooled = std::sqrt((count * own_spread * own_spread + kPriorLevels * usual_change * usual_change) /
                                      (count + kPriorLevels));
      const double spreads = (own.front() - before) / std::max(pooled, gauge.least_spread);
      const auto describe = [&, before = before] {
        return fmt::format("{:.4g} {}, from {:.4g} before", plain(own.front()), gauge.words, plain(before));
      };
      add(device, Sign::Kind::worsening, gauge, spreads, std::ssize(own) - 1, describe);
      // Poor cooling shows in both, and each alone may be too little.
      if (gauge.metric == Metric::celsius) warming_[device] = {spreads, spreads > 2 ? describe() : ""};
      if (gauge.metric == Metric::clock_mhz && warming_.contains(device)) {
        const auto& [warmer, words] = warming_[device];
        add(device, Sign::Kind::worsening, gauge, std::min(warmer, spreads) > 2 ? (warmer + spreads) / std::sqrt(2) : 0,
            std::ssize(own) - 1, [&, &words = words] { return fmt::format("{}; and {}", describe(), words); });
      }
    }
  }

  /// The middle of the oldest third, since wear may have moved the rest. The spread comes from the changes between
  /// neighbours, which a slow drift hardly adds to.
  static std::pair<double, double> baseline_of(const std::vector<double>& levels) {
    std::vector<double> oldest(levels.end() - (std::ssize(levels) + 1) / 3, levels.end()), changes;
    changes.reserve(levels.size());
    for (size_t i = 2; i < levels.size(); ++i) changes.push_back(std::abs(levels[i] - levels[i - 1]));
    return {quantile_of(oldest, 0.5), changes.empty() ? 0 : quantile_of(changes, 0.5) / 0.6745};
  }

  template <class Describe>
  void add(size_t device, Sign::Kind kind, const Gauge& gauge, double spreads, int64_t degrees,
           const Describe& describe) {
    ++out_.comparisons;
    out_.devices[device].was_compared = true;
    if (!(spreads > 2)) return;
    const std::string name(kMetricNames[static_cast<size_t>(gauge.metric)]);
    candidates_.push_back({device,
                           std::min<int64_t>(degrees, 30) + static_cast<int64_t>(kPriorLevels),
                           {kind, name, spreads, describe()}});
  }

  /// Of events that are rare on a sound device: how many it had of late, and in how many days or hours of testing.
  struct Tally {
    double count = 0, exposure = 0;
  };

  void compare_counts(const std::vector<std::vector<int64_t>>& incidents) {
    const int64_t since = now_ - kCountedDays * kSecondsADay;
    std::vector<Tally> rows(devices_.size()), mismatches = rows, caught = rows;
    for (size_t i = 0; i < devices_.size(); ++i) {
      for (double last = NAN; const Observation& r : devices_[i].readings) {
        if (r.unix_time > now_) break;
        const double before =
            std::isnan(r[Metric::remapped_rows]) ? NAN : std::exchange(last, r[Metric::remapped_rows]);
        if (r.unix_time <= since) continue;
        caught[i].exposure = kCountedDays;
        if (!std::isnan(before)) rows[i] = {rows[i].count + std::max(0.0, last - before), kCountedDays};
        if (r[Metric::scan_hours] > 0)
          mismatches[i] = {mismatches[i].count + std::fmax(0, r[Metric::scan_mismatches]),
                           mismatches[i].exposure + r[Metric::scan_hours]};
      }
      if (i >= incidents.size()) continue;
      caught[i].count = static_cast<double>(
          std::ranges::count_if(incidents[i], [&](int64_t time) { return since < time && time <= now_; }));
      if (caught[i].count > 0) caught[i].exposure = kCountedDays;
    }
    // A small fleet says little of rare events, so each begins from one event in so many days or hours.
    compare_tallies(rows, "remapped_rows", "rows remapped", "days", 3650);
    compare_tallies(mismatches, "scan_mismatches", "mismatches", "hours of scans", 1000);
    compare_tallies(caught, "incidents", "faults caught in runs", "days", 36500);
  }

  void compare_tallies(const std::vector<Tally>& all, const char* metric, const char* words, const char* unit,
                       double prior) {
    // One device with thousands must not hide the next.
    constexpr double kMostOfOne = 2;
    for (const Cohort& cohort : cohorts_) {
      Tally total{1, prior};
      for (const size_t i : cohort.members)
        total = {total.count + std::min(all[i].count, kMostOfOne), total.exposure + all[i].exposure};
      for (const size_t i : cohort.judged) {
        const auto [count, exposure] = all[i];
        out_.comparisons += exposure > 0 ? 1 : 0;
        if (count <= 0) continue;
        out_.devices[i].was_compared = true;
        const double expected =
            exposure * (total.count - std::min(count, kMostOfOne)) / std::max(total.exposure - exposure, prior);
        candidates_.push_back(
            {i,
             0,
             {Sign::Kind::count, metric, -std::log(std::max(chance_of_count(std::min(count, 1e6), expected), 1e-300)),
              fmt::format("{} {} in {:.3g} {}, where {:.2g} is usual", count, words, exposure, unit, expected)}});
      }
    }
  }

  const std::vector<Measurements>& devices_;
  int64_t now_, today_;
  std::vector<Cohort> cohorts_;
  std::vector<Candidate> candidates_;
  /// How much warmer each has become, in spreads and in words.
  std::map<size_t, std::pair<double, std::string>> warming_;
  Trends out_;
};

}  // namespace

std::vector<DayValue> daily_values(const Measurements& device, Metric metric, int64_t now) {
  const bool is_counter = metric == Metric::corrected_errors || metric == Metric::link_errors;
  std::vector<DayValue> days;
  days.reserve(device.readings.size());
  std::optional<DayValue> last;
  double span = 1;
  for (const Observation& reading : device.readings) {
    if (reading.unix_time > now) break;
    const DayValue own{reading.unix_time / kSecondsADay, reading[metric]};
    if (std::isnan(own.value)) continue;
    const std::optional<DayValue> before = std::exchange(last, own);
    if (is_counter && !before) continue;
    if (days.empty() || days.back().day != own.day) {
      days.push_back({own.day, is_counter ? 0 : own.value});
      span = before ? static_cast<double>(std::max<int64_t>(own.day - before->day, 1)) : 1;
    }
    // A counter that has fallen was set back by a restart.
    double& value = days.back().value;
    value = !is_counter
                ? std::max(value, own.value)
                : value + std::max(0.0, own.value >= before->value ? own.value - before->value : own.value) / span;
  }
  return days;
}

Trends find_trends(const std::vector<Measurements>& devices, const std::vector<std::vector<int64_t>>& incidents,
                   int64_t now) {
  return Detector(devices, now).run(incidents);
}

}  // namespace lockstep::fleet
