// The host's part of an update: the schedule, clipping, bias corrections and the loss scale.
#pragma once

#include "checkpoint/state/state.h"
#include "kernels/ops/ops.h"
#include "trainer/config/config.h"

namespace lockstep {

/// Linear warm-up, then the schedule's way down to `min_lr` at `decay_steps`.
double learning_rate(const OptimizerConfig& optimizer, int64_t step);

/// For the `update`th update, counted from 1. `to_mean` turns the fixed-point sum into the mean gradient, whose norm is
/// `grad_norm`.
AdamScalars adam_scalars(const OptimizerConfig& optimizer, int64_t step, int64_t update, double to_mean,
                         double grad_norm);

/// Only fp16 scales its loss.
float first_loss_scale(const TrainConfig& train);
StateScalars after_update(const TrainConfig& train, StateScalars scalars);
StateScalars after_skip(StateScalars scalars);
/// Whether a confirmed skip at this scale only shows that the scale was too high.
constexpr bool is_routine_overflow(float loss_scale) { return loss_scale > 1; }

}  // namespace lockstep
