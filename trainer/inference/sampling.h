// Drawing a token from logits, with the same bits on any host.
#pragma once

#include <span>

#include "checkpoint/ledger/records.h"

namespace lockstep {

bool are_finite(std::span<const float> values);
/// The `index`th token of a sample, from finite logits.
int32_t draw_token(std::span<const float> logits, const Sampling& sampling, int64_t index);

}  // namespace lockstep
