// docs/fleet-reference.md states this model in words. Its numbers are assumptions, and no measurement of a real fleet.
#include "tests/wear/model.h"

#include <random>

#include "kernels/support/format.h"

namespace lockstep::wear {
namespace {

constexpr double kWearingShare = 0.02, kEarlyShare = 0.2;

enum class Part : uint8_t { none, memory, cooling, link, silent };

class Chance {
 public:
  explicit Chance(uint64_t seed) : engine_(seed) {}
  double uniform() { return std::uniform_real_distribution()(engine_); }
  bool happens(double chance) { return uniform() < chance; }
  double normal(double spread) { return spread * normal_(engine_); }
  double lognormal(double median, double spread) { return median * std::exp(normal(spread)); }
  double poisson(double mean) {
    return static_cast<double>(std::poisson_distribution<int64_t>(std::max(mean, 1e-12))(engine_));
  }
  /// The next value of noise that has this spread, and forgets itself in so many days.
  double drift(double last, double spread, double days) {
    const double kept = std::exp(-1 / days);
    return kept * last + normal(spread * std::sqrt(1 - kept * kept));
  }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

/// Errors that a sound device has too: a rate of its own that follows its load, and bursts.
class Counter {
 public:
  explicit Counter(Chance& chance) : rate_(chance.lognormal(0.05, 2)) {}

  double next(Chance& chance, double load, double from_wear, bool restarts) {
    if (chance.happens(0.01)) {
      burst_days_ = 1 + static_cast<int>(3 * chance.uniform());
      burst_ = chance.lognormal(30, 1.5);
    }
    const double rate =
        (rate_ + from_wear * chance.lognormal(1, 0.7)) * std::exp(load) + (burst_days_-- > 0 ? burst_ : 0);
    return count_ = (restarts ? 0 : count_) + chance.poisson(rate);
  }

 private:
  double rate_, count_ = 0, burst_ = 0;
  int burst_days_ = 0;
};

/// Eight GPUs share a host, with its load and its air.
struct Host {
  int64_t number = 0, installed = 0;
  std::vector<double> load{}, air{};
};

Host make_host(int64_t number, Chance& chance) {
  Host host{number, chance.happens(0.2) ? static_cast<int64_t>(250 * chance.uniform()) : 0};
  double load = chance.normal(0.5), air = chance.normal(1);
  for (int64_t day = 0; day < kDays; ++day) {
    host.load.push_back(load = chance.drift(load, 0.5, 10));
    host.air.push_back((air = chance.drift(air, 1, 20)) + 2 * std::sin(static_cast<double>(day) / 58));
  }
  return host;
}

void add_device(Year& year, const Host& host, int slot, double signs, int64_t start, Chance& chance) {
  const double kind = chance.uniform();
  const Part part = !chance.happens(kWearingShare) ? Part::none
                    : kind < 0.55                  ? Part::memory
                    : kind < 0.8                   ? Part::cooling
                    : kind < 0.95                  ? Part::link
                                                   : Part::silent;
  const double lead = std::clamp(chance.lognormal(45, 0.5), 5.0, static_cast<double>(kDays - 1 - host.installed));
  const double room = static_cast<double>(kDays - 1 - host.installed) - lead;
  const double onset =
      static_cast<double>(host.installed) + (chance.happens(kEarlyShare) ? 0 : room * chance.uniform());
  const int64_t end = part == Part::none ? kDays : static_cast<int64_t>(onset + lead);
  year.corrupts_on.push_back(part == Part::none ? 0 : end);

  const int64_t model = host.number % 3;
  Measurements& own = year.devices.emplace_back(
      Measurements{Device::gpu(fmt::format("node{}", host.number), slot,
                               fmt::format("GPU-{:08x}-0000-0000-0000-{:012x}", host.number, slot), ""),
                   fmt::format("Simulated model {}", model), fmt::format("1.0{}", host.number / 3 % 2)});
  Counter memory(chance), link(chance);
  const double warmth = 58 + 5 * static_cast<double>(model) + chance.normal(3),
               severity = signs * chance.lognormal(1, 0.3);
  double rows = 0;
  for (int64_t day = host.installed; day < end; ++day) {
    const double progress = std::max(0.0, (static_cast<double>(day) - onset) / lead), load = host.load[day];
    const auto worn = [&](Part which) { return part == which ? progress : 0; };
    const auto errors = [&](Part which) { return severity * (std::pow(300, worn(which)) - 1); };
    const bool restarts = chance.happens(0.03);
    Observation now{start + day * 86400 + 3600};
    now[Metric::corrected_errors] = memory.next(chance, load, errors(Part::memory), restarts);
    now[Metric::link_errors] = link.next(chance, load, errors(Part::link), restarts);
    now[Metric::remapped_rows] = rows += chance.poisson(0.05 / 365 + severity * worn(Part::memory) * 6 / lead);
    now[Metric::celsius] = std::round(warmth + host.air[day] + load + chance.normal(1.5) +
                                      (chance.happens(0.01) ? 8 : 0) + 15 * severity * worn(Part::cooling));
    now[Metric::clock_mhz] =
        1980 - 15 * std::round(std::max(0.0, chance.normal(1) + load + 10 * severity * worn(Part::cooling)) +
                               (chance.happens(0.02) ? 20 : 0));
    now[Metric::link_gt_per_s] = chance.happens(0.002) ? 256 : 512;
    if (day % 7 == host.number % 7) now[Metric::scan_hours] = 1.0 / 6, now[Metric::scan_mismatches] = 0;
    if (!chance.happens(0.1)) own.readings.push_back(now);
  }
}

}  // namespace

Year simulate_year(int64_t devices, double signs, uint64_t seed, int64_t start) {
  Chance chance(seed);
  Year year;
  for (int64_t number = 0; number < devices / 8; ++number) {
    const Host host = make_host(number, chance);
    for (int slot = 0; slot < 8; ++slot) add_device(year, host, slot, signs, start, chance);
  }
  return year;
}

}  // namespace lockstep::wear
