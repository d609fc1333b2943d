#include "trainer/step/optimizer.h"

#include <algorithm>
#include <cmath>

#include "kernels/numbers/portable.h"

namespace lockstep {

double learning_rate(const OptimizerConfig& optimizer, int64_t step) {
  const auto ratio = [](int64_t part, int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  step = std::max<int64_t>(step - optimizer.first_step, 1);
  if (step <= optimizer.warmup_steps) return optimizer.lr * ratio(step, optimizer.warmup_steps);
  if (optimizer.schedule == RateSchedule::constant) return optimizer.lr;
  if (step >= optimizer.decay_steps) return optimizer.min_lr;
  int64_t falls_after = optimizer.warmup_steps;
  if (optimizer.schedule == RateSchedule::wsd) {
    const int64_t cooldown =
        optimizer.cooldown_steps > 0 ? optimizer.cooldown_steps : divide_up(optimizer.decay_steps, 5);
    falls_after = std::max(falls_after, optimizer.decay_steps - cooldown);
    if (step <= falls_after) return optimizer.lr;
  }
  const double progress = ratio(step - falls_after, optimizer.decay_steps - falls_after),
               fall = optimizer.lr - optimizer.min_lr;
  if (optimizer.schedule != RateSchedule::cosine) return optimizer.min_lr + fall * (1 - progress);
  return optimizer.min_lr + fall * (1 + portable::cos(portable::kPi * progress)) / 2;
}

AdamScalars adam_scalars(const OptimizerConfig& optimizer, int64_t step, int64_t update, double to_mean,
                         double grad_norm) {
  const double rate = learning_rate(optimizer, step);
  const double clipped = optimizer.clip > 0 && grad_norm > optimizer.clip ? optimizer.clip / grad_norm : 1;
  return {.gradient_factor = to_mean * clipped,
          .beta1 = static_cast<float>(optimizer.beta1),
          .rest1 = static_cast<float>(1 - optimizer.beta1),
          .beta2 = static_cast<float>(optimizer.beta2),
          .rest2 = static_cast<float>(1 - optimizer.beta2),
          .step_size = static_cast<float>(rate / (1 - portable::power(optimizer.beta1, update))),
          .root_correction = static_cast<float>(1 / std::sqrt(1 - portable::power(optimizer.beta2, update))),
          .epsilon = static_cast<float>(optimizer.epsilon),
          .decay = static_cast<float>(1 - rate * optimizer.weight_decay)};
}

float first_loss_scale(const TrainConfig& train) {
  return train.precision == Type::fp16 ? static_cast<float>(train.loss_scale) : 1;
}

StateScalars after_update(const TrainConfig& train, StateScalars scalars) {
  constexpr float kLargestScale = 0x1p30F;
  ++scalars.updates;
  if (train.precision == Type::fp16 && ++scalars.calm_updates >= train.loss_scale_growth) {
    scalars.loss_scale = std::min(kLargestScale, 2 * scalars.loss_scale);
    scalars.calm_updates = 0;
  }
  return scalars;
}

StateScalars after_skip(StateScalars scalars) { return {scalars.updates, std::max(1.F, scalars.loss_scale / 2), 0}; }

}  // namespace lockstep
