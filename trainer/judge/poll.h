// Settles one question, such as a microbatch's bits, among devices of which any may be wrong.
#pragma once

#include <functional>

#include "trainer/workload/finding.h"

namespace lockstep {

/// What one device got.
struct Vote {
  Seat seat;
  /// Left out for a result that is out of range and was not located. It agrees with nothing, and contradicts only a
  /// result that is in range.
  std::optional<Digest> value;
  /// The value in words.
  std::string shown;
  /// From the ledger, and not from a witness.
  bool recorded = false;
  bool out_of_range = false;
};

struct Question {
  /// The step, microbatch, site and guard of any finding.
  Finding about;
  /// All that take part, whether or not they can be asked.
  const std::vector<Seat>& devices;
  std::vector<Vote> votes;
  /// Has every witness answer once more. It returns nothing if they cannot.
  std::function<std::vector<Vote>()> ask_all;
  /// For each of `devices`, why it cannot be believed on its own, or nothing. Unless it is given, none can.
  std::function<std::vector<std::string>()> examine{};
  /// `votes` holds what `ask_all` gave once.
  bool has_asked = false;
};

struct Ruling {
  /// One of the right votes.
  std::optional<Vote> truth;
  /// It rests on the witness's tests of itself, and not on a majority.
  bool is_lone = false;
  /// With no truth, these are the witnesses that contradicted themselves.
  std::vector<Finding> faults;
  /// Why there is no truth.
  std::string doubt;
  std::vector<std::string> discredited;

  void add_to(Findings& findings) const;
};

/// Unless the votes have a majority already, every witness is asked. Without one even then, a witness decides if it
/// alone repeats itself and stands its examination.
Ruling poll(Question question);

}  // namespace lockstep
