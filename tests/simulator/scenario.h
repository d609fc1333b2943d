// What one seed stands for: a recipe, a small cluster with its faults, and what its operator does.
#pragma once

#include "kernels/faults/fault.h"
#include "trainer/workload/workload.h"

namespace lockstep::simulator {

constexpr int64_t kSteps = 10;
/// The simulator adds these to a step's number for the injector, so that a fault can be confined to such work.
constexpr int64_t kValidation = 1000, kTriage = 2000;
/// The op of a fault in a host, which spoils the making of state 0.
constexpr const char* kInitialisation = "initialisation";

struct Event {
  /// `repair` does what the last triage has advised.
  enum class Kind : uint8_t { train, rewind, fork, triage, live, repair };

  Kind kind = Kind::train;
  /// In the order of their ranks.
  std::vector<int> devices{};
  std::vector<std::string> settings{};
  /// Where a rewind goes, a fork begins or a triage does; for training, the attempt at which it is killed, if any.
  int64_t number = 0;
  Residence residence = Residence::whole;
};

struct Scenario {
  int devices = 1;
  std::vector<std::string> recipe;
  std::vector<Fault> faults;
  /// The device that sees another copy of the data.
  std::optional<int> has_other_data;
  std::vector<Event> events;
};

std::string device_name(int number);
Scenario draw(uint64_t seed);
std::string describe(const Scenario& scenario);

}  // namespace lockstep::simulator
