#include "tests/kernels/op_cases.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <random>

#include "kernels/reference/reference.h"

namespace lockstep {
namespace {

class Maker {
 public:
  Maker(uint64_t seed, int64_t largest, const std::function<void(Case&)>& visit)
      : random_(seed), largest_(largest), visit_(visit) {}

  void round(int number) {
    type_ = static_cast<Type>(number % 3);
    aligned_ = number / 3 % 2 == 1;
    // Some rounds are so small that their products are denormal or vanish.
    scale_ = number % 4 == 3 ? (type_ == Type::fp16 ? 1e-4F : 1e-21F) : 1;
    for (const auto make :
         {&Maker::embed, &Maker::products, &Maker::norms, &Maker::maps, &Maker::attention, &Maker::cross_entropy,
          &Maker::accumulate, &Maker::update, &Maker::decoding, &Maker::thin_product}) {
      (this->*make)();
      buffers_.clear();
    }
  }

  void block_round(Math math, int number) {
    math_ = math;
    type_ = number % 2 == 0 ? Type::bf16 : Type::fp16;
    aligned_ = number / 2 % 2 == 0;
    scale_ = number % 5 == 4 ? (type_ == Type::fp16 ? 1e-4F : 1e-17F) : 1;
    for (const auto make : {&Maker::products, &Maker::extreme_products, &Maker::attention, &Maker::decoding}) {
      (this->*make)();
      buffers_.clear();
    }
  }

 private:
  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(random_() % (most - least + 1)); }
  bool coin() { return between(0, 1) == 1; }
  /// Often a multiple of 16, or next to one.
  int64_t size(int64_t most) {
    if (aligned_) return round_up(between(1, most), 8);
    return coin() ? between(1, most) : std::clamp<int64_t>(between(0, most) / 16 * 16 + between(-1, 1), 1, most);
  }

  float value() {
    const int64_t kind = between(0, 31);
    if (kind < 2) return kind == 0 ? 0.F : -0.F;
    return static_cast<float>(between(-(1 << 23), 1 << 23)) * 0x1p-22F * (kind == 2 ? 1e-40F : scale_);
  }

  Tensor blank(Type type, int64_t rows, int64_t columns) {
    const Tensor tensor = buffers_.emplace_back().add(type, rows, columns);
    buffers_.back().allocate(reference_);
    return tensor;
  }

  Tensor dense(Type type, int64_t rows, int64_t columns, float factor = 1) {
    const Tensor tensor = blank(type, rows, columns);
    for (int64_t i = 0; i < tensor.size(); ++i) store_value(type, tensor.at(0, i), factor * value());
    return tensor;
  }

  /// Half of them are narrow views of a wider tensor.
  Tensor matrix(int64_t rows, int64_t columns, float factor = 1) {
    const int64_t margin = coin() ? (aligned_ ? 16 : between(1, 9)) : 0;
    return dense(type_, rows, columns + margin, factor).column_range(margin / 2, columns);
  }
  Tensor maybe(const Tensor& tensor) { return coin() ? tensor : Tensor(); }
  Tensor either_way(int64_t rows, int64_t columns) {
    return coin() ? matrix(rows, columns) : matrix(columns, rows).transposed();
  }

  Tensor tokens(int64_t count, int64_t least, int64_t vocab) {
    const Tensor tensor = blank(Type::int32, count, 1);
    for (int64_t i = 0; i < count; ++i) *tensor.at<int32_t>(i) = static_cast<int32_t>(between(least, vocab - 1));
    return tensor;
  }

  Tensor longs(int64_t count, int bits) {
    const Tensor tensor = blank(Type::int64, 1, count);
    for (int64_t i = 0; i < count; ++i) *tensor.at<int64_t>(0, i) = static_cast<int64_t>(random_()) >> (64 - bits);
    return tensor;
  }

  template <class T>
  Tensor holding(const T& value) {
    const Tensor tensor = blank(Type::int64, 1, kWordsIn<T>);
    put_struct(tensor, value);
    return tensor;
  }
  Tensor scalars() {
    return holding(MicrobatchScalars{random_(), 0.37F, 0.25F, static_cast<Contribution>(between(0, 2))});
  }

  void pose(const std::string& name, const Op::Kind& kind) {
    const Op op{name, kind};
    const Tensor out = op.outputs().front();
    Case posed(reference_, {fmt::format("{} in {}, {} x {}", name, name_of(type_), out.rows, out.columns), kind});
    visit_(posed);
  }

  void embed() {
    const int64_t length = size(20);
    const int64_t rows = length * between(1, 3);
    const int64_t vocab = size(40);
    const int64_t width = size(largest_);
    const Tensor ids = tokens(rows, 0, vocab);
    pose("embed", Embed{matrix(rows, width), ids, matrix(vocab, width), maybe(matrix(length, width))});
    const Tensor start = maybe(dense(Type::fp32, vocab, width));
    pose("embed backward",
         EmbedBackward{start && coin() ? start : matrix(vocab, width), ids, matrix(rows, width), start});
  }

  void product(int64_t rows, int64_t columns, int64_t depth) {
    const Tensor start = between(0, 2) == 0 ? dense(Type::fp32, rows, columns) : Tensor();
    const Tensor out = start && coin() ? start : coin() ? matrix(rows, columns) : dense(Type::fp32, rows, columns);
    pose(fmt::format("product over {}", depth),
         Product{out, either_way(rows, depth), either_way(depth, columns), start, maybe(matrix(1, columns)),
                 maybe(matrix(rows, columns)), math_, is_block_math(math_) && coin() ? 64 * between(1, 3) : 0});
  }

  /// Sums that need the 33rd bit, and operands of any bits at all or with a few that are not finite.
  void extreme_products() {
    for (const uint16_t varied : {0x0003, 0xffff, 0x87ff}) {
      const Tensor a = either_way(size(20), size(70)), b = either_way(a.columns, size(40));
      for (const Tensor& operand : {a, b}) {
        for (int64_t i = 0; i < operand.size(); ++i)
          *operand.at<uint16_t>(i / operand.columns, i % operand.columns) = 0x3fff ^ (random_() & varied);
        if (varied == 0x87ff) store_value(type_, operand.at(0, 0), coin() ? INFINITY : NAN);
      }
      pose("extreme product", Product{.out = blank(Type::fp32, a.rows, b.columns), .a = a, .b = b, .math = math_});
    }
  }

  void products() {
    product(size(largest_), size(largest_), size(largest_));
    product(size(largest_ / 2), size(largest_ / 2), size(8 * largest_));
    product(size(12), size(8 * largest_), size(40));
    product(size(16 * largest_), size(20), size(20));
    if (is_block_math(math_)) return;
    const Tensor b = either_way(size(8 * largest_), size(largest_));
    const Tensor of_b = blank(Type::fp64, b.rows, 2);
    pose("moments", RowMoments{of_b, b});
    const Tensor a = either_way(size(largest_), b.rows);
    pose("weighted moments", RowMoments{blank(Type::fp64, a.rows, 2), a, of_b.column_range(0, 1)});
  }

  void norms() {
    const bool is_long = between(0, 7) == 0;
    const int64_t width = is_long ? 4089 + size(4200) - (aligned_ ? 1 : 0) : size(largest_);
    const int64_t rows = is_long ? 2 : size(largest_);
    const int64_t columns = width * between(1, 3);
    const Tensor x = matrix(rows, columns);
    const Tensor gain = matrix(1, width);
    const Tensor statistics = blank(Type::fp32, rows * columns / width, 2);
    const bool centered = coin();
    pose("norm", Norm{matrix(rows, columns), statistics, x, gain, maybe(matrix(1, width)), centered, 1e-5F});
    pose("norm backward", NormBackward{matrix(rows, columns), matrix(rows, columns), x, statistics, gain,
                                       maybe(matrix(rows, columns)), centered});
    pose("gain gradient", ColumnSum{matrix(1, width), matrix(rows, columns), x, statistics});
    pose("column sum", ColumnSum{matrix(1, width), x});
    // More blocks of rows than one of a GPU's blocks takes, or more strips of columns than one launch does.
    const Tensor tall = is_long ? matrix(2, 32'800) : matrix(512 + size(200), size(16));
    pose("long column sum", ColumnSum{matrix(1, tall.columns), tall});
    pose("long gain gradient", ColumnSum{matrix(1, tall.columns), tall, tall, dense(Type::fp32, tall.rows, 2)});
  }

  void maps() {
    const int64_t rows = size(12);
    const int64_t columns = between(0, 7) == 0 ? 4088 + size(112) : size(largest_);
    for (const Function function : {Function::copy, Function::gelu, Function::gelu_backward, Function::swiglu,
                                    Function::swiglu_backward, Function::add}) {
      const Tensor a = function == Function::copy ? dense(Type::fp32, rows, columns, 4e4F)
                                                  : matrix(rows, columns, coin() ? 1.F : 40.F);
      for (const float odd : {INFINITY, -INFINITY, NAN})
        store_value(a.type, a.at(between(0, rows - 1), between(0, columns - 1)), odd);
      pose("map", Map{matrix(rows, columns), a, matrix(rows, columns), matrix(rows, columns), function});
    }
    pose("dropout", Dropout{matrix(rows, columns),
                            matrix(rows, columns),
                            maybe(matrix(rows, columns)),
                            scalars(),
                            {0.3F, between(0, 9)}});
    const int64_t head = 2 * size(40);
    const int64_t heads = between(1, 3);
    pose("rope",
         Rope{matrix(2 * rows, heads * head), matrix(2 * rows, heads * head), dense(Type::fp32, rows, head), coin()});
  }

  void attention() {
    AttentionShape shape{between(1, 2),         0, between(1, 2), size(largest_ / 2), coin() ? 0 : between(1, 20), 0.3F,
                         {coin() ? 0.2F : 0, 5}};
    shape.heads = shape.key_heads * between(1, 3);
    if (is_block_math(math_)) {
      shape.math = math_;
      shape.key_block = between(0, 4) == 0 ? 16 * between(1, 6) : Arithmetic().key_block;
      if (coin()) shape.head_size = std::array{64, 128, 136}[between(0, 4) / 2];
    }
    const int64_t queries = size(largest_);
    const auto like_q = [&] { return matrix(shape.sequences * queries, shape.heads * shape.head_size); };
    const auto like_k = [&] {
      return matrix(shape.sequences * (shape.first_position + queries), shape.key_heads * shape.head_size);
    };
    const Attention forward{like_q(), blank(Type::fp32, shape.sequences * queries, 2 * shape.heads),
                            like_q(), like_k(),
                            like_k(), scalars(),
                            shape};
    pose("attention", forward);
    pose("attention backward", AttentionBackward{like_q(), like_k(), like_k(), like_q(), forward.q, forward.k,
                                                 forward.v, forward.out, forward.saved, forward.scalars, shape});
  }

  Tensor listing(const std::vector<int32_t>& values, int64_t columns = 1) {
    const Tensor tensor = blank(Type::int32, std::ssize(values) / columns, columns);
    reference_.write_values(tensor, values);
    return tensor;
  }

  void decoding() {
    AttentionShape shape{
        1, 0, between(1, 2), size(largest_ / 3), 0, 0.3F, {}, math_, is_block_math(math_) ? 16 * between(1, 4) : 0};
    shape.heads = shape.key_heads * between(1, 2);
    const int64_t count = between(1, 3), page_size = between(1, 20), pages_each = divide_up(size(largest_), page_size);
    std::vector<int32_t> pages(count * pages_each), positions, sequences, slots;
    std::iota(pages.begin(), pages.end(), 0);
    for (int64_t i = std::ssize(pages) - 1; i > 0; --i) std::swap(pages[i], pages[between(0, i)]);
    for (int32_t sequence = 0; sequence < count; ++sequence) {
      const auto end = static_cast<int32_t>(between(1, pages_each * page_size));
      for (auto position = static_cast<int32_t>(std::max<int64_t>(0, end - between(1, 8))); position < end;
           ++position) {
        positions.push_back(position);
        sequences.push_back(sequence);
        slots.push_back(static_cast<int32_t>(pages[sequence * pages_each + position / page_size] * page_size +
                                             position % page_size));
      }
    }
    const int64_t rows = std::ssize(positions), width = shape.key_heads * shape.head_size;
    const auto cache = [&] { return matrix(std::ssize(pages) * page_size, width); };
    const auto like_q = [&] { return matrix(rows, shape.heads * shape.head_size); };
    pose("paged attention", PagedAttention{like_q(), like_q(), cache(), cache(), listing(positions), listing(sequences),
                                           listing(pages, pages_each), shape, page_size});
    pose("scatter", Scatter{cache(), listing(slots), matrix(rows, width)});
    pose("row digests", RowDigests{blank(Type::int64, rows, 1), matrix(rows, size(300)), listing(positions)});
  }

  void thin_product() {
    const int64_t rows = between(1, 9), columns = size(largest_), depth = 4 * size(40);
    pose("thin product", Product{matrix(rows, columns),
                                 matrix(rows, depth),
                                 matrix(columns, depth).transposed(),
                                 {},
                                 maybe(matrix(1, columns)),
                                 maybe(matrix(rows, columns))});
  }

  void cross_entropy() {
    const int64_t rows = size(9);
    const int64_t vocab = between(0, 3) == 0 ? 4000 + size(9000) : size(300);
    const Tensor logits = matrix(rows, vocab, coin() ? 1.F : 30.F);
    const Tensor targets = tokens(rows, -1, std::min<int64_t>(vocab, coin() ? 2 : vocab));
    pose("loss", CrossEntropy{{}, blank(Type::fp32, rows, 1), logits, targets});
    pose("loss and gradient",
         CrossEntropy{coin() ? logits : matrix(rows, vocab), blank(Type::fp32, rows, 1), logits, targets, scalars()});
  }

  void accumulate() {
    const Tensor gradient =
        dense(type_, size(100) + (aligned_ ? 64 : 0), size(200) + (aligned_ ? 64 : 0), coin() ? 1e-9F : 900.F);
    if (coin()) {
      for (const float odd : {4096.F, -5000.F, coin() ? NAN : INFINITY})
        store_value(type_, gradient.at(0, between(0, gradient.size() - 1)), odd);
    }
    const int64_t first_index = between(0, int64_t{1} << 36);
    pose("accumulate",
         Accumulate{holding(Tally()), longs(gradient.size(), 64), gradient, scalars(), first_index, coin() ? 40 : 35});
    pose("digest", TakeDigest{blank(Type::int64, 1, 1), gradient, first_index});
    pose("digest of a view",
         TakeDigest{blank(Type::int64, 1, 1), matrix(size(20), aligned_ || coin() ? 4100 : size(90)), first_index});
    pose("clear", Clear{gradient});
  }

  void update() {
    const int64_t count = size(20000);
    const Tensor squares = blank(Type::fp64, 1, block_count(count));
    pose("checksum", CheckSum{holding(Tally()), {}, longs(count, 64), between(0, 1 << 30)});
    pose("checksum and norm", CheckSum{holding(Tally()), squares, longs(count, coin() ? 64 : 40), between(0, 1 << 30)});
    const Tensor terms = blank(Type::fp64, 1, size(9000));
    for (int64_t i = 0; i < terms.size(); ++i) *terms.at<double>(0, i) = static_cast<double>(random_()) / 3;
    pose("total", Total{blank(Type::fp64, 1, 1), terms});
    const Tensor v = dense(Type::fp32, 1, count);
    for (int64_t i = 0; i < count; ++i) *v.at<float>(0, i) = std::abs(*v.at<float>(0, i));
    const AdamScalars adam{0x1p-40 / 3 * scale_, 0.9F, 0.1F, 0.95F, 0.05F, 1e-3F, 1.7F, 1e-8F, 0.999F};
    pose("adamw", AdamW{dense(Type::fp32, 1, count), dense(Type::fp32, 1, count), v, longs(count, coin() ? 60 : 38),
                        holding(adam), between(0, count)});
  }

  ReferenceBackend reference_;
  std::mt19937_64 random_;
  int64_t largest_;
  const std::function<void(Case&)>& visit_;
  std::deque<Buffers> buffers_;
  Type type_ = Type::fp32;
  Math math_ = Math::portable;
  float scale_ = 1;
  /// Sizes and margins are multiples of 8, as the kernels that read whole vectors need.
  bool aligned_ = false;
};

}  // namespace

void for_each_op_case(uint64_t seed, int rounds, int64_t largest, const std::function<void(Case&)>& visit) {
  Maker maker(seed, largest, visit);
  for (int round = 0; round < rounds; ++round) maker.round(round);
}

void for_each_block_case(Math math, uint64_t seed, int rounds, int64_t largest,
                         const std::function<void(Case&)>& visit) {
  Maker maker(seed, largest, visit);
  for (int round = 0; round < rounds; ++round) maker.block_round(math, round);
}

}  // namespace lockstep
