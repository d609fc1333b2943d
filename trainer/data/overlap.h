// Whether validation data is also trained on.
#pragma once

#include "trainer/data/corpus.h"

namespace lockstep {

/// Says so if the two have a file in common, or if passages of `validation` are near either end of `training`. `key` is
/// the one that chose the validation data.
std::optional<std::string> find_overlap(const Corpus& validation, const Corpus& training, std::string_view key);

}  // namespace lockstep
