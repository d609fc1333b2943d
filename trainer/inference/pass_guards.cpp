#include "trainer/inference/pass_guards.h"

#include <algorithm>

#include "kernels/support/text.h"

namespace lockstep {
namespace {

bool lies_in(const Tensor& part, const Tensor& whole) {
  return part.buffer == whole.buffer && part.offset >= whole.offset && part.offset < whole.offset + whole.size();
}

Tensor output_of(const Op& op) {
  return std::visit([](const auto& kind) { return kind.*kind.outputs.front(); }, op.kind);
}

}  // namespace

double work_of(const Op& op) {
  // An element of another op takes about as long as this many, and a query is taken to see this many keys.
  constexpr int64_t kElementWork = 32, kKeys = 128;
  const auto* product = std::get_if<Product>(&op.kind);
  const bool attends = std::holds_alternative<Attention>(op.kind) || std::holds_alternative<PagedAttention>(op.kind);
  return static_cast<double>(output_of(op).size() * (product != nullptr ? product->a.columns
                                                     : attends          ? 4 * kKeys
                                                                        : kElementWork));
}

bool reads(const Op& op, const Tensor& parameter) {
  return std::ranges::any_of(op.inputs(), [&](const Tensor& input) { return lies_in(input, parameter); });
}

PassGuards::PassGuards(const Architecture& model, Backend& backend, const Tensor& weights, const Decoder& decoder,
                       int64_t rows, PassOptions options)
    : backend_(backend), decoder_(decoder), options_(std::move(options)) {
  for (const Op& op : decoder.ops()) {
    if (op.address.phase() == "forward") ops_.push_back(&op);
  }
  choose_protected(model, weights);
  digests_ = buffers_.add(Type::int64, std::ssize(ops_), rows);
  earlier_ = buffers_.add(Type::int64, std::ssize(ops_), rows);
  moments_ = buffers_.add(Type::fp64, std::ssize(ops_), 2 * rows);
  buffers_.allocate(backend);
}

void PassGuards::choose_protected(const Architecture& model, const Tensor& weights) {
  const Layout layout(model);
  std::vector<std::string> names, unused = options_.protect;
  const auto is_protected = [&](const std::string& name) {
    const auto matches = [&](const std::string& glob) { return matches_glob(glob, name); };
    names.push_back(name);
    std::erase_if(unused, matches);
    return std::ranges::any_of(options_.protect, matches);
  };
  for (const Parameter& p : layout.parameters()) {
    if (is_protected(p.name())) copies_.emplace_back(p.in(weights), buffers_.add(weights.type, p.rows, p.columns));
  }
  double work = 0;
  for (const Op* op : ops_) {
    const bool reads_a_copy = std::ranges::any_of(copies_, [&](const auto& copy) { return reads(*op, copy.first); });
    is_duplicated_.push_back(is_protected(op->address.text()) || reads_a_copy);
    work += work_of(*op);
    duplicated_share_ += is_duplicated_.back() ? work_of(*op) : 0;
  }
  duplicated_share_ /= work;
  if (!unused.empty())
    refuse("guard.protect: '{}' is no campaign's folder, and matches no op or parameter of this model{}",
           unused.front(), suggestion(unused.front(), names));
}

void PassGuards::copy_parameters() {
  for (const auto& [parameter, copy] : copies_) backend_.write(copy, backend_.read_values<std::byte>(parameter));
}

Op PassGuards::reading_copies(Op op) const {
  for (Tensor* operand : op.operands()) {
    for (const auto& [parameter, copy] : copies_) {
      if (!lies_in(*operand, parameter)) continue;
      operand->buffer = copy.buffer;
      operand->offset -= parameter.offset;
    }
  }
  return op;
}

void PassGuards::measure(const Op& op, const Tensor& table, size_t number) {
  const Tensor out = output_of(op);
  const Tensor row = table.row_range(static_cast<int64_t>(number), 1);
  const int64_t each = table.type == Type::fp64 ? 2 : 1;
  const Tensor results = row.column_range(0, each * out.rows).reshaped(out.rows, each);
  backend_.run({"check/all/rows",
                each == 2 ? Op::Kind(RowMoments{results, out}) : RowDigests{results, out, decoder_.positions_of(op)}});
}

void PassGuards::run(std::span<const Op> pass, const OpWatcher& watch) {
  size_t number = 0;
  for (const Op& op : pass) {
    if (&op != ops_[number]) {
      backend_.run(op);
      continue;
    }
    if (is_duplicated_[number]) {
      backend_.run(reading_copies(op));
      measure(op, earlier_, number);
    }
    backend_.run(op);
    if (options_.op_digests || is_duplicated_[number]) measure(op, digests_, number);
    if (options_.sizes) measure(op, moments_, number);
    if (watch) watch(number, op);
    ++number;
  }
  rows_ = output_of(pass.front()).rows;
  if (options_.op_digests || duplicated_share_ > 0)
    read_digests_ = backend_.read_values<Digest>(digests_.column_range(0, rows_));
  if (duplicated_share_ > 0) read_earlier_ = backend_.read_values<Digest>(earlier_.column_range(0, rows_));
  if (options_.sizes) read_moments_ = backend_.read_values<double>(moments_.column_range(0, 2 * rows_));
}

RowReadings PassGuards::readings(size_t number, int64_t first, int64_t count) const {
  const size_t at = number * rows_ + first;
  RowReadings readings;
  if (options_.op_digests || is_duplicated_[number]) readings.digests = std::span(read_digests_).subspan(at, count);
  if (is_duplicated_[number]) readings.earlier = std::span(read_earlier_).subspan(at, count);
  if (options_.sizes) readings.moments = std::span(read_moments_).subspan(2 * at, 2 * count);
  return readings;
}

}  // namespace lockstep
