// The most that this machine's cores can multiply and add.
#pragma once

namespace lockstep {

/// Of FP32 fused multiply-adds on the widest vectors, with nothing else to do, on so many threads at once.
double peak_gflops(int threads);

}  // namespace lockstep
