// Makes a reproducer from a fault, and runs one.
#pragma once

#include "triage/diagnosis/reproducer_file.h"
#include "triage/diagnosis/tracer.h"

namespace lockstep {

/// The result of running one case many times on one device.
struct Trial {
  int64_t tries = 0;
  int64_t failures = 0;
  /// The outputs of the first failure.
  std::vector<Bytes> observed;
  auto fields() { return std::tie(tries, failures, observed); }
};

/// Gives `backend` the file's algorithms. Returns why its expected bits do not hold there, if they do not.
std::optional<std::string> prepare_for(const Reproducer& file, const Case& posed, Backend& backend);
/// Runs the case on this rank alone, for as long as `goes_on` says.
Trial try_case(Case& posed, Backend& backend, const Seat& seat, int64_t step,
               const std::function<bool(const Trial&)>& goes_on);
/// Of the first output that differs.
std::optional<Difference> difference_in(const Case& posed, const std::vector<Bytes>& observed);

/// For the op at `position` of the script. With `patience` above 0 the suspect is tried on synthetic inputs, and then
/// on the real ones. If it fails on neither, the real ones are kept, with `known` as what was observed. Nothing, if a
/// witness fails too.
std::optional<Reproducer> make_reproducer(const Comparison& bench, const StateBeforeStep& scene, int microbatch,
                                          size_t position, const std::optional<Difference>& known, int64_t patience);

}  // namespace lockstep
