// Stand-ins for a GPU and for the calls that Lockstep makes of the CUDA runtime, cuBLASLt and NCCL. They follow the
// documentation and reject what it forbids. They check indexing, orders of arithmetic and synchronisation; they say
// nothing of nvcc's code, of memory ordering, or of speed.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string>

namespace emulator {

/// Each begins as the environment variable LOCKSTEP_EMULATED_NAME has it.
struct Settings {
  /// GPUS: how many the machine has; 0 is a dead driver.
  int gpus = 8;
  /// DESCENDING: the order in which warps, and their threads, take turns.
  bool descending = false;
  /// LATE: 0 runs work at once, and 1 as late as is legal. 2 is like 1, but lets sums run ahead.
  int late = 0;
  /// SMS and CUBLAS: what the replay class sees.
  int multiprocessors = 108;
  int cublas_version = 130100;
  /// HEURISTIC: changes which algorithm is suggested, and so the bits. 2 has none for a bias.
  int heuristic = 0;
  /// BROKEN and HUNG: bit N makes GPU N shuffle wrongly, or never take part in a sum.
  int broken = 0;
  int hung = 0;
  /// STUCK: enqueuing never returns, as when a hung GPU has let the driver's queue fill.
  bool stuck = false;
  // Mutations, to show that the tests would notice. NO_WAITS drops waits between streams: 1 all, 2 those before a sum.
  int dropped_waits = 0;
  std::string dropped_barrier;
};
Settings& settings();

/// Fresh device and shared memory are full of this byte, which makes NaNs and negative indices.
constexpr int kPoison = 0xfe;

/// Ends the process if the program has done what CUDA forbids.
void insist(bool holds, const char* rule);

/// The physical number of the current GPU.
int current_gpu();
bool is_device_memory(const void* address, int64_t bytes);

/// `work` returns false if it must be called again. Device memory can be touched only while it runs.
void enqueue(cudaStream_t stream, std::function<bool()> work);
/// Drops what a stream still holds.
void abandon(cudaStream_t stream);
/// Makes later waits on this stream count as those before a sum.
void mark_as_summing(cudaStream_t stream);

void run_block(int64_t block, int threads, const std::function<void()>& kernel);
int thread_index();
int64_t block_index();
void barrier(const char* file = __builtin_FILE(), int line = __builtin_LINE());
uint32_t shuffle_word(uint32_t word, int mask);
/// FILE:LINE of each barrier that has been reached.
const std::set<std::string>& barriers_seen();

}  // namespace emulator
