#include "trainer/step/step_ops.h"

#include <algorithm>

#include "kernels/numbers/fixed_point.h"
#include "kernels/ops/recompute.h"

namespace lockstep {
namespace {

/// Beyond this many, buckets grow instead.
constexpr int64_t kMostBuckets = 4096;
/// A CPU's bucket stays in its cache. A GPU's is large enough to hide the launches.
constexpr int64_t kCpuBucketKib = 512;
constexpr int64_t kGpuBucketKib = 64 << 10;
/// A rank whose microbatches have more results than this reads them in several trips.
constexpr int64_t kMostResultBytes = 64 << 20;
/// How much of a shard is checked at once.
constexpr int64_t kCpuGuestSize = 1 << 16;
constexpr int64_t kGpuGuestSize = 1 << 22;

void order_by_readiness(StepOps& ops, int64_t bucket_size) {
  for (size_t done = 0; done < ops.microbatch.ops.size(); ++done) {
    const auto* op = std::get_if<Accumulate>(&ops.microbatch.ops[done].kind);
    if (op == nullptr) continue;
    for (int64_t bucket = op->first_index / bucket_size; bucket * bucket_size < op->first_index + op->gradient.size();
         ++bucket) {
      ops.buckets[bucket].ready_after = done + 1;
    }
  }
  std::ranges::stable_sort(ops.buckets, {}, &Bucket::ready_after);
}

void add_state(StepOps& ops, Type precision, int64_t guest_size) {
  Buffers& buffers = ops.buffers;
  const bool has_copy = precision != Type::fp32;
  const int64_t padded = ops.is_sharded() ? ops.sharding.shards * ops.shard_size : ops.layout.size();
  ops.padded_weights = buffers.add(precision, 1, padded);
  ops.padded_accumulator = buffers.add(Type::int64, 1, padded);
  ops.padded_squares = buffers.add(Type::fp64, 1, block_count(padded));
  ops.accumulator = ops.padded_accumulator.column_range(0, ops.layout.size());

  const auto view = [&](Span span, const Tensor& moments, const Tensor& working, const Tensor& sum) {
    return StateView{span,
                     has_copy ? buffers.add(Type::fp32, 1, span.count) : working,
                     moments.row_range(0, 1),
                     moments.row_range(1, 1),
                     working,
                     sum};
  };
  const Span own = ops.shard(ops.sharding.own);
  ops.moments = buffers.add(Type::fp32, 2, own.count);
  ops.held = view(own, ops.moments, ops.padded_weights.column_range(own.first, own.count),
                  ops.accumulator.column_range(own.first, own.count));
  if (!ops.is_sharded()) return;
  const int64_t size = std::min(guest_size, ops.shard_size);
  ops.guest = view({0, size}, buffers.add(Type::fp32, 2, size), buffers.add(precision, 1, size),
                   ops.accumulator.column_range(0, size));
}

void add_tensors(StepOps& ops, const Config& config, bool on_gpu) {
  Buffers& buffers = ops.buffers;
  const Architecture& model = config.model;
  const int64_t tokens = config.train.microbatch_size * model.context;
  ops.inputs = {.weights = ops.padded_weights.column_range(0, ops.layout.size()),
                .tokens = buffers.add(Type::int32, tokens, 1),
                .targets = buffers.add(Type::int32, tokens, 1),
                .scalars = buffers.add_structs<MicrobatchScalars>(),
                .angles = model.rotates() ? buffers.add(Type::fp32, model.context, model.head_size) : Tensor(),
                .sequences = config.train.microbatch_size,
                .head_chunk = config.train.head_chunk,
                .on_gpu = on_gpu,
                .arithmetic = config.arithmetic()};
  ops.adam_scalars = buffers.add_structs<AdamScalars>();
}

void add_microbatch(StepOps& ops, const Config& config) {
  Buffers& buffers = ops.buffers;
  ops.further_rows = buffers.add_bytes(0);
  const size_t first_result = buffers.all().size();
  ops.loss_sum = buffers.add(Type::fp32, 1, 1);
  ops.gradient_tallies = buffers.add_structs<Tally>(std::ssize(ops.layout.parameters()));
  const auto accumulate = [&](OpList& list, const Parameter& parameter, const Tensor& gradient) {
    list.add("round/" + parameter.place + "/" + parameter.role,
             Accumulate{.tally = ops.gradient_tallies.row_range(parameter.index, 1),
                        .accumulator = ops.accumulator.column_range(parameter.offset, parameter.size()),
                        .gradient = gradient,
                        .scalars = ops.inputs.scalars,
                        .first_index = parameter.offset,
                        .fraction_bits = ops.fraction_bits});
  };
  ops.microbatch = training_ops(config.model, ops.inputs, ops.loss_sum, accumulate);
  if (config.train.recompute) ops.microbatch = with_recomputation(std::move(ops.microbatch));
  ops.microbatch.add("check/all/digest", Hold{ops.gradient_tallies.column_range(0, 1)});
  ops.instruments = instrument(config, ops.microbatch, buffers);
  for (const auto& buffer : std::span(buffers.all()).subspan(first_result))
    ops.microbatch_results.push_back(buffer.get());
  // Room for every microbatch and its shadow.
  ops.further_rows->bytes =
      ops.row_bytes() * std::min(2 * config.train.microbatches - 1, kMostResultBytes / ops.row_bytes());
  ops.clear = {{"reduce/all/clear", Clear{ops.accumulator}}};
}

void add_reduction(StepOps& ops, int64_t bucket_kib) {
  const int64_t size = ops.layout.size();
  const int64_t wanted = bucket_kib * 1024 / size_of(Type::int64);
  const int64_t bucket_size = round_up(std::max(wanted, divide_up(size, kMostBuckets)), kBlock);
  ops.sent_tallies = ops.buffers.add_structs<Tally>(divide_up(size, bucket_size));
  ops.received_tallies = ops.buffers.add_structs<Tally>(ops.sent_tallies.rows);
  ops.sum_squares = ops.buffers.add(Type::fp64, 1, 1);
  const Tensor squares = ops.padded_squares.column_range(0, block_count(size));
  for (int64_t first = 0; first < size; first += bucket_size) {
    const int64_t index = first / bucket_size;
    const Tensor values = ops.accumulator.column_range(first, std::min(bucket_size, size - first));
    const Piece in_sum{first, size};
    const Piece in_tallies{index * kWordsIn<Tally>, ops.sent_tallies.size()};
    const CheckSum sent{.tally = ops.sent_tallies.row_range(index, 1), .values = values, .first_index = first};
    const CheckSum received{.tally = ops.received_tallies.row_range(index, 1),
                            .squares = squares.column_range(first / kBlock, block_count(values.size())),
                            .values = values,
                            .first_index = first};
    ops.buckets.push_back(
        {values,
         {{"reduce/all/send", Hold{values}, in_sum}, {"check/all/send", sent, in_tallies}},
         {{"reduce/all/receive", Hold{values}, in_sum}, {"check/all/receive", received, in_tallies}}});
  }
  order_by_readiness(ops, bucket_size);
  ops.norm = {{"update/all/norm", Total{ops.sum_squares, squares}}};
  const Span own = ops.held.span;
  if (!ops.is_sharded() || own.count == 0) return;
  ops.receive_shard = {
      {"reduce/all/receive", Hold{ops.held.sum}, {own.first, size, true}},
      {"check/all/receive", CheckSum{.tally = ops.received_tallies.row_range(0, 1),
                                     .squares = squares.column_range(own.first / kBlock, block_count(own.count)),
                                     .values = ops.held.sum,
                                     .first_index = own.first}}};
}

void add_state_ops(StepOps& ops) {
  const StateView& held = ops.held;
  const Tensor& working = ops.inputs.weights;
  const int64_t size = ops.layout.size();
  ops.weights_digest = ops.buffers.add(Type::int64, 1, 1);
  ops.digests = ops.buffers.add(Type::int64, working.type != Type::fp32 ? 4 : 3, 1);
  ops.memory = {{"memory/all/weights", Hold{working}}};
  ops.update = ops.update_of(held);
  ops.digest = ops.digest_of(held);
  if (!ops.is_sharded()) {
    ops.memory.push_back({"memory/all/moments", Hold{ops.moments}});
    if (working.type != Type::fp32) ops.memory.push_back({"memory/all/master", Hold{held.master}});
    return;
  }
  ops.gathered = {{"update/all/gather", Hold{working}}};
  ops.digest_weights = {{"check/all/digest", TakeDigest{ops.weights_digest, working, 0}}};
  if (held.span.count == 0) return;
  ops.memory.push_back({"memory/all/moments", Hold{held.m}, {held.span.first, 2 * size, true}});
  ops.memory.push_back({"memory/all/moments", Hold{held.v}, {size + held.span.first, 2 * size, true}});
  if (working.type != Type::fp32)
    ops.memory.push_back({"memory/all/master", Hold{held.master}, {held.span.first, size, true}});
}

}  // namespace

StateView StateView::within(Span other) const {
  StateView view = *this;
  view.span = overlap(span, other);
  for (Tensor* tensor : {&view.master, &view.m, &view.v, &view.working, &view.sum})
    *tensor = tensor->column_range(view.span.first - span.first, view.span.count);
  return view;
}

StepOps::StepOps(const Config& config, bool on_gpu, Sharding shards)
    : layout(config.model),
      fraction_bits(lockstep::fraction_bits(config.train.microbatches)),
      sharding(shards),
      shard_size(shard_size_for(layout.size(), shards.shards)) {
  add_state(*this, config.train.precision, on_gpu ? kGpuGuestSize : kCpuGuestSize);
  add_tensors(*this, config, on_gpu);
  add_microbatch(*this, config);
  add_reduction(*this, config.train.bucket_kib > 0 ? config.train.bucket_kib : on_gpu ? kGpuBucketKib : kCpuBucketKib);
  add_state_ops(*this);
}

int64_t StepOps::row_bytes() const {
  int64_t bytes = 0;
  for (const Buffer* buffer : microbatch_results) bytes += padded_bytes(*buffer);
  return bytes;
}

std::vector<Op> StepOps::update_of(const StateView& view) const {
  if (view.span.count == 0) return {};
  const Piece piece = is_sharded() ? Piece{view.span.first, layout.size(), true} : Piece();
  std::vector<Op> ops = {{"update/all/adamw",
                          AdamW{.weights = view.master,
                                .m = view.m,
                                .v = view.v,
                                .sum = view.sum,
                                .scalars = adam_scalars,
                                .decayed = overlap(view.span, {0, layout.decayed()}).count},
                          piece}};
  if (view.working.type != Type::fp32)
    ops.push_back({"update/all/cast", Map{.out = view.working, .a = view.master}, piece});
  return ops;
}

std::vector<Op> StepOps::digest_of(const StateView& view) const {
  std::vector<Op> ops;
  for (int64_t row = 0; row < digests.rows && view.span.count > 0; ++row) {
    const bool is_state = row < HostState::kParts;
    ops.push_back({"check/all/digest", TakeDigest{digests.row_range(row, 1), is_state ? view.part(row) : view.working,
                                                  (is_state ? row * layout.size() : 0) + view.span.first}});
  }
  return ops;
}

std::vector<Op> StepOps::all() const {
  std::vector<Op> ops;
  const auto append = [&](const std::vector<Op>& more) { ops.insert(ops.end(), more.begin(), more.end()); };
  for (const auto* part : {&memory, &microbatch.ops, &clear}) append(*part);
  for (const std::vector<Instrument>& some : instruments.by_op) {
    for (const Instrument& instrument : some) {
      append(instrument.before);
      append(instrument.after);
    }
  }
  for (const Bucket& bucket : buckets) {
    append(bucket.send);
    append(bucket.receive);
  }
  for (const auto* part : {&norm, &update, &digest, &gathered}) append(*part);
  return ops;
}

}  // namespace lockstep
