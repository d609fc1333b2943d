// The loss of a model on given tokens, for validation and evaluation.
#pragma once

#include "kernels/collectives/group.h"
#include "model/transformer.h"
#include "trainer/data/dataset.h"

namespace lockstep {

class Scorer {
 public:
  /// For batches of `sequences` by `length` tokens, under the working `weights`.
  Scorer(const Config& config, Backend& backend, const Tensor& weights, int64_t sequences, int64_t length);

  /// Of each token; 0 for padding.
  std::vector<float> losses(const Batch& batch) const;

 private:
  Backend& backend_;
  Buffers buffers_;
  ModelInputs inputs_;
  Tensor losses_;
  Program program_;
};

/// The mean loss over a whole split, shared among `workers` (indices in `group`). It does not depend on how many they
/// are. All members call `must_stop` together a few times a second, and give up if it says so to all.
std::optional<double> split_loss(const Config& config, Backend& backend, const Tensor& weights, const Split& split,
                                 Group& group, const std::vector<int>& workers, const std::function<bool()>& must_stop);

}  // namespace lockstep
