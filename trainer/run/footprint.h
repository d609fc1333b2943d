// What a run will take of memory, network and disk, worked out from its ops before anything is allocated.
#pragma once

#include "kernels/ops/backend.h"
#include "trainer/config/config.h"
#include "trainer/schedule/sharding.h"

namespace lockstep {

/// Sizes are bytes.
struct Footprint {
  /// Only the GPU itself, as `backend`, knows what scratch memory its kernels take.
  Footprint(const Config& config, Sharding sharding, int64_t devices, bool on_gpu, Backend* backend = nullptr);

  int64_t device_bytes() const { return weights + optimizer + accumulator + activations + scratch; }

  int64_t parameters = 0;
  int64_t devices = 0;
  /// The microbatches of the busiest device.
  int64_t rounds = 0;
  double flops_per_token = 0;

  /// On each device. `optimizer` has the moments, any master weights beside the working ones, and what checks a shard.
  /// `activations` has any gathered weights, and gradients on their way.
  int64_t weights = 0, optimizer = 0, accumulator = 0, activations = 0;
  /// On a GPU: what its kernels take beyond their operands, and what a validation takes while it runs.
  int64_t scratch = 0;
  /// In host memory: the largest staged copy.
  int64_t staged = 0;
  /// Of a checkpoint.
  int64_t state = 0;
  int64_t checkpoint_parts = 0;

  /// What each device sends in a step, by a ring, and what all of them tell the ledger's writer.
  int64_t wire = 0, records = 0;
  int64_t ledger_step = 0;
  /// By the last step, in calm.
  double ledger = 0;
  int64_t checkpoints_kept = 0;
};

Value to_value(const Footprint& footprint);
std::string describe(const Footprint& footprint);

/// Why `ranks_here` of the run's ranks do not fit this host, or one of them this GPU. Nothing if they do.
std::optional<std::string> why_it_cannot_fit(const Footprint& footprint, const Config& config, int64_t ranks_here,
                                             bool has_writer, std::optional<int64_t> free_gpu_bytes);

}  // namespace lockstep
