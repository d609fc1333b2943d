// The usual sizes of each op's activations, learnt from sample text. A departure only orders a check elsewhere.
#pragma once

#include "kernels/collectives/group.h"
#include "trainer/inference/batcher.h"

namespace lockstep {

struct Divergent {
  /// The op that departs furthest, and by what factor its root mean square lies outside the usual range.
  std::string op;
  double factor = 1;
  /// That factor for the embedding, each layer and the head.
  std::vector<std::pair<std::string, double>> by_layer{};
};

class UsualActivations {
 public:
  /// Every member calls it, and learns on its own device. `batcher` measures sizes, and is idle.
  UsualActivations(const Config& config, const std::vector<std::string>& files, int64_t context, Batcher& batcher,
                   Group& group);

  Divergent departure_of(const std::vector<SizeRange>& sizes) const;

 private:
  std::vector<Address> addresses_;
  std::vector<SizeRange> usual_;
};

}  // namespace lockstep
