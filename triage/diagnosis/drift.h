// How far a fault moved the weights over the steps that followed it.
#pragma once

#include "trainer/step/stepper.h"
#include "triage/report/diagnosis.h"
#include "triage/run/session.h"

namespace lockstep {

/// Puts a difference that is known from the evidence back into an op's output, to see where it leads.
class Splice : public WrappingBackend {
 public:
  using WrappingBackend::WrappingBackend;

  /// Each element is changed once, when an op of that address first puts out its expected bits.
  void arm(std::string address, std::vector<WrongElement> elements);
  void run(const Op& op) override;

 private:
  std::string address_;
  std::vector<WrongElement> elements_;
};

/// Every member of `sound` calls it, with the session's stepper on `splice`.
std::vector<Drift> measure_drift(Session& session, Splice& splice, Group& sound, const Budget& budget,
                                 const StateBeforeStep& scene, const Finding& finding,
                                 const std::optional<Difference>& difference);

}  // namespace lockstep
