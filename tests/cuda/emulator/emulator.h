// Stand-ins for a GPU and for the calls that Lockstep makes of the CUDA runtime, cuBLASLt and NCCL. They follow the
// documentation and reject what it forbids. Kernels run as nvcc's PTX, in the interpreter of ../ptx. Nothing here shows
// what ptxas makes of that, what the real libraries do, or any speed.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "tests/cuda/ptx/interpreter.h"

namespace emulator {

/// Is given the GPU's work in place of its being done.
class Recorder {
 public:
  struct Matmul {
    int64_t m, n, k, batches;
    int64_t operand_bytes, output_bytes;
    bool adds;
    /// Whether all pointers and strides are multiples of 16 bytes.
    bool is_aligned;
  };

  virtual ~Recorder() = default;
  virtual void launched(const ptx::Launch& launch, const ptx::Hardware& hardware) = 0;
  virtual void multiplied(const Matmul& matmul) = 0;
  virtual void filled(int64_t bytes) = 0;
  virtual void copied(bool to_host) = 0;
};

/// How cuBLASLt strays from one chain of blocks in ascending k, with one rounding at the end.
enum Disorder : int { kSplitsK = 1, kSlicesK, kStartsWithBias, kRoundsTwice, kShortBlocks };

/// Each begins as the environment variable LOCKSTEP_EMULATED_NAME has it. A mask has bit N for GPU N.
struct Settings {
  /// GPUS: how many the machine has; 0 is a dead driver.
  int gpus = 8;
  /// MEMORY_MIB: of each.
  int memory_mib = 16 << 10;
  /// AMPERE and NOVEL: masks of the GPUs that are not Hoppers. A novel one has blocks that no kind of math knows.
  int ampere = 0;
  int novel = 0;
  /// DESCENDING: the order in which blocks and warps take turns.
  bool descending = false;
  /// LATE: 0 runs work at once, and 1 as late as is legal. 2 is like 1, but lets sums run ahead.
  int late = 0;
  /// SMS and CUBLAS: what the replay class sees.
  int multiprocessors = 108;
  int cublas_version = 130100;
  /// HEURISTIC: changes which algorithm is suggested, and so the bits of tensor-core math. 2 has none for a bias.
  int heuristic = 0;
  /// DISORDER: a Disorder of the first DISORDERED algorithms that are suggested for hopper and ampere math.
  int disorder = 0;
  int disordered = 1000;
  /// BROKEN, BAD_MMA and HUNG: masks of the GPUs that shuffle wrongly, get one result of each tile wrong, or never take
  /// part in a sum.
  int broken = 0;
  int bad_mma = 0;
  int hung = 0;
  /// ECC and CRASH: masks of the GPUs that report an uncorrectable ECC error, or another, after AFTER pieces of work.
  int ecc = 0;
  int crash = 0;
  int after = 0;
  /// STUCK: enqueuing never returns, as when a hung GPU has let the driver's queue fill.
  bool stuck = false;
  // Mutations, to show that the tests would notice. NO_WAITS drops waits between streams: 1 all, 2 those before a sum.
  int dropped_waits = 0;
  const ptx::Instruction* dropped_barrier = nullptr;
  Recorder* recorder = nullptr;
};
Settings& settings();

/// As on a GPU, an error in a kernel stays, and later calls return it.
struct Failure {
  cudaError_t error = cudaSuccess;
  std::string text;
};
Failure& failure();

/// Ends the process if the program has done what CUDA forbids.
void insist(bool holds, const char* rule);

/// The physical number of the current GPU.
int current_gpu();
bool is_this_gpu_in(int mask);
lockstep::BlockRules block_rules();
bool is_device_memory(const void* address, int64_t bytes);
ptx::Allocation allocation_at(uint64_t address);

/// `work` returns false if it must be called again. Device memory can be touched only while it runs.
void enqueue(cudaStream_t stream, std::function<bool()> work);
/// Drops what a stream still holds.
void abandon(cudaStream_t stream);
/// Makes later waits on this stream count as those before a sum.
void mark_as_summing(cudaStream_t stream);

}  // namespace emulator
