#include "trainer/schedule/step_ops.h"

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
  const int64_t size = ops.layout.size(), shard_size = shard_size_for(size, ops.sharding.shards);
  const bool gathers = ops.sharding.gathers();
  const std::vector<Span> own = ops.is_streamed() ? std::vector<Span>() : ops.map.of(ops.sharding.seat().position);
  Span held{gathers || own.empty() ? 0 : own.front().first};
  for (const Span& span : own) held.count += span.count;
  const int64_t padded = gathers ? held.count : ops.is_sharded() ? ops.sharding.shards * shard_size : size;
  ops.padded_weights = buffers.add(precision, 1, padded);
  ops.padded_accumulator = buffers.add(Type::int64, 1, padded);
  ops.padded_squares = buffers.add(Type::fp64, 1, block_count(gathers ? size : padded));
  ops.accumulator = ops.padded_accumulator.column_range(0, gathers ? padded : size);
  if (gathers) ops.absent_weights = std::make_unique<Buffer>();
  ops.inputs.weights = dense_view(gathers ? *ops.absent_weights : *ops.padded_weights.buffer, precision, 1, size);

  const auto view = [&](Span span, const Tensor& moments, const Tensor& working, const Tensor& sum) {
    return StateView{span,
                     precision != Type::fp32 ? buffers.add(Type::fp32, 1, span.count) : working,
                     moments.row_range(0, 1),
                     moments.row_range(1, 1),
                     working,
                     sum};
  };
  ops.moments = buffers.add(Type::fp32, 2, held.count);
  ops.held = view(held, ops.moments, ops.padded_weights.column_range(held.first, held.count),
                  ops.accumulator.column_range(held.first, held.count));
  for (int64_t first = held.first; const Span& span : own) {
    ops.pieces.emplace_back(ops.held.within({first, span.count})).span = span;
    first += span.count;
  }
  if (!ops.is_sharded()) return;
  const int64_t room = std::min(guest_size, shard_size);
  ops.guest = view({0, room}, buffers.add(Type::fp32, 2, room), buffers.add(precision, 1, room),
                   buffers.add(Type::int64, 1, room));
}

void add_tensors(StepOps& ops, const Config& config, bool on_gpu) {
  Buffers& buffers = ops.buffers;
  const Architecture& model = config.model;
  const int64_t tokens = config.train.microbatch_size * model.context;
  ops.inputs = {.weights = ops.inputs.weights,
                .tokens = buffers.add(Type::int32, tokens, 1),
                .targets = buffers.add(Type::int32, tokens, 1),
                .scalars = buffers.add_structs<MicrobatchScalars>(),
                .angles = model.rotates() ? buffers.add(Type::fp32, model.context, model.head_size) : Tensor(),
                .sequences = config.train.microbatch_size,
                .head_chunk = config.train.head_chunk,
                .on_gpu = on_gpu,
                .arithmetic = config.arithmetic()};
  ops.adam_scalars = buffers.add_structs<AdamScalars>();
  if (ops.sharding.gathers()) ops.arrival_scalars = buffers.add_structs<MicrobatchScalars>();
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
                        .accumulator = ops.sharding.gathers()
                                           ? Tensor()
                                           : ops.accumulator.column_range(parameter.offset, parameter.size()),
                        .gradient = gradient,
                        .scalars = ops.inputs.scalars,
                        .first_index = parameter.offset,
                        .fraction_bits = ops.fraction_bits});
  };
  ops.microbatch = training_ops(config.model, ops.inputs, ops.loss_sum, accumulate);
  if (config.train.recompute) ops.microbatch = with_recomputation(std::move(ops.microbatch));
  ops.microbatch.add("check/all/digest", Hold{ops.gradient_tallies.column_range(0, 1)});
  ops.instruments = instrument(config, ops.microbatch, buffers);
  if (ops.sharding.gathers()) ops.moves = add_moves(ops, ops.microbatch, ops.instruments.by_op, buffers);
  for (const auto& buffer : std::span(buffers.all()).subspan(first_result))
    ops.microbatch_results.push_back(buffer.get());
  // Room for every microbatch and its shadow.
  const int64_t tasks = 2 * divide_up(config.train.microbatches, ops.sharding.ranks);
  ops.further_rows->bytes = ops.row_bytes() * std::min(tasks - 1, kMostResultBytes / ops.row_bytes());
  if (ops.accumulator.size() > 0) ops.clear = {{"reduce/all/clear", Clear{ops.accumulator}}};
}

void add_bucket(StepOps& ops, const Tensor& values, int64_t first, bool is_shard) {
  const int64_t index = std::ssize(ops.buckets);
  const Piece in_sum{first, ops.layout.size(), is_shard};
  const Piece in_tallies{index * kWordsIn<Tally>, ops.sent_tallies.size()};
  const CheckSum sent{.tally = ops.sent_tallies.row_range(index, 1), .values = values, .first_index = first};
  const CheckSum received{ops.received_tallies.row_range(index, 1), ops.squares_of({first, values.size()}), values,
                          first};
  ops.buckets.push_back({values,
                         {{"reduce/all/send", Hold{values}, in_sum}, {"check/all/send", sent, in_tallies}},
                         {{"reduce/all/receive", Hold{values}, in_sum}, {"check/all/receive", received, in_tallies}}});
}

void add_results_of_sum(StepOps& ops, int64_t buckets) {
  ops.sent_tallies = ops.buffers.add_structs<Tally>(buckets);
  ops.received_tallies = ops.buffers.add_structs<Tally>(buckets);
  ops.sum_squares = ops.buffers.add(Type::fp64, 1, 1);
  ops.norm = {{"update/all/norm", Total{ops.sum_squares, ops.squares_of({0, ops.layout.size()})}}};
}

void add_reduction_of_pieces(StepOps& ops) {
  add_results_of_sum(ops, std::ssize(ops.pieces));
  for (const StateView& piece : ops.pieces) add_bucket(ops, piece.sum, piece.span.first, true);
  ops.clear.push_back({"reduce/all/clear", Clear{ops.padded_squares}});
  ops.squares_tallies = ops.buffers.add_structs<Tally>(2);
  Tensor words = ops.padded_squares;
  words.type = Type::int64;
  ops.own_squares = {{"check/all/squares", CheckSum{.tally = ops.squares_tallies.row_range(0, 1), .values = words}}};
  ops.all_squares = {{"reduce/all/squares", Hold{words}},
                     {"check/all/squares", CheckSum{.tally = ops.squares_tallies.row_range(1, 1), .values = words}}};
}

void add_reduction(StepOps& ops, int64_t bucket_kib) {
  const int64_t size = ops.layout.size();
  const int64_t wanted = bucket_kib * 1024 / size_of(Type::int64);
  const int64_t bucket_size = round_up(std::max(wanted, divide_up(size, kMostBuckets)), kBlock);
  add_results_of_sum(ops, divide_up(size, bucket_size));
  for (int64_t first = 0; first < size; first += bucket_size)
    add_bucket(ops, ops.accumulator.column_range(first, std::min(bucket_size, size - first)), first, false);
  order_by_readiness(ops, bucket_size);
  const Span own = ops.held.span;
  if (!ops.is_sharded() || own.count == 0) return;
  ops.receive_shard = {{"reduce/all/receive", Hold{ops.held.sum}, {own.first, size, true}},
                       {"check/all/receive",
                        CheckSum{ops.received_tallies.row_range(0, 1), ops.squares_of(own), ops.held.sum, own.first}}};
}

void add_memory(StepOps& ops) {
  const Tensor& working = ops.inputs.weights;
  const int64_t size = ops.layout.size();
  if (!ops.sharding.gathers()) ops.memory = {{"memory/all/weights", Hold{working}}};
  if (!ops.is_sharded() && !ops.sharding.gathers()) {
    ops.memory.push_back({"memory/all/moments", Hold{ops.moments}});
    if (working.type != Type::fp32) ops.memory.push_back({"memory/all/master", Hold{ops.held.master}});
    return;
  }
  for (const auto& [span, master, m, v, own_working, sum] : ops.pieces) {
    if (ops.sharding.gathers())
      ops.memory.push_back({"memory/all/weights", Hold{own_working}, {span.first, size, true}});
    ops.memory.push_back({"memory/all/moments", Hold{m}, {span.first, 2 * size, true}});
    ops.memory.push_back({"memory/all/moments", Hold{v}, {size + span.first, 2 * size, true}});
    if (working.type != Type::fp32) ops.memory.push_back({"memory/all/master", Hold{master}, {span.first, size, true}});
  }
}

void add_state_ops(StepOps& ops) {
  ops.weights_digest = ops.buffers.add(Type::int64, 1, 1);
  ops.digests = ops.buffers.add(Type::int64, ops.digests_each() * std::max<int64_t>(std::ssize(ops.pieces), 1), 1);
  add_memory(ops);
  for (const StateView& piece : ops.pieces) std::ranges::move(ops.update_of(piece), std::back_inserter(ops.update));
  ops.digest = ops.digest_of(ops.pieces);
  if (!ops.is_sharded() || ops.sharding.gathers()) return;
  ops.gathered = {{"update/all/gather", Hold{ops.inputs.weights}}};
  ops.digest_weights = {{"check/all/digest", TakeDigest{ops.weights_digest, ops.inputs.weights, 0}}};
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
      map(layout, shards.shards, shards.of == Sharding::Of::everything) {
  add_state(*this, config.train.precision, on_gpu ? kGpuGuestSize : kCpuGuestSize);
  add_tensors(*this, config, on_gpu);
  add_microbatch(*this, config);
  const int64_t bucket_kib = config.train.bucket_kib > 0 ? config.train.bucket_kib
                             : on_gpu                    ? kGpuBucketKib
                                                         : kCpuBucketKib;
  sharding.gathers() ? add_reduction_of_pieces(*this) : add_reduction(*this, bucket_kib);
  add_state_ops(*this);
}

int64_t StepOps::row_bytes() const {
  int64_t bytes = 0;
  for (const Buffer* buffer : microbatch_results) bytes += padded_bytes(*buffer);
  return bytes;
}

std::vector<StateView> StepOps::views_within(Span span) const {
  std::vector<StateView> views;
  auto piece = std::ranges::upper_bound(pieces, span.first, {}, [](const StateView& view) { return view.span.end(); });
  for (; piece != pieces.end() && piece->span.first < span.end() && span.count > 0; ++piece)
    views.push_back(piece->within(span));
  return views;
}

StateView StepOps::view_of(Span span) const {
  if (span.count == 0) return held.within({held.span.first, 0});
  const std::vector<StateView> views = views_within(span);
  require(views.size() == 1 && views[0].span == span, "a rank holds a span");
  return views[0];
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

std::vector<Op> StepOps::digest_of(const std::vector<StateView>& views) const {
  std::vector<Op> ops;
  for (const StateView& view : views) {
    for (int64_t row = 0; row < digests_each() && view.span.count > 0; ++row) {
      const bool is_state = row < HostState::kParts;
      ops.push_back({"check/all/digest",
                     TakeDigest{digests.row_range(std::ssize(ops), 1), is_state ? view.part(row) : view.working,
                                (is_state ? row * layout.size() : 0) + view.span.first}});
    }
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
  for (const Items& items : moves.items) {
    for (const Item& item : items) {
      if (const auto* op = std::get_if<Op>(&item.work)) ops.push_back(*op);
    }
  }
  for (const Bucket& bucket : buckets) {
    append(bucket.send);
    append(bucket.receive);
  }
  for (const auto* part : {&own_squares, &all_squares, &norm, &update, &digest, &gathered}) append(*part);
  return ops;
}

}  // namespace lockstep
