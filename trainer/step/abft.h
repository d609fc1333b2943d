// Checksummed matrix products. docs/guards.md derives the bound.
#pragma once

#include "trainer/schedule/instruments.h"

namespace lockstep {

/// Reads the moments that the product's instruments left, and says what is wrong with it, if anything.
std::optional<std::string> judge_product(const ProductCheck& check, Backend& backend);

}  // namespace lockstep
