// Everything that touches a tensor is one of these ops. Inside an op values are FP32, and each is rounded once, on
// store. The reference back end is the exact definition of each; docs/numerics.md gives the rules behind it.
//
// Rows are contiguous (column stride 1) in every operand but a product's `a` and `b`, and the `x` of RowMoments.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "kernels/ops/address.h"
#include "kernels/ops/tensor.h"
#include "kernels/support/bytes.h"

namespace lockstep {

/// Changes whenever any op's bits do. Stored with each run.
constexpr int kNumericsVersion = 1;

/// A sum along a row keeps this many partial sums, in blocks of kBlock elements.
constexpr int64_t kPartials = 32;
constexpr int64_t kBlock = 4096;
/// A sum down rows adds blocks of this many.
constexpr int64_t kRowBlock = 64;

/// In hopper and ampere math, a softmax's sum over keys keeps this many partial sums.
constexpr int64_t kKeyPartials = 8;
/// The longest tensor-core block of any kind of math, and a multiple of the others.
constexpr int64_t kLongestBlock = 16;

constexpr int64_t block_count(int64_t elements) { return divide_up(elements, kBlock); }

/// How products and attention are computed.
enum class Math : uint8_t {
  /// FMA chains, which any device computes alike.
  portable,
  /// In an order of cuBLASLt's own. The bits hold only within a replay class.
  tensor_core,
  /// Chains of that hardware's tensor-core blocks (math/tensor_core.h), which any CPU computes too.
  hopper,
  ampere,
};

std::string_view name_of(Math math);
constexpr bool is_block_math(Math math) { return math == Math::hopper || math == Math::ampere; }

/// A kind of math, with the sizes that reach its bits. Only hopper and ampere math have any.
struct Arithmetic {
  Math math = Math::portable;
  /// A weight's gradient is made of chains of this many tokens.
  int64_t chain_tokens = 4096;
  /// Attention rescales its sums after each block of this many keys.
  int64_t key_block = 64;
};

// Small structs that live in tensors of 64-bit words, because they change from step to step or come back to the host.

/// What one pass learns about a gradient, or about a range of the sum.
struct Tally {
  uint64_t digest = 0;
  uint64_t checksum_low = 0;
  int64_t checksum_high = 0;
  double squares = 0;
  int64_t out_of_range = 0;

  Int128 checksum() const { return Int128{checksum_high} << 64 | checksum_low; }
  constexpr void set_checksum(Int128 checksum) {
    checksum_low = static_cast<uint64_t>(checksum);
    checksum_high = static_cast<int64_t>(checksum >> 64);
  }
  auto fields() { return std::tie(digest, checksum_low, checksum_high, squares, out_of_range); }
};

/// What a microbatch does to the accumulator. One that is only being checked leaves it alone.
enum class Contribution : int64_t { none, first, further };

struct MicrobatchScalars {
  uint64_t dropout_key = 0;
  /// The loss scale over the token count.
  float loss_gradient = 1;
  /// One over the loss scale.
  float unscale = 1;
  Contribution contribution = Contribution::none;
};

struct AdamScalars {
  /// Turns the fixed-point sum into the clipped mean gradient.
  double gradient_factor = 0;
  float beta1 = 0, rest1 = 0;
  float beta2 = 0, rest2 = 0;
  /// The learning rate over the first bias correction.
  float step_size = 0;
  /// One over the root of the second bias correction.
  float root_correction = 0;
  float epsilon = 0;
  /// What is left of a decayed weight.
  float decay = 1;
};

template <class T>
constexpr int64_t kWordsIn = sizeof(T) / sizeof(int64_t);  // NOLINT(bugprone-sizeof-expression): T may be one word.

/// out[r] = table[tokens[r]], plus positions[r mod positions.rows] if given.
struct Embed {
  Tensor out{}, tokens{}, table{}, positions{};
  static constexpr std::array outputs{&Embed::out};
  static constexpr std::array inputs{&Embed::tokens, &Embed::table, &Embed::positions};
};

/// Each row of `out` begins at that of `start` (FP32; may be `out` itself) or +0, and adds the rows of `gradient`
/// whose token it is, in ascending position.
struct EmbedBackward {
  Tensor out{}, tokens{}, gradient{}, start{};
  static constexpr std::array outputs{&EmbedBackward::out};
  static constexpr std::array inputs{&EmbedBackward::tokens, &EmbedBackward::gradient, &EmbedBackward::start};
};

/// out = a b + bias + residual. Each element is one FMA chain in ascending k, from `start` (FP32; may be `out` itself)
/// or +0. `a` and `b` may be transposed views.
///
/// In hopper and ampere math each chain is of blocks, and begins at +0. The chains are added to `start` in order, then
/// the bias; and the residual is added to that sum once it has been rounded to the type of `out`.
struct Product {
  Tensor out{}, a{}, b{}, start{}, bias{}, residual{};
  Math math = Math::portable;
  /// In hopper and ampere math: k is cut into chains of this length, a multiple of a block's. 0 makes one chain.
  int64_t chain = 0;

  int64_t chain_length() const { return chain > 0 && chain < a.columns ? chain : a.columns; }
  static constexpr std::array outputs{&Product::out};
  static constexpr std::array inputs{&Product::a, &Product::b, &Product::start, &Product::bias, &Product::residual};
};

/// LayerNorm if `centered`, else RMSNorm, of each segment: a part of a row as wide as `gain`. `statistics` gets a row
/// for each segment, with its mean (0 unless centered) and inverse deviation.
struct Norm {
  Tensor out{}, statistics{}, x{}, gain{}, bias{};
  bool centered = true;
  float epsilon = 0;
  static constexpr std::array outputs{&Norm::out, &Norm::statistics};
  static constexpr std::array inputs{&Norm::x, &Norm::gain, &Norm::bias};
};

/// The gradient of a norm's input, plus `residual`.
struct NormBackward {
  Tensor out{}, gradient{}, x{}, statistics{}, gain{}, residual{};
  bool centered = true;
  static constexpr std::array outputs{&NormBackward::out};
  static constexpr std::array inputs{&NormBackward::gradient, &NormBackward::x, &NormBackward::statistics,
                                     &NormBackward::gain, &NormBackward::residual};
};

/// The sum of the segments of `terms`, each as wide as `out`. With `x` and `statistics`, each is first multiplied by
/// the normalized x, which gives the gradient of a norm's gain.
struct ColumnSum {
  Tensor out{}, terms{}, x{}, statistics{};
  static constexpr std::array outputs{&ColumnSum::out};
  static constexpr std::array inputs{&ColumnSum::terms, &ColumnSum::x, &ColumnSum::statistics};
};

/// Each names a functor of math/lanewise-inl.h.
enum class Function : uint8_t { copy, gelu, gelu_backward, swiglu, swiglu_backward, add };

/// out = function(a, b, c), element by element.
struct Map {
  Tensor out{}, a{}, b{}, c{};
  Function function = Function::copy;
  static constexpr std::array outputs{&Map::out};
  static constexpr std::array inputs{&Map::a, &Map::b, &Map::c};
};

/// `site` tells a model's dropouts apart. Forward and backward use the same one.
struct DropoutSite {
  float rate = 0;
  int64_t site = 0;
};

/// out = x times its mask, plus `residual`.
struct Dropout {
  Tensor out{}, x{}, residual{}, scalars{};
  DropoutSite dropout{};
  static constexpr std::array outputs{&Dropout::out};
  static constexpr std::array inputs{&Dropout::x, &Dropout::residual, &Dropout::scalars};
};

/// Turns the pairs (i, i + half) of each head. Row r uses row r mod angles.rows of `angles`: cosines, then sines.
struct Rope {
  Tensor out{}, x{}, angles{};
  bool inverse = false;
  static constexpr std::array outputs{&Rope::out};
  static constexpr std::array inputs{&Rope::x, &Rope::angles};
};

/// Rows are (sequence, position) and columns (head, feature). Query i sees keys 0 to first_position + i.
struct AttentionShape {
  int64_t sequences = 1;
  int64_t heads = 1;
  int64_t key_heads = 1;
  int64_t head_size = 1;
  int64_t first_position = 0;
  float scale = 1;
  DropoutSite dropout{};
  Math math = Math::portable;
  /// In hopper and ampere math, as in Arithmetic.
  int64_t key_block = 0;
};

/// Causal attention. `saved` gets two columns a head: the row's maximum score, and one over its sum of exponentials.
/// In hopper and ampere math the maximum is taken before the scores are scaled.
struct Attention {
  Tensor out{}, saved{}, q{}, k{}, v{}, scalars{};
  AttentionShape shape{};
  static constexpr std::array outputs{&Attention::out, &Attention::saved};
  static constexpr std::array inputs{&Attention::q, &Attention::k, &Attention::v, &Attention::scalars};
};

struct AttentionBackward {
  Tensor dq{}, dk{}, dv{}, gradient{}, q{}, k{}, v{}, attended{}, saved{}, scalars{};
  AttentionShape shape{};
  using Self = AttentionBackward;
  static constexpr std::array outputs{&Self::dq, &Self::dk, &Self::dv};
  static constexpr std::array inputs{&Self::gradient, &Self::q,     &Self::k,      &Self::v,
                                     &Self::attended, &Self::saved, &Self::scalars};
};

/// Attention over a paged cache, in which each row has the bits that Attention gives it. Row r of `q` is position
/// `positions[r]` of sequence `sequences[r]`. That row of `pages` lists the sequence's pages, and page n is `page_size`
/// rows of `k` and `v`, from row n * page_size. Of `shape`, the sequences, first position and dropout are not used.
struct PagedAttention {
  Tensor out{}, q{}, k{}, v{}, positions{}, sequences{}, pages{};
  AttentionShape shape{};
  int64_t page_size = 1;
  using Self = PagedAttention;
  static constexpr std::array outputs{&Self::out};
  static constexpr std::array inputs{&Self::q, &Self::k, &Self::v, &Self::positions, &Self::sequences, &Self::pages};
};

/// out[rows[r]] = values[r], in one type. No two of `rows` are equal.
struct Scatter {
  Tensor out{}, rows{}, values{};
  static constexpr std::array outputs{&Scatter::out};
  static constexpr std::array inputs{&Scatter::out, &Scatter::rows, &Scatter::values};
};

/// Each row's loss and, if asked for, the gradient of its logits. A row whose target is negative gets zeros.
struct CrossEntropy {
  Tensor gradient{}, losses{}, logits{}, targets{}, scalars{};
  static constexpr std::array outputs{&CrossEntropy::gradient, &CrossEntropy::losses};
  static constexpr std::array inputs{&CrossEntropy::logits, &CrossEntropy::targets, &CrossEntropy::scalars};
};

/// Unscales a finished gradient, tallies it, rounds it to fixed point and contributes it to the accumulator, which a
/// microbatch that makes no contribution may leave out.
struct Accumulate {
  Tensor tally{}, accumulator{}, gradient{}, scalars{};
  int64_t first_index = 0;
  int fraction_bits = 0;
  static constexpr std::array outputs{&Accumulate::tally, &Accumulate::accumulator};
  static constexpr std::array inputs{&Accumulate::gradient, &Accumulate::scalars, &Accumulate::accumulator};
};

/// The checksum of a range of fixed-point values. With `squares`, also their digest and each block's sum of squares.
struct CheckSum {
  Tensor tally{}, squares{}, values{};
  int64_t first_index = 0;
  static constexpr std::array outputs{&CheckSum::tally, &CheckSum::squares};
  static constexpr std::array inputs{&CheckSum::values};
};

/// The sum along a row of FP64 values.
struct Total {
  Tensor out{}, terms{};
  static constexpr std::array outputs{&Total::out};
  static constexpr std::array inputs{&Total::terms};
};

/// For each row of `x`, two FP64 sums: of its elements, each times its entry of the FP64 column `weights` if given, and
/// of their squares. A contiguous row is summed as one block; that of a transposed view, in ascending order.
struct RowMoments {
  Tensor out{}, x{}, weights{};
  static constexpr std::array outputs{&RowMoments::out};
  static constexpr std::array inputs{&RowMoments::x, &RowMoments::weights};
};

/// Updates a range of the state in place. Its first `decayed` weights decay.
struct AdamW {
  Tensor weights{}, m{}, v{}, sum{}, scalars{};
  int64_t decayed = 0;
  static constexpr std::array outputs{&AdamW::weights, &AdamW::m, &AdamW::v};
  static constexpr std::array inputs{&AdamW::weights, &AdamW::m, &AdamW::v, &AdamW::sum, &AdamW::scalars};
};

/// The digest of a tensor's values, widened to FP32 and numbered row by row.
struct TakeDigest {
  Tensor out{}, values{};
  int64_t first_index = 0;
  static constexpr std::array outputs{&TakeDigest::out};
  static constexpr std::array inputs{&TakeDigest::values};
};

/// The digest of each row, as if it were row `positions[r]` of a tensor.
struct RowDigests {
  Tensor out{}, values{}, positions{};
  static constexpr std::array outputs{&RowDigests::out};
  static constexpr std::array inputs{&RowDigests::values, &RowDigests::positions};
};

/// Zeroes a dense tensor.
struct Clear {
  Tensor out{};
  static constexpr std::array outputs{&Clear::out};
  static constexpr std::array<Tensor Clear::*, 0> inputs{};
};

/// Computes nothing. It gives an address to the time that a tensor spends in memory or on a wire.
struct Hold {
  Tensor held{};
  static constexpr std::array outputs{&Hold::held};
  static constexpr std::array inputs{&Hold::held};
};

/// Where an op's first output lies in the logical tensor, when several ops of one address make that in pieces.
struct Piece {
  int64_t first = 0;
  /// 0 if the output is the whole tensor.
  int64_t total = 0;
  /// Other devices make the rest.
  bool is_shard = false;
};

struct Op {
  using Kind = std::variant<Embed, EmbedBackward, Product, Norm, NormBackward, ColumnSum, Map, Dropout, Rope, Attention,
                            AttentionBackward, CrossEntropy, Accumulate, CheckSum, Total, RowMoments, AdamW, TakeDigest,
                            Clear, Hold, PagedAttention, Scatter, RowDigests>;

  Address address;
  Kind kind;
  Piece piece{};

  /// The operands that are present, in the order of the kind's lists.
  std::vector<Tensor> inputs() const;
  std::vector<Tensor> outputs() const;
  /// Each operand once, for pointing the op at other buffers.
  std::vector<Tensor*> operands();
  /// Portable for all but products and attention.
  Math math() const;
  /// Does nothing to other kinds of op.
  void set_math(Math math);
};

/// The rows of one sequence and the columns of one head.
inline Tensor head_of(const Tensor& tensor, const AttentionShape& shape, int64_t sequence, int64_t head) {
  const int64_t length = tensor.rows / shape.sequences;
  return tensor.row_range(sequence * length, length).column_range(head * shape.head_size, shape.head_size);
}

/// In host memory: the row of the cache that holds position `key` of the sequence of `op`'s row `row`.
inline int64_t cache_row(const PagedAttention& op, int64_t row, int64_t key) {
  return *op.pages.at<int32_t>(*op.sequences.at<int32_t>(row), key / op.page_size) * op.page_size + key % op.page_size;
}

}  // namespace lockstep
