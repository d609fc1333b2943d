// Causal attention in hopper and ampere math, with the scores in registers. docs/numerics.md gives its order.
//
// Each warp owns some rows, which it keeps as left operands, and the other side streams through shared memory in tiles
// of
// 64. The forward pass and dQ own queries, and dK and dV own keys. So each chain has one owner, and needs no atomics.
#include "kernels/cuda/launch/mma.cuh"
#include "kernels/cuda/layers/attention.h"

namespace lockstep::gpu {
namespace {

/// By a block.
constexpr int kOwnedRows = 128;
constexpr int kStreamed = 64;
static_assert(kStreamed == Arithmetic().key_block && kKeyPartials == kResultColumns);

/// For each query, dQ's kernel leaves these for that of dK and dV, tile by tile.
struct alignas(16) QueryStatistics {
  float largest[kStreamed], inverse[kStreamed], dot[kStreamed];
};

struct Sizes {
  Sizes(const AttentionShape& shape, const Tensor& q, const Tensor& k)
      : sequences(narrow<int>(shape.sequences)),
        heads(narrow<int>(shape.heads)),
        key_heads(narrow<int>(shape.key_heads)),
        group(heads / key_heads),
        head_size(narrow<int>(shape.head_size)),
        first_position(narrow<int>(shape.first_position)),
        queries(narrow<int>(q.rows / sequences)),
        keys(narrow<int>(k.rows / sequences)),
        query_blocks(narrow<int>(divide_up(queries, kOwnedRows))),
        scale(shape.scale),
        to_octaves(shape.scale * kLog2E),
        kept_factor(DropoutMask(0, 0, shape.dropout.rate).kept_factor()),
        dropout(shape.dropout) {}

  LOCKSTEP_DEVICE View of_head(const View& view, int length, int sequence, int head) const {
    return {view.address + 2 * (int64_t{sequence} * length * view.row_stride + head * head_size), view.type, length,
            head_size, view.row_stride};
  }
  LOCKSTEP_DEVICE int64_t head_number(int sequence, int head) const { return int64_t{sequence} * heads + head; }
  LOCKSTEP_DEVICE QueryStatistics* statistics_of(const View& all, int sequence, int head) const {
    return &at<QueryStatistics>(all, 0, head_number(sequence, head) * query_blocks * (kOwnedRows / kStreamed));
  }

  int sequences, heads, key_heads, group, head_size, first_position, queries, keys, query_blocks;
  float scale, to_octaves, kept_factor;
  DropoutSite dropout;
};

/// Calls `visit(value, eight, column)` for each of a lane's sums. The value lies in row 8 eight + result_row(0), and in
/// column + result_column(0).
template <int Down, int Across, class Visit>
LOCKSTEP_DEVICE void for_each_sum(Sums (&sums)[Down][Across], const Visit& visit) {
  LOCKSTEP_UNROLL
  for (int n = 0; n < Down * Across * 4; ++n) {
    const int down = n / 4 / Across, across = n / 4 % Across;
    visit(sums[down][across][n % 4], 2 * down + n % 4 / 2, across * kResultColumns + n % 2);
  }
}

/// What a warp does with its rows. Heads narrower than D are padded with zeros, which change no chain.
template <Type T, int D, bool Drops>
struct Rows {
  /// As many fragments of 16 rows as the registers hold. Each read of shared memory then serves them all.
  static constexpr int kDown = D == 64 && !Drops ? 2 : 1;
  static constexpr int kCount = kDown * kFragment;
  static constexpr int kEights = 2 * kDown;
  static constexpr int kThreads = kOwnedRows / kCount * kWarp;
  using Operand = Fragment[kDown][D / kFragment];
  template <int Columns>
  using Block = Sums[kDown][Columns / kResultColumns];
  using Streamed = Tile<kStreamed, D>;

  /// Calls `visit(word, eight, column)` for each pair of this lane that lies inside `matrix`.
  template <class Visit>
  LOCKSTEP_DEVICE static void for_pairs(const View& matrix, int first_row, const Visit& visit) {
    LOCKSTEP_UNROLL
    for (int eight = 0; eight < kEights; ++eight) {
      const int row = first_row + 8 * eight + result_row(0);
      if (row >= static_cast<int>(matrix.rows)) continue;
      auto* words = reinterpret_cast<uint32_t*>(&at<uint16_t>(matrix, row, result_column(0)));
      LOCKSTEP_UNROLL
      for (int column = 0; column < D; column += kResultColumns) {
        if (column < static_cast<int>(matrix.columns)) visit(words[column / 2], eight, column);
      }
    }
  }

  template <class AnyOperand>
  LOCKSTEP_DEVICE static auto& pair_in(AnyOperand& operand, int eight, int column) {
    return operand[eight / 2][column / kFragment].words[column / kResultColumns % 2 * 2 + eight % 2];
  }
  template <class AnyBlock>
  LOCKSTEP_DEVICE static auto& sum_in(AnyBlock& block, int eight, int column) {
    return block[eight / 2][column / kResultColumns][eight % 2 * 2 + column % 2];
  }

  /// `operand` must begin as zeros.
  LOCKSTEP_DEVICE static void load(Operand& operand, const View& matrix, int first_row) {
    for_pairs(matrix, first_row, [&](const uint32_t& word, int eight, int c) { pair_in(operand, eight, c) = word; });
  }

  LOCKSTEP_DEVICE static void store(const Block<D>& result, const View& matrix, int first_row) {
    for_pairs(matrix, first_row, [&](uint32_t& word, int eight, int c) {
      word = rounded_pair<T>(sum_in(result, eight, c), sum_in(result, eight, c + 1));
    });
  }

  /// The chains over features of each own row with the tile's rows from `first`.
  template <int Across>
  LOCKSTEP_DEVICE static void dot_rows(Sums (&sums)[kDown][Across], const Operand& own, const Streamed& tile,
                                       int first) {
    LOCKSTEP_UNROLL
    for (int k = 0; k < D / kFragment; ++k) {
      LOCKSTEP_UNROLL
      for (int n = 0; n < Across; n += 2) {
        const Fragment right = tile.template fragment<Side::right, false>(first + n * kResultColumns, k * kFragment);
        LOCKSTEP_UNROLL
        for (int i = 0; i < 2 * kDown; ++i) mma<T>(sums[i / 2][n + i % 2], own[i / 2][k], right, i % 2);
      }
    }
  }

  /// Carries `result` on over the tile's rows from `first`, each times its rounded weight.
  template <int Across>
  LOCKSTEP_DEVICE static void add_rows(Block<D>& result, const Sums (&weights)[kDown][Across], const Streamed& tile,
                                       int first) {
    LOCKSTEP_UNROLL
    for (int k = 0; k < Across; k += 2) {
      Fragment left[kDown];
      LOCKSTEP_UNROLL
      for (int m = 0; m < kDown; ++m) left[m] = rounded_fragment<T>(weights[m][k], weights[m][k + 1]);
      LOCKSTEP_UNROLL
      for (int n = 0; n < D / kResultColumns; n += 2) {
        const Fragment right =
            tile.template fragment<Side::right, true>(n * kResultColumns, first + k * kResultColumns);
        LOCKSTEP_UNROLL
        for (int i = 0; i < 2 * kDown; ++i) mma<T>(result[i / 2][n + i % 2], left[i / 2], right, i % 2);
      }
    }
  }
};

/// Which of a lane's sums in a tile dropout keeps: for each 16 rows, bit 4n + i for element i of result n.
template <int Down>
struct Kept {
  uint32_t bits[Down];

  /// `sums` are those of the tile's columns from `first`.
  template <int Across>
  LOCKSTEP_DEVICE void apply(Sums (&sums)[Down][Across], int first, float factor) const {
    for_each_sum(sums, [&](float& value, int eight, int column) {
      const int bit = column / kResultColumns * 4 + eight % 2 * 2 + column % 2;
      value *= (bits[eight / 2] >> first / 2 >> bit & 1) != 0 ? factor : 0;
    });
  }
};

/// The 16 keys from `key` of two rows of the mask, in the two halves of a word. One draw decides eight keys, which lie
/// in several lanes, so each lane makes such a word and the warp trades them.
LOCKSTEP_DEVICE uint32_t kept_in_rows(const DropoutMask& mask, int64_t row, int apart, int key) {
  uint32_t word = 0;
  LOCKSTEP_UNROLL_BY(1)
  for (int n = 0; n < 4; ++n) word |= mask.kept_of_eight(row + n / 2 * apart, key + n % 2 * 8) << 8 * n;
  return word;
}

/// A word of Kept, where the rows are 16 queries from mask row `row`, and their columns 64 keys from `key`.
LOCKSTEP_DEVICE uint32_t kept_by_query(const DropoutMask& mask, int64_t row, int key) {
  const uint32_t own = kept_in_rows(mask, row + result_row(0), 8, key + lane_index() % 4 * 16);
  uint32_t kept = 0;
  LOCKSTEP_UNROLL
  for (int n = 0; n < kStreamed / kResultColumns; ++n) {
    const uint32_t word = word_of_lane(own, lane_index() / 4 * 4 + n / 2) >> (n % 2 * 8 + result_column(0));
    kept |= ((word & 3) | (word >> 14 & 12)) << 4 * n;
  }
  return kept;
}

/// Likewise where the rows are 16 keys from `key`, and the columns 64 queries from mask row `row`.
LOCKSTEP_DEVICE uint32_t kept_by_key(const DropoutMask& mask, int64_t row, int key) {
  const uint32_t own = kept_in_rows(mask, row + 2 * lane_index(), 1, key);
  uint32_t kept = 0;
  LOCKSTEP_UNROLL
  for (int n = 0; n < kStreamed / kResultColumns; ++n) {
    const uint32_t word = word_of_lane(own, 4 * n + lane_index() % 4) >> result_row(0);
    kept |= ((word & 1) | (word >> 15 & 2) | (word >> 6 & 4) | (word >> 21 & 8)) << 4 * n;
  }
  return kept;
}

/// What the two kernels that own queries share.
template <Type T, int D, bool Drops>
struct QueryOwner {
  using Warp = Rows<T, D, Drops>;
  struct Stage {
    typename Warp::Streamed keys, values;
  };

  /// The last queries see most keys, and so their blocks start first.
  LOCKSTEP_DEVICE explicit QueryOwner(const Sizes& sizes)
      : sizes(sizes),
        sequence(block_index() / sizes.heads % sizes.sequences),
        head(block_index() % sizes.heads),
        block_query((sizes.query_blocks - 1 - block_index() / sizes.heads / sizes.sequences) * kOwnedRows),
        query(block_query + warp_index() * Warp::kCount) {}

  LOCKSTEP_DEVICE View own(const View& view) const { return sizes.of_head(view, sizes.queries, sequence, head); }
  LOCKSTEP_DEVICE int row_of(int eight) const { return query + 8 * eight + result_row(0); }
  /// Null beyond the last query.
  LOCKSTEP_DEVICE float* saved_of(const View& saved, int eight) const {
    const int row = row_of(eight);
    return row < sizes.queries ? &at<float>(saved, int64_t{sequence} * sizes.queries + row, 2 * head) : nullptr;
  }

  LOCKSTEP_DEVICE Kept<Warp::kDown> kept(const View& scalars, int key) const {
    Kept<Warp::kDown> kept{};
    if (!Drops) return kept;
    const int64_t row = sizes.head_number(sequence, head) * sizes.queries + query;
    LOCKSTEP_UNROLL
    for (int m = 0; m < Warp::kDown; ++m)
      kept.bits[m] = kept_by_query(mask_of(sizes.dropout, scalars), row + m * kFragment, key);
    return kept;
  }

  /// Calls `use(stage, key)` for each tile of keys of which this warp's queries see any.
  template <class Use>
  LOCKSTEP_DEVICE void for_key_tiles(Stage (&stages)[2], const View& k, const View& v, const Use& use) const {
    const View keys = sizes.of_head(k, sizes.keys, sequence, head / sizes.group);
    const View values = sizes.of_head(v, sizes.keys, sequence, head / sizes.group);
    const int seen = sizes.first_position + min(block_query + kOwnedRows, sizes.queries);
    stream(
        stages, (seen + kStreamed - 1) / kStreamed,
        [&](Stage& stage, int tile) {
          stage.keys.template start_filling<Warp::kThreads>(keys, tile * kStreamed, 0);
          stage.values.template start_filling<Warp::kThreads>(values, tile * kStreamed, 0);
        },
        [&](const Stage& stage, int tile) {
          if (query < sizes.queries && sees(tile * kStreamed)) use(stage, tile * kStreamed);
        });
  }

  LOCKSTEP_DEVICE bool sees(int key) const { return key < sizes.first_position + query + Warp::kCount; }

  /// Gives a weight of 0 to the scores of keys from `key` that lie in a query's future.
  template <int Across>
  LOCKSTEP_DEVICE void mask_future(Sums (&scores)[Warp::kDown][Across], int key) const {
    const int ahead = sizes.first_position + query - key;
    if (ahead >= Across * kResultColumns - 1) return;
    const int last = ahead + result_row(0) - result_column(0);
    for_each_sum(scores, [&](float& score, int eight, int column) {
      if (column - 8 * eight > last) score = -kInfinity;
    });
  }

  const Sizes& sizes;
  int sequence, head, block_query, query;
};

template <Type T, int D, bool Drops>
struct Forward {
  using Warp = Rows<T, D, Drops>;
  using Stage = typename QueryOwner<T, D, Drops>::Stage;
  using Scores = typename Warp::template Block<kStreamed>;
  using Result = typename Warp::template Block<D>;
  static constexpr int kThreads = Warp::kThreads;
  static constexpr int kBlocksAtOnce = 1;
  struct Shared {
    Stage stages[2];
  };

  Sizes sizes;
  View out, saved, q, k, v, scalars;

  /// The softmax so far of one row. Its four lanes each hold two of its partial sums.
  struct Softmax {
    float largest = -kInfinity;
    float sums[2] = {};
  };

  /// Turns `scores` into weights, and shrinks what came before to their scale.
  LOCKSTEP_DEVICE void weigh(Scores& scores, Softmax (&rows)[Warp::kEights], Result& result) const {
    float before[Warp::kEights], shrink[Warp::kEights];
    LOCKSTEP_UNROLL
    for (int eight = 0; eight < Warp::kEights; ++eight) before[eight] = rows[eight].largest;
    for_each_sum(scores,
                 [&](float score, int eight, int) { rows[eight].largest = maximum(rows[eight].largest, score); });
    LOCKSTEP_UNROLL
    for (int eight = 0; eight < Warp::kEights; ++eight) {
      rows[eight].largest = largest_of_lanes<4>(rows[eight].largest);
      shrink[eight] = softmax_weight(before[eight], rows[eight].largest, sizes.to_octaves);
      for (float& sum : rows[eight].sums) sum *= shrink[eight];
    }
    for_each_sum(result, [&](float& sum, int eight, int) { sum *= shrink[eight]; });
    for_each_sum(scores, [&](float& score, int eight, int column) {
      score = softmax_weight(score, rows[eight].largest, sizes.to_octaves);
      rows[eight].sums[column % 2] += score;
    });
  }

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    const QueryOwner<T, D, Drops> owner(sizes);
    typename Warp::Operand queries = {};
    Warp::load(queries, owner.own(q), owner.query);
    Result result = {};
    Softmax rows[Warp::kEights];
    owner.for_key_tiles(shared.stages, k, v, [&](const Stage& stage, int key) {
      const auto kept = owner.kept(scalars, key);
      Scores scores = {};
      Warp::dot_rows(scores, queries, stage.keys, 0);
      owner.mask_future(scores, key);
      weigh(scores, rows, result);
      if (Drops) kept.apply(scores, 0, sizes.kept_factor);
      Warp::add_rows(result, scores, stage.values, 0);
    });
    float inverse[Warp::kEights];
    LOCKSTEP_UNROLL
    for (int eight = 0; eight < Warp::kEights; ++eight) {
      inverse[eight] = 1 / add_partials<4>(rows[eight].sums);
      if (float* pair = owner.saved_of(saved, eight); pair != nullptr && lane_index() % 4 == 0) {
        pair[0] = rows[eight].largest;
        pair[1] = inverse[eight];
      }
    }
    for_each_sum(result, [&](float& sum, int eight, int) { sum *= inverse[eight]; });
    Warp::store(result, owner.own(out), owner.query);
  }
};

template <Type T, int D, bool Drops>
struct QueryGradient {
  using Warp = Rows<T, D, Drops>;
  using Stage = typename QueryOwner<T, D, Drops>::Stage;
  static constexpr int kThreads = Warp::kThreads;
  static constexpr int kBlocksAtOnce = 1;
  /// Keys at a time, as far as the registers go.
  static constexpr int kStep = 32;
  struct Shared {
    Stage stages[2];
  };

  Sizes sizes;
  View dq, gradient, q, k, v, attended, saved, scalars, statistics;

  /// The sum along a row of `a` times `b`. Of its 32 partials, a lane has two in each eight.
  LOCKSTEP_DEVICE static float row_dot(const typename Warp::Operand& a, const typename Warp::Operand& b, int eight) {
    float partials[4][2] = {};
    LOCKSTEP_UNROLL
    for (int n = 0; n < D / kResultColumns * 2; ++n) {
      const int column = n / 2 * kResultColumns;
      partials[n / 2 % 4][n % 2] +=
          widened<T>(Warp::pair_in(a, eight, column), n % 2) * widened<T>(Warp::pair_in(b, eight, column), n % 2);
    }
    float pair[2];
    LOCKSTEP_UNROLL
    for (int i = 0; i < 2; ++i) pair[i] = (partials[0][i] + partials[2][i]) + (partials[1][i] + partials[3][i]);
    return add_partials<4>(pair);
  }

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    const QueryOwner<T, D, Drops> owner(sizes);
    typename Warp::Operand queries = {}, gradients = {}, outputs = {};
    Warp::load(queries, owner.own(q), owner.query);
    Warp::load(gradients, owner.own(gradient), owner.query);
    Warp::load(outputs, owner.own(attended), owner.query);
    float largest[Warp::kEights], inverse[Warp::kEights], dot[Warp::kEights];
    LOCKSTEP_UNROLL
    for (int eight = 0; eight < Warp::kEights; ++eight) {
      const float* pair = owner.saved_of(saved, eight);
      largest[eight] = pair != nullptr ? pair[0] : 0;
      inverse[eight] = pair != nullptr ? pair[1] : 0;
      dot[eight] = row_dot(gradients, outputs, eight);
      if (const uint32_t row = owner.row_of(eight); lane_index() % 4 == 0) {
        QueryStatistics& tile = sizes.statistics_of(statistics, owner.sequence, owner.head)[row / kStreamed];
        tile.largest[row % kStreamed] = largest[eight];
        tile.inverse[row % kStreamed] = inverse[eight];
        tile.dot[row % kStreamed] = dot[eight];
      }
    }
    typename Warp::template Block<D> result = {};
    owner.for_key_tiles(shared.stages, k, v, [&](const Stage& stage, int key) {
      const auto kept = owner.kept(scalars, key);
      LOCKSTEP_UNROLL_BY(1)
      for (int first = 0; first < kStreamed && owner.sees(key + first); first += kStep) {
        typename Warp::template Block<kStep> scores = {}, dp = {};
        Warp::dot_rows(scores, queries, stage.keys, first);
        Warp::dot_rows(dp, gradients, stage.values, first);
        owner.mask_future(scores, key + first);
        if (Drops) kept.apply(dp, first, sizes.kept_factor);
        for_each_sum(scores, [&](float& score, int eight, int column) {
          const float p = softmax_weight(score, largest[eight], sizes.to_octaves) * inverse[eight];
          score = score_gradient(p, Warp::sum_in(dp, eight, column), dot[eight], sizes.scale);
        });
        Warp::add_rows(result, scores, stage.keys, first);
      }
    });
    Warp::store(result, owner.own(dq), owner.query);
  }
};

template <Type T, int D, bool Drops>
struct KeyGradients {
  using Warp = Rows<T, D, Drops>;
  static constexpr int kThreads = Warp::kThreads;
  static constexpr int kBlocksAtOnce = 1;
  /// Queries at a time, as far as the registers go.
  static constexpr int kStep = D * Warp::kDown == 64 ? 32 : 16;
  struct Stage {
    typename Warp::Streamed queries, gradients;
    QueryStatistics statistics;
  };
  /// The registers do not quite hold all that a warp owns, so each thread parks some fragments of the values.
  static constexpr int kParked = D == 64 ? 4 * Warp::kDown : 4;
  struct Shared {
    Stage stages[2];
    Fragment parked[kParked][kThreads];
  };
  struct Held {
    typename Warp::Operand keys = {}, values = {};
    typename Warp::template Block<D> dk = {}, dv = {};
  };

  Sizes sizes;
  View dk, dv, gradient, q, k, v, scalars, statistics;

  /// Adds the tile's queries from `first`, of which the first stands `ahead` positions after this warp's first key.
  LOCKSTEP_DEVICE void add_queries(Held& held, const Stage& stage, int first, int ahead,
                                   const Kept<Warp::kDown>& kept) const {
    typename Warp::template Block<kStep> p = {}, ds = {};
    Warp::dot_rows(ds, held.values, stage.gradients, first);
    Warp::dot_rows(p, held.keys, stage.queries, first);
    if (ahead < Warp::kCount - 1) {
      const int unseen = result_row(0) - result_column(0) - ahead;
      for_each_sum(p, [&](float& score, int eight, int column) {
        if (column - 8 * eight < unseen) score = -kInfinity;
      });
    }
    if (Drops) kept.apply(ds, first, sizes.kept_factor);
    const auto of_query = [&](const float(&values)[kStreamed], int column) {
      const float2 pair = reinterpret_cast<const float2*>(values + first + column / 2 * 2)[lane_index() % 4];
      return column % 2 == 0 ? pair.x : pair.y;
    };
    const QueryStatistics& known = stage.statistics;
    for_each_sum(p, [&](float& score, int eight, int column) {
      score =
          softmax_weight(score, of_query(known.largest, column), sizes.to_octaves) * of_query(known.inverse, column);
      float& gradient = Warp::sum_in(ds, eight, column);
      gradient = score_gradient(score, gradient, of_query(known.dot, column), sizes.scale);
    });
    if (Drops) kept.apply(p, first, sizes.kept_factor);
    Warp::add_rows(held.dk, ds, stage.queries, first);
    Warp::add_rows(held.dv, p, stage.gradients, first);
  }

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    // The first keys are seen by most queries, and so their blocks start first.
    const int key_head = block_index() % sizes.key_heads, sequence = block_index() / sizes.key_heads % sizes.sequences;
    const int block_key = block_index() / sizes.key_heads / sizes.sequences * kOwnedRows;
    const int key = block_key + warp_index() * Warp::kCount;
    const auto own = [&](const View& view) { return sizes.of_head(view, sizes.keys, sequence, key_head); };
    Held held;
    Warp::load(held.keys, own(k), key);
    Warp::load(held.values, own(v), key);
    LOCKSTEP_UNROLL
    for (int i = 0; i < kParked; ++i) shared.parked[i][thread_index()] = held.values[i / 4][i % 4];

    const int first_tile = max(0, block_key - sizes.first_position) / kStreamed;
    const int tiles = max(0, (sizes.queries + kStreamed - 1) / kStreamed - first_tile);
    // The chains run over query head, and then over query.
    for (int head = key_head * sizes.group; head < (key_head + 1) * sizes.group; ++head) {
      const auto fill = [&](Stage& stage, int n) {
        const View queries = sizes.of_head(q, sizes.queries, sequence, head);
        const View gradients = sizes.of_head(gradient, sizes.queries, sequence, head);
        const QueryStatistics* known = sizes.statistics_of(statistics, sequence, head);
        stage.queries.template start_filling<kThreads>(queries, (first_tile + n) * kStreamed, 0);
        stage.gradients.template start_filling<kThreads>(gradients, (first_tile + n) * kStreamed, 0);
        if (const int offset = 16 * thread_index(); offset < sizeof(QueryStatistics))
          start_copy(shared_address(&stage.statistics) + offset,
                     reinterpret_cast<uintptr_t>(known + first_tile + n) + offset, 16);
      };
      stream(shared.stages, tiles, fill, [&](const Stage& stage, int n) {
        const int query = (first_tile + n) * kStreamed, ahead = sizes.first_position + query - key;
        if (key >= sizes.keys || ahead + kStreamed <= 0) return;
        Kept<Warp::kDown> kept{};
        LOCKSTEP_UNROLL
        for (int m = 0; Drops && m < Warp::kDown; ++m) {
          kept.bits[m] = kept_by_key(mask_of(sizes.dropout, scalars),
                                     sizes.head_number(sequence, head) * sizes.queries + query, key + m * kFragment);
        }
        LOCKSTEP_UNROLL_BY(1)
        for (int first = max(0, -ahead) / kStep * kStep; first < kStreamed; first += kStep) {
          LOCKSTEP_UNROLL
          for (int i = 0; i < kParked; ++i) held.values[i / 4][i % 4] = reread(shared.parked[i][thread_index()]);
          add_queries(held, stage, first, ahead + first, kept);
        }
      });
    }
    Warp::store(held.dk, own(dk), key);
    Warp::store(held.dv, own(dv), key);
  }
};

/// Calls `use<T, D, Drops>()` and returns true, if the kernels serve this shape and these operands.
template <class Use>
bool with_kernels_for(const AttentionShape& shape, std::initializer_list<View> operands, const Use& use) {
  const std::optional<Type> type = vector_type(operands, {}, shape.head_size);
  if (!is_block_math(shape.math) || shape.key_block != kStreamed || shape.head_size > 128 || !type) return false;
  const auto with_size = [&]<Type T, bool Drops>() {
    shape.head_size <= 64 ? use.template operator()<T, 64, Drops>() : use.template operator()<T, 128, Drops>();
  };
  with_type(*type, [&]<Type T>() {
    if constexpr (T != Type::fp32)
      shape.dropout.rate > 0 ? with_size.template operator()<T, true>() : with_size.template operator()<T, false>();
  });
  return *type != Type::fp32;
}

}  // namespace

bool attend_fused(const Attention& op, Queue& queue) {
  const View out = view_of(op.out), q = view_of(op.q), k = view_of(op.k), v = view_of(op.v);
  const Sizes sizes(op.shape, op.q, op.k);
  return with_kernels_for(op.shape, {out, q, k, v}, [&]<Type T, int D, bool Drops>() {
    launch(Forward<T, D, Drops>{sizes, out, view_of(op.saved), q, k, v, view_of(op.scalars)},
           op.shape.sequences * sizes.heads * sizes.query_blocks, queue);
  });
}

bool attend_fused(const AttentionBackward& op, Queue& queue) {
  const View dq = view_of(op.dq), dk = view_of(op.dk), dv = view_of(op.dv), gradient = view_of(op.gradient),
             q = view_of(op.q), k = view_of(op.k), v = view_of(op.v), attended = view_of(op.attended),
             scalars = view_of(op.scalars);
  const Sizes sizes(op.shape, op.q, op.k);
  return with_kernels_for(op.shape, {dq, dk, dv, gradient, q, k, v, attended}, [&]<Type T, int D, bool Drops>() {
    const int64_t query_blocks = op.shape.sequences * sizes.heads * sizes.query_blocks;
    const View statistics = queue.take_array<QueryStatistics>(query_blocks * (kOwnedRows / kStreamed));
    launch(QueryGradient<T, D, Drops>{sizes, dq, gradient, q, k, v, attended, view_of(op.saved), scalars, statistics},
           query_blocks, queue);
    launch(KeyGradients<T, D, Drops>{sizes, dk, dv, gradient, q, k, v, scalars, statistics},
           op.shape.sequences * sizes.key_heads * divide_up(sizes.keys, kOwnedRows), queue);
  });
}

}  // namespace lockstep::gpu
