#include "trainer/schedule/instruments.h"

#include <algorithm>
#include <map>

#include "kernels/support/text.h"

namespace lockstep {
namespace {

bool is_protected(const Op& op, const std::vector<std::string>& globs) {
  return std::holds_alternative<Product>(op.kind) &&
         std::ranges::any_of(globs, [&](const std::string& glob) { return matches_glob(glob, op.address.text()); });
}

void check_globs(const Config& config, const std::vector<Op>& ops) {
  const std::string& place = config.place("guard.abft.ops");
  for (const std::string& glob : config.guard.abft_ops) {
    if (std::ranges::none_of(ops, [&](const Op& op) { return is_protected(op, {glob}); }))
      refuse("{}: guard.abft.ops: '{}' matches no matrix product; try forward/head/logits or */mlp.*", place, glob);
  }
  for (const Op& op : ops) {
    if (!is_protected(op, config.guard.abft_ops)) continue;
    const auto& product = std::get<Product>(op.kind);
    if (product.math == Math::tensor_core && product.out.type != Type::fp32) {
      refuse(
          "{}: guard.abft.ops: tensor cores round {} to {} inside cuBLASLt, which leaves no FP32 sums to check; use "
          "guard.shadow, or train.math portable",
          place, op.address.text(), name_of(product.out.type));
    }
  }
}

class Instrumenter {
 public:
  Instrumenter(const Config& config, OpList& list, Buffers& buffers)
      : config_(config), list_(list), buffers_(buffers) {}

  Instruments fit() {
    const Layout layout(config_.model);
    made_.samples =
        buffers_.add(Type::fp32, std::ssize(layout.parameters()), Instruments::kSampleRuns * Instruments::kRunLength);
    for (const Op& op : std::exchange(list_.ops, {})) {
      if (is_protected(op, config_.guard.abft_ops)) {
        add_checked(op);
      } else {
        add(op);
      }
      if (const auto* accumulate = std::get_if<Accumulate>(&op.kind)) add_sample(*accumulate);
    }
    add_digests();
    return std::move(made_);
  }

 private:
  std::vector<Instrument>& add(const Op& op) {
    list_.ops.push_back(op);
    return made_.by_op.emplace_back();
  }

  void add_sample(const Accumulate& op) {
    constexpr int64_t kLength = Instruments::kRunLength;
    Tensor runs = op.gradient.reshaped(1, op.gradient.size());
    const int64_t size = runs.size();
    if (size < kLength) return;
    runs.rows = std::min(Instruments::kSampleRuns, size / kLength);
    runs.columns = kLength;
    // An odd stride reaches every column and every lane.
    runs.row_stride = std::max(kLength, (size / runs.rows - 1) | 1);
    const Tensor out = made_.samples.row_range(op.tally.offset / kWordsIn<Tally>, 1)
                           .column_range(0, runs.size())
                           .reshaped(runs.rows, kLength);
    made_.by_op.back().push_back(
        {.kind = Instrument::Kind::sample, .after = {{"check/all/sample", Map{.out = out, .a = runs}}}});
  }

  Tensor moments(std::vector<Op>& ops, const Tensor& x, const Tensor& weights = {}) {
    const Tensor out = buffers_.add(Type::fp64, x.rows, 2);
    ops.push_back({"check/all/product", RowMoments{out, x, weights}});
    return out;
  }

  void add_checked(const Op& op) {
    Product product = std::get<Product>(op.kind);
    const Tensor stored = product.out;
    const bool rounds = stored.type != Type::fp32;
    if (rounds) product.out = list_.temporaries.add(Type::fp32, stored.rows, stored.columns);
    // Hopper and ampere math add a residual after the rounding.
    const Tensor late = rounds && is_block_math(product.math) ? std::exchange(product.residual, {}) : Tensor();

    // The inputs are summed first, since the output may overwrite `start`.
    Instrument instrument{Instrument::Kind::product_check, made_.product_checks.size()};
    ProductCheck check{op.address.text(), product.math, product.a.columns, product.b.columns};
    check.b = moments(instrument.before, product.b);
    check.a = moments(instrument.before, product.a, check.b.column_range(0, 1));
    for (const Tensor& addend : {product.start, product.bias, product.residual}) {
      if (addend) check.addends.push_back(moments(instrument.before, addend));
    }
    check.sums = moments(instrument.after, product.out);
    add({rounds ? op.address.sums() : op.address, product, op.piece}).push_back(instrument);
    if (rounds) add_rounding(op, product.out, late, check);
    made_.product_checks.push_back(check);
  }

  /// Makes `op`'s output from its FP32 `sums`, and has an instrument do that a second time.
  void add_rounding(const Op& op, const Tensor& sums, const Tensor& residual, ProductCheck& check) {
    const Tensor stored = op.outputs().front();
    check.digests = buffers_.add(Type::int64, 2, 1);
    const auto digest = [&](int64_t row) {
      return Op{"check/all/rounding", TakeDigest{check.digests.row_range(row, 1), stored}};
    };
    Map last{.out = stored, .a = sums};
    Instrument instrument{
        Instrument::Kind::product_check, made_.product_checks.size(), {{"check/all/rounding", last}}, {digest(1)}};
    if (residual) {
      const Tensor rounded = list_.temporaries.add(stored.type, stored.rows, stored.columns);
      add({op.address.sums(), Map{.out = rounded, .a = sums}, op.piece});
      instrument.before.push_back({"check/all/rounding", Map{stored, stored, residual, {}, Function::add}});
      // The addition ignores its third operand, which keeps the sums alive for the instrument.
      last = {stored, rounded, residual, sums, Function::add};
    }
    instrument.before.push_back(digest(0));
    add({op.address, last, op.piece}).push_back(instrument);
  }

  /// Elements are numbered in their logical tensor, so that an address has one digest however the head is chunked.
  void add_digests() {
    std::map<std::string, size_t> last_at;
    int64_t words = 0;
    for (size_t i = 0; i < list_.ops.size(); ++i) {
      last_at[list_.ops[i].address.text()] = i;
      words += std::ssize(list_.ops[i].outputs());
    }
    made_.op_digests = buffers_.add(Type::int64, words, 1);
    std::map<std::string, size_t> numbers;
    for (size_t i = 0; i < list_.ops.size(); ++i) {
      const Op& op = list_.ops[i];
      const std::vector<Tensor> outputs = op.outputs();
      // An op that runs again with no piece of its own carries a sum on, and only its last result counts.
      const bool is_partial = op.piece.total == 0 && last_at[op.address.text()] != i;
      if (!is_storage_type(outputs[0].type) || op.address.is_sums() || is_partial) continue;
      if (numbers.try_emplace(op.address.text(), numbers.size()).second) made_.addresses.push_back(op.address.text());
      Instrument instrument{Instrument::Kind::op_digest};
      for (int64_t k = 0; k < std::ssize(outputs); ++k) {
        const int64_t first = k == 0 ? op.piece.first : (k << 40) + (op.piece.total > 0 ? outputs[k].offset : 0);
        const Tensor word = made_.op_digests.row_range(std::ssize(made_.digest_owners), 1);
        instrument.after.push_back({"check/all/trace", TakeDigest{word, outputs[k], first}});
        made_.digest_owners.push_back(numbers[op.address.text()]);
      }
      made_.by_op[i].push_back(instrument);
    }
  }

  const Config& config_;
  OpList& list_;
  Buffers& buffers_;
  Instruments made_;
};

}  // namespace

Instruments instrument(const Config& config, OpList& microbatch, Buffers& buffers) {
  check_globs(config, microbatch.ops);
  return Instrumenter(config, microbatch, buffers).fit();
}

}  // namespace lockstep
