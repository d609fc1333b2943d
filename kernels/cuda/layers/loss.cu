// Cross-entropy. A vocabulary is too long for one warp, so a row gets a block, whose warps take the blocks of its sum
// in turn.
#include "kernels/cuda/launch/loops.cuh"
#include "kernels/numbers/portable.h"

namespace lockstep::gpu {
namespace {

template <class Packs>
struct CrossEntropyKernel {
  static constexpr int kThreads = 512;
  static constexpr int kBlocksAtOnce = 2;
  static constexpr int kWarps = kThreads / kWarp;
  struct Shared {
    float largest[kWarps];
    float sums[kBlock];
  };

  View gradients, losses, all_logits, targets, scalars;
  int width;

  /// Calls `use(packs, column, pack)` for this thread's share of the row.
  template <class Use>
  LOCKSTEP_DEVICE void for_own_packs(const View& logits, const Use& use) const {
    const int in_packs = width / Packs::kWidth * Packs::kWidth;
    in_batches<2>(
        thread_index() * Packs::kWidth, in_packs, kThreads * Packs::kWidth,
        [&](int c) { return Packs::load(logits, 0, c); }, [&](int c, const auto& pack) { use(Packs(), c, pack); });
    if (const int c = in_packs + thread_index(); c < width) use(Singles(), c, Singles::load(logits, 0, c));
  }

  LOCKSTEP_DEVICE float row_maximum(Shared& shared, const View& logits) const {
    float largest = -kInfinity;
    for_own_packs(logits, [&]<class P>(P, int, const PackOf<P>& pack) {
      LOCKSTEP_UNROLL
      for (int i = 0; i < P::kWidth; ++i) largest = maximum(largest, pack[i]);
    });
    largest = largest_of_lanes(largest);
    if (lane_index() == 0) shared.largest[warp_index()] = largest;
    barrier();
    return largest_of_lanes<kWarps>(shared.largest[lane_index() % kWarps]) + 0.F;
  }

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    const int64_t row = block_index();
    const View logits = all_logits.moved(row * all_logits.row_stride);
    const auto logit = [&](int64_t c) { return element_as(Packs::type_of(logits), logits, c); };
    const int32_t target = at<int32_t>(targets, row);
    const float largest = row_maximum(shared, logits);
    // Read before the barrier, since the gradient may overwrite the logits after it.
    const float margin = target < 0 ? 0 : largest - logit(target);
    const int blocks = block_count(width);
    for (int block = warp_index(); block < blocks; block += kWarps) {
      const float sum = block_sum<float>(block * kBlock, least<int>((block + 1) * kBlock, width),
                                         [&](int64_t c) { return exp_in_range(logit(c) - largest); });
      if (lane_index() == 0) shared.sums[block] = sum;
    }
    barrier();
    const float sum = block_sum<float>(0, blocks, [&](int block) { return shared.sums[block]; });
    if (thread_index() == 0) at<float>(losses, row) = target < 0 ? 0 : static_cast<float>(portable::log(sum)) + margin;
    if (gradients) differentiate(logits, gradients.moved(row * gradients.row_stride), target, largest, 1 / sum);
  }

  LOCKSTEP_DEVICE void differentiate(const View& logits, const View& gradient, int target, float largest,
                                     float inverse) const {
    const float scale = held_in<MicrobatchScalars>(scalars).loss_gradient;
    for_own_packs(logits, [&]<class P>(P, int c, const PackOf<P>& pack) {
      float p[P::kWidth];
      LOCKSTEP_UNROLL
      for (int i = 0; i < P::kWidth; ++i) p[i] = exp_in_range(pack[i] - largest) * inverse;
      if (target < 0 || (target >= c && target < c + P::kWidth)) {
        P::store(gradient, 0, c,
                 [&](int i) { return target < 0 ? 0 : (p[i] - (c + i == target ? 1.F : 0.F)) * scale; });
      } else {
        P::store(gradient, 0, c, [&](int i) { return p[i] * scale; });
      }
    });
  }
};

}  // namespace

void execute(const CrossEntropy& op, Queue& queue) {
  const View gradient = view_of(op.gradient), logits = view_of(op.logits);
  with_packs(vector_type({logits, gradient}), [&]<class Packs>(Packs) {
    launch(CrossEntropyKernel<Packs>{gradient, view_of(op.losses), logits, view_of(op.targets), view_of(op.scalars),
                                     narrow<int>(logits.columns)},
           logits.rows, queue);
  });
}

}  // namespace lockstep::gpu
