#include "tests/cuda/estimate/h100.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tests/cuda/emulator/kernels.h"
#include "tests/cuda/estimate/block_cost.h"

namespace estimate {
namespace {

constexpr double kHertz = 1.9e9;
constexpr double kBytesPerSecond = 2.8e12;
constexpr int kSchedulers = 4;
constexpr double kIssueShare = 0.7;
constexpr double kLaunchSeconds = 2e-6;
constexpr double kRoundTripSeconds = 60e-6;

constexpr double kLibraryFlops = 680e12;
constexpr double kUnalignedLibraryFlops = 130e12;
constexpr double kLibraryCallSeconds = 4e-6;
constexpr double kLibraryTile = 128;
/// mma.sync reaches about 62% of the peak, which takes wgmma. Our kernels are taken to get their usual share of that.
constexpr double kMmaFlops = 0.62 * kIssueShare * kPeakFlops;
constexpr double kFlopsOfMma = 2 * 16 * 8 * 16;

constexpr uint32_t kSampledBlocks = 8;

int resident_blocks(const ptx::Launch& launch) {
  const int registers = (emulator::registers_of(*launch.kernel) + 7) / 8 * 8;
  return std::min({32, 2048 / launch.threads, 65536 / (registers * launch.threads),
                   (228 << 10) / (launch.shared_bytes + (1 << 10))});
}

Cost cost_of_launch(const ptx::Launch& launch, const ptx::Hardware& hardware) {
  const uint32_t samples = std::min(kSampledBlocks, launch.blocks);
  const auto block_at = [&](uint32_t i) { return (2 * i + 1) * uint64_t{launch.blocks} / (2 * samples); };
  BlockCost mean, last;
  double longest = 0;
  for (uint32_t i = 0; i < samples; ++i) {
    const BlockCost one = cost_of_block(launch, hardware, block_at(i));
    for (const auto field : {&BlockCost::instructions, &BlockCost::mmas, &BlockCost::bytes, &BlockCost::cycles})
      mean.*field += one.*field / samples;
    last = one;
    longest = std::max(longest, one.cycles);
  }
  // The last block to arrive goes on alone.
  double alone = 0;
  if (last.arrivals != 0) {
    *reinterpret_cast<uint32_t*>(last.arrivals) = last.last_count;
    alone = cost_of_block(launch, hardware, block_at(samples - 1)).cycles - last.cycles;
  }
  const double blocks = launch.blocks, each = std::ceil(blocks / kMultiprocessors);
  const double waves = blocks / (kMultiprocessors * resident_blocks(launch));
  const double seconds =
      std::max({blocks * mean.bytes / kBytesPerSecond, each * mean.instructions / kSchedulers / kIssueShare / kHertz,
                each * mean.mmas * kFlopsOfMma / (kMmaFlops / kMultiprocessors),
                std::max(longest, waves * mean.cycles) / kHertz});
  return {seconds + alone / kHertz + kLaunchSeconds, 1, blocks * mean.bytes, blocks * mean.instructions,
          std::ceil(waves)};
}

}  // namespace

void Cost::add(const Cost& other, double times) {
  for (const auto field : {&Cost::seconds, &Cost::calls, &Cost::bytes, &Cost::instructions, &Cost::waves})
    this->*field += times * other.*field;
}

void H100::add(const Cost& cost) {
  if (!heading_.empty()) costs_[heading_].add(cost);
}

void H100::launched(const ptx::Launch& launch, const ptx::Hardware& hardware) {
  if (heading_.empty()) return;
  std::vector<uint64_t> key(launch.parameters.size() / sizeof(uint64_t));
  std::memcpy(key.data(), launch.parameters.data(), key.size() * sizeof(uint64_t));
  for (uint64_t& word : key) word = emulator::allocation_at(word).end != 0 ? word % 32 : word;
  key.insert(key.end(), {reinterpret_cast<uintptr_t>(launch.kernel), launch.blocks});
  const auto [entry, is_new] = known_.try_emplace(key);
  if (is_new) entry->second = cost_of_launch(launch, hardware);
  add(entry->second);
}

void H100::multiplied(const Matmul& matmul) {
  const auto m = static_cast<double>(matmul.m), n = static_cast<double>(matmul.n), k = static_cast<double>(matmul.k);
  const double bytes =
      matmul.batches * (matmul.operand_bytes * k * (m + n) + matmul.output_bytes * m * n * (matmul.adds ? 2 : 1));
  const double tiles = matmul.batches * std::ceil(m / kLibraryTile) * std::ceil(n / kLibraryTile);
  const double waves = std::ceil(tiles / kMultiprocessors);
  // A short k, a narrow output and a last wave that is not full each waste some of the rate.
  const double rate =
      (matmul.is_aligned ? kLibraryFlops : kUnalignedLibraryFlops) * std::min(1.0, 1.08 * k / (k + 96)) *
      std::sqrt(std::min({1.0, m / kLibraryTile, n / kLibraryTile})) * tiles / (waves * kMultiprocessors);
  add({std::max(2 * m * n * k * matmul.batches / rate, bytes / kBytesPerSecond) + kLibraryCallSeconds, 1, bytes, 0,
       waves});
}

void H100::filled(int64_t bytes) { add({bytes / kBytesPerSecond + kLaunchSeconds, 1, static_cast<double>(bytes)}); }

void H100::copied(bool to_host) {
  if (to_host) return add({kRoundTripSeconds, 1});
  known_.clear();
}

}  // namespace estimate
