// Following one fault through many training steps, with and without clipping.
#pragma once

#include "triage/campaign/workloads/strike.h"

namespace lockstep::campaign {

class LongTermTrials {
 public:
  LongTermTrials(const Settings& settings, const Scenario& scenario, Backend& backend);

  /// Adds `clipped` and `unclipped` to `record`: the course of the weights and the loss beside the fault-free ones.
  void run(const Strike& strike, Value& record);

 private:
  struct Point {
    int64_t after = 0;
    std::vector<float> weights;
    /// Over the steps since the point before. Not finite if they were all skipped.
    double loss = 0;
    int64_t skipped = 0;
  };
  void follow(bool clips, const std::vector<Fault>& faults, const std::function<void(Point)>& visit) const;
  Value compare(bool clips, const Strike& strike);

  const Settings& settings_;
  const Scenario& scenario_;
  Backend& backend_;
  std::map<bool, std::vector<Point>> references_;
};

}  // namespace lockstep::campaign
