// A scenario's devices as threads of this process, on which the real training loop and the real triage run.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "tests/simulator/scenario.h"
#include "trainer/run/train.h"
#include "triage/triage.h"

namespace lockstep::simulator {

/// The config and the data, which all scenarios share.
class Files {
 public:
  Files();
  Path config() const { return folder_.path() / "tiny.yaml"; }
  /// The two copies differ everywhere but where the fingerprint looks.
  Path data(bool is_other) const { return folder_.path() / (is_other ? "other.txt" : "text.txt"); }

 private:
  ScratchFolder folder_;
};

/// A fault has changed bits. Step 0 is any work outside the steps.
struct Strike {
  std::string device;
  std::string op;
  int64_t step = 0;

  bool operator<(const Strike& other) const {
    return std::tie(device, op, step) < std::tie(other.device, other.op, other.step);
  }
};

class Cluster {
 public:
  Cluster(const Scenario& scenario, const Files& files);

  /// Leaves quarantined devices idle, as the command does, and so changes `devices`. Nothing if it was killed, or none
  /// was left.
  std::optional<TrainResult> train(const Path& run, const std::optional<Path>& from, std::vector<int>& devices,
                                   const Event& event);
  Report triage(const Path& run, const Event& event);
  const std::set<Strike>& strikes() const { return strikes_; }

 private:
  class Node;

  void launch(const std::vector<int>& devices, int64_t killed_at, int64_t shift,
              const std::function<void(std::unique_ptr<Group>, Backend&, const Path& data)>& work);
  void note(const Fault& fault, int64_t step);

  const Scenario& scenario_;
  const Files& files_;
  /// They outlast the launches, so that a fault that strikes once stays spent.
  std::vector<std::unique_ptr<Backend>> backends_;
  std::mutex mutex_;
  std::set<Strike> strikes_;
};

}  // namespace lockstep::simulator
