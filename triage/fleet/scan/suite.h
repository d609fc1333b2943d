// Directed tests of one device, with answers from the reference back end.
#pragma once

#include "trainer/step/known_answers.h"

namespace lockstep::fleet {

class Suite {
 public:
  /// Every op of every family and precision: as in a real step, and with its inputs scaled over many octaves.
  explicit Suite(uint64_t seed);

  /// Of all the answers. Two cores that get the same did not make them wrong.
  Digest digest() const { return digest_; }
  std::vector<Case>& ops() { return ops_; }
  /// On integers, which every order of summing gets right.
  std::vector<Case>& tensor_core_products() { return products_; }
  /// Products, and then attention, in hopper or ampere math.
  std::vector<Case>& blocks(Math math) { return blocks_[math]; }
  /// Trains a few steps of the `turn`th recipe, and says where that parts from the reference.
  std::optional<std::string> train(Backend& backend, const Seat& seat, int64_t turn) const;

 private:
  std::vector<Case> ops_;
  std::vector<Case> products_;
  std::map<Math, std::vector<Case>> blocks_;
  std::vector<std::pair<Config, std::vector<Digest>>> runs_;
  Digest digest_ = 0;
};

/// The ops that a scan runs, for checking that injected faults could strike.
std::vector<Config> suite_configs(uint64_t seed);

/// Patterns through a stretch of the device's memory.
class MemoryTest {
 public:
  MemoryTest(Backend& backend, int64_t bytes, uint64_t seed);

  /// Checks the pattern in the next piece, if it has one, and writes another there.
  std::optional<Mismatch> step();
  /// Whether every piece has been read back.
  bool has_covered() const { return steps_ >= 2 * pieces_; }
  /// The best rate of a copy to the device.
  double gb_per_s() const { return gb_per_s_; }

 private:
  void fill(int64_t step);

  Backend& backend_;
  uint64_t seed_;
  int64_t pieces_;
  Buffers buffers_;
  Tensor memory_;
  std::vector<uint32_t> pattern_;
  int64_t steps_ = 0;
  double gb_per_s_ = 0;
};

}  // namespace lockstep::fleet
