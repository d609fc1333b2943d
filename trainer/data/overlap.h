// Whether validation data is also trained on.
#pragma once

#include "trainer/data/corpus.h"

namespace lockstep {

/// Says so if the two have a file in common, or if passages of `validation` are near either end of `training`.
std::optional<std::string> find_overlap(const Corpus& validation, const Corpus& training);

}  // namespace lockstep
