// One device's part of a scan.
#pragma once

#include "kernels/support/console.h"
#include "triage/fleet/scan/scan.h"

namespace lockstep::fleet {

/// Of the time, how much a scan in the background works.
constexpr double kBackgroundShare = 0.1;

struct TestResult {
  std::string name;
  int64_t tries = 0;
  int64_t failures = 0;
  /// Of the first failure.
  std::string op{};
  std::string evidence{};
  /// Why it could not run, or not all of it.
  std::string obstacle{};
  auto fields() { return std::tie(name, tries, failures, op, evidence, obstacle); }
};

struct DeviceResult {
  std::vector<TestResult> tests;
  /// The cores that were visited, and those on which something failed.
  std::vector<int> cores, failing_cores;
  /// Of the first suite's answers, as each core that made them got them.
  std::vector<Digest> answers;
  double gb_per_s = 0;
  /// JSON, taken under load.
  std::string telemetry;
  /// A GPU's model, and whether it has shown the blocks of hopper or of ampere math.
  std::string kind{};
  bool has_known_blocks = false;
  /// For its measurements.
  std::string model{}, firmware{};
  double seconds = 0;
  int64_t gpus_on_offer = 0;
  auto fields() {
    return std::tie(tests, cores, failing_cores, answers, gb_per_s, telemetry, kind, has_known_blocks, model, firmware,
                    seconds, gpus_on_offer);
  }
};

/// Lets a background scan work in short slices, for a small share of the time.
class Pacer {
 public:
  explicit Pacer(bool is_background);
  void rest_if_due();

 private:
  bool is_background_;
  Stopwatch slice_;
};

/// It takes `seconds`, or as long as one pass of every test on every core takes.
DeviceResult test_device(const ScanRequest& request, double seconds, Backend& backend, const Seat& seat);

}  // namespace lockstep::fleet
