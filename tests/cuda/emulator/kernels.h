// The kernels that nvcc's code registers at start-up, each with the PTX that is shipped in the same object.
#pragma once

#include <set>

#include "tests/cuda/ptx/interpreter.h"

namespace emulator {

/// The PTX of all modules.
std::vector<std::string_view> shipped_ptx();
/// Those that have been launched since it was last cleared.
std::set<const ptx::Kernel*>& launched_kernels();
/// What ptxas gave a thread of `kernel` in the machine code for sm_90.
int registers_of(const ptx::Kernel& kernel);

}  // namespace emulator
