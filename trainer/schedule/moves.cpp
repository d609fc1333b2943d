#include "trainer/schedule/moves.h"

#include <map>

#include "trainer/schedule/step_ops.h"

namespace lockstep {
namespace {

/// Pieces begin at multiples of this many elements.
constexpr int64_t kPieceAlignment = 64;

/// The ops of one layer in one pass, or those of the embedding or of the head.
struct Stage {
  size_t first_op = 0;
  /// Flat, by the parameter's index.
  std::map<int64_t, Tensor> weights{};
  std::vector<Accumulate> gradients{};
  /// What is done with the others' gradients once they are here.
  Items arrivals{};
};

class MovePlanner {
 public:
  MovePlanner(const StepOps& step, OpList& list, Buffers& results)
      : step_(step), list_(list), seat_(step.sharding.seat()) {
    made_.gathered_digests = results.add_structs<Digest>(0);
    made_.sent_tallies = results.add_structs<Tally>(0);
    made_.arrived_tallies = results.add_structs<Tally>(0);
    made_.items.resize(list.ops.size() + 1);
  }

  Moves plan(std::span<std::vector<Instrument>> instruments) {
    find_stages(instruments);
    const int64_t count = std::ssize(stages_);
    for (int64_t next = -1; next <= count + 1; ++next) {
      items_ = &made_.items[next >= count ? list_.ops.size() : stages_[std::max<int64_t>(next, 0)].first_op];
      const auto stage = [&](int64_t number) { return number >= 0 && number < count ? &stages_[number] : nullptr; };
      std::vector<Transfer> transfers;
      if (const Stage* done = stage(next - 1)) check_weights(*done);
      items_->add(Collective::Kind::finish_transfers);
      if (const Stage* sent = stage(next - 2))
        items_->insert(items_->end(), sent->arrivals.begin(), sent->arrivals.end());
      if (const Stage* ready = stage(next)) hold_weights(*ready);
      if (const Stage* ahead = stage(next + 1)) gather(*ahead, transfers);
      if (Stage* done = stage(next - 1); done != nullptr && !step_.is_streamed()) scatter(*done, transfers);
      items_->push_back({Collective{Collective::Kind::start_transfers, {}, std::move(transfers)}});
    }
    items_->pop_back();
    list_uses();
    return std::move(made_);
  }

 private:
  void find_stages(std::span<std::vector<Instrument>> instruments) {
    std::string place;
    for (size_t i = 0; i < list_.ops.size(); ++i) {
      Op& op = list_.ops[i];
      if (op.address.phase() != "check" && std::exchange(place, op.address.place()) != op.address.place())
        stages_.push_back({i});
      point_at_gathered(op);
      if (const auto* accumulate = std::get_if<Accumulate>(&op.kind)) stages_.back().gradients.push_back(*accumulate);
      for (size_t k = 0; !instruments.empty() && k < instruments[i].size(); ++k) {
        for (auto* ops : {&instruments[i][k].before, &instruments[i][k].after})
          std::ranges::for_each(*ops, [&](Op& riding) { point_at_gathered(riding); });
      }
    }
  }

  void point_at_gathered(Op& op) {
    for (Tensor* tensor : op.operands()) {
      if (tensor->buffer != step_.inputs.weights.buffer) continue;
      const Parameter& parameter = step_.layout.at(tensor->offset);
      Tensor& copy = stages_.back().weights[parameter.index];
      // In tensor-core math an operand's alignment chooses the algorithm, and so the bits.
      const int64_t lead = step_.inputs.arithmetic.math == Math::tensor_core ? parameter.offset % kPieceAlignment : 0;
      if (!copy)
        copy = list_.temporaries.add(tensor->type, 1, lead + parameter.size()).column_range(lead, parameter.size());
      tensor->buffer = copy.buffer;
      tensor->offset += lead - parameter.offset;
    }
  }

  /// Calls `visit(segment, its part of values)` for a flat tensor that begins at parameter `first`.
  template <class Visit>
  void for_segments(const Tensor& values, int64_t first, const Visit& visit) const {
    for (const Segment& segment : step_.map.within({first, values.size()}))
      visit(segment, values.column_range(segment.span.first - first, segment.span.count));
  }
  template <class Visit>
  void for_gathered(const Stage& stage, const Visit& visit) const {
    for (const auto& [index, copy] : stage.weights) for_segments(copy, step_.layout.parameters()[index].offset, visit);
  }

  static Tensor add_row(Tensor& table) {
    table.buffer->bytes += table.columns * size_of(table.type);
    ++table.rows;
    return table.row_range(table.rows - 1, 1);
  }

  void gather(const Stage& stage, std::vector<Transfer>& transfers) const {
    for_gathered(stage, [&](const Segment& segment, const Tensor& piece) {
      const auto& [span, owner] = segment;
      const Tensor source = step_.is_streamed()       ? step_.inputs.weights.column_range(span.first, span.count)
                            : owner == seat_.position ? step_.view_of(span).working
                                                      : Tensor();
      transfers.push_back({owner, Transfer::kEveryone, source, piece});
    });
  }

  void hold_weights(const Stage& stage) const {
    for (const auto& [index, copy] : stage.weights) {
      const Parameter& parameter = step_.layout.parameters()[index];
      items_->push_back({Op{{"gather", parameter.place, parameter.role}, Hold{copy}}});
    }
  }

  void check_weights(const Stage& stage) {
    for_gathered(stage, [&](const Segment& segment, const Tensor& piece) {
      const size_t first = first_rows_.try_emplace(segment.span.first, made_.gathered.size()).first->second;
      made_.gathered.push_back({segment.owner, first});
      items_->push_back(
          {Op{"check/all/gather", TakeDigest{add_row(made_.gathered_digests), piece, segment.span.first}}});
    });
  }

  void scatter(Stage& stage, std::vector<Transfer>& transfers) {
    for (const Accumulate& whole : stage.gradients) {
      const Tensor flat = whole.gradient.reshaped(1, whole.gradient.size());
      for_segments(flat, whole.first_index, [&](const Segment& segment, const Tensor& piece) {
        const Accumulate tally{add_row(made_.sent_tallies), {}, piece, whole.scalars, segment.span.first,
                               whole.fraction_bits};
        made_.sent_to.push_back(segment.owner);
        items_->push_back({Op{"check/all/scatter", tally}, seat_.position});
        if (segment.owner != seat_.position) return transfers.push_back({seat_.position, segment.owner, piece});
        receive(stage, tally, transfers);
      });
    }
  }

  /// Of the same piece as `own` tallies, from every member.
  void receive(Stage& stage, const Accumulate& own, std::vector<Transfer>& transfers) {
    const Span span{own.first_index, own.gradient.size()};
    const Parameter& parameter = step_.layout.at(span.first);
    const Tensor all = list_.temporaries.add(own.gradient.type, seat_.members, round_up(span.count, kPieceAlignment));
    for (int sender = 0; sender < seat_.members; ++sender) {
      const Tensor piece = all.row_range(sender, 1).column_range(0, span.count);
      transfers.push_back({sender, seat_.position, own.gradient, piece});
      made_.arrived_from.push_back(sender);
      const Accumulate add{add_row(made_.arrived_tallies),
                           step_.view_of(span).sum,
                           piece,
                           step_.arrival_scalars,
                           span.first,
                           own.fraction_bits};
      const Piece among_senders{sender * span.count, seat_.members * span.count};
      stage.arrivals.push_back({Op{{"scatter", parameter.place, parameter.role}, Hold{piece}, among_senders}, sender});
      stage.arrivals.push_back({Op{"reduce/all/add", add}, sender});
    }
  }

  /// A tensor in transit is in use from the start to the finish.
  void list_uses() {
    Use in_transit;
    for (size_t position = 0; position < made_.items.size(); ++position) {
      for (const Item& item : made_.items[position]) {
        if (const auto* op = std::get_if<Op>(&item.work)) {
          list_.uses.push_back(use_of(*op));
          continue;
        }
        const auto& collective = std::get<Collective>(item.work);
        for (const Transfer& transfer : collective.transfers) {
          const Tensor& used = transfer.destination ? transfer.destination : transfer.source;
          if (in_transit.empty() || in_transit.back() != used.buffer) in_transit.push_back(used.buffer);
          if (transfer.from == transfer.to) in_transit.push_back(transfer.source.buffer);
        }
        list_.uses.push_back(in_transit);
        if (collective.kind == Collective::Kind::finish_transfers) in_transit.clear();
      }
      if (position < list_.ops.size()) list_.uses.push_back(use_of(list_.ops[position]));
    }
  }

  const StepOps& step_;
  OpList& list_;
  ShardSeat seat_;
  std::vector<Stage> stages_;
  /// By where a piece begins.
  std::map<int64_t, size_t> first_rows_;
  Items* items_ = nullptr;
  Moves made_;
};

}  // namespace

Moves add_moves(const StepOps& step, OpList& list, std::span<std::vector<Instrument>> instruments, Buffers& results) {
  return MovePlanner(step, list, results).plan(instruments);
}

}  // namespace lockstep
