#include "triage/diagnosis/digests.h"

#include <algorithm>
#include <map>

#include "kernels/ops/case.h"
#include "kernels/ops/json.h"

namespace lockstep {
namespace {

using Reach = std::vector<bool>;

void include(Reach& reach, const Reach& more) {
  for (size_t i = 0; i < more.size(); ++i) reach[i] = reach[i] || more[i];
}

size_t tensor_of(const Accumulate& op) { return op.tally.offset / kWordsIn<Tally>; }

/// Renumbers a difference that was found in the flat parameter space.
Difference within(Difference difference, std::string output, int64_t first) {
  difference.output = std::move(output);
  difference.elements.front().index -= first;
  return difference;
}

Placing place_by_ops(Stepper& stepper, int64_t step, int microbatch, const Result& recorded, const Result& right,
                     const std::vector<std::string>& addresses) {
  const Instruments& instruments = stepper.ops().instruments;
  for (size_t i = 0; i < recorded.ops.size() && i < addresses.size(); ++i) {
    // The launch that recorded the step may have recomputed its activations, and this one not.
    const Address address = addresses[i];
    const std::string own = (address.phase() == "recompute" ? address.in_phase("forward") : address).text();
    const size_t number = std::ranges::find(instruments.addresses, own) - instruments.addresses.begin();
    if (number == right.ops.size() || right.ops[number] == recorded.ops[i]) continue;
    Placing placing{address.text(), "op digests", {}, {}};
    size_t position = 0;
    stepper.compute_through(step, microbatch, [&](const Op& op) {
      stepper.backend().run(op);
      for (const Instrument& instrument : instruments.by_op[position++]) {
        if (instrument.kind != Instrument::Kind::op_digest || op.address != own) continue;
        for (size_t k = 0; k < instrument.after.size() && !placing.difference; ++k) {
          const auto& taken = std::get<TakeDigest>(instrument.after[k].kind);
          const auto found =
              solve_digest(stepper.backend(), taken.values, taken.first_index, 1, recorded.ops[i] - right.ops[number]);
          if (found) placing.difference = within(*found, output_names(op)[k], k == 0 ? 0 : taken.first_index);
        }
      }
    });
    return placing;
  }
  return {};
}

Placing place_by_tensors(Stepper& stepper, const StepRecord& record, int microbatch, const Result& recorded,
                         const Result& right) {
  if (recorded.tensors.empty() || recorded.tensors.size() != right.tensors.size()) return {};
  Reach differing(right.tensors.size());
  for (size_t t = 0; t < differing.size(); ++t) differing[t] = recorded.tensors[t] != right.tensors[t];
  const auto count = std::ranges::count(differing, true);
  Placing placing{"", "tensor digests", likeliest_ops(stepper.microbatch_ops(), differing), {}};
  if (count == 0) placing.candidates = {recorded.loss != right.loss ? "forward/head/*" : "round/*", "check/all/digest"};
  if (count != 1) return placing;

  std::string rounding;
  stepper.compute_through(record.step, microbatch, [&](const Op& op) {
    stepper.backend().run(op);
    const auto* accumulate = std::get_if<Accumulate>(&op.kind);
    if (accumulate == nullptr || !differing[tensor_of(*accumulate)]) return;
    rounding = op.address.text();
    const size_t t = tensor_of(*accumulate);
    const auto found = solve_digest(stepper.backend(), accumulate->gradient, accumulate->first_index,
                                    1 / record.loss_scale, recorded.tensors[t] - right.tensors[t]);
    if (found)
      placing.difference =
          within(*found, "the gradient of " + stepper.layout().parameters()[t].name(), accumulate->first_index);
  });
  if (!placing.difference && recorded.norm == right.norm && recorded.checksum == right.checksum) {
    placing.candidates.insert(placing.candidates.begin(), {rounding, "check/all/digest"});
    return placing;
  }
  // In 16 bits, rounding can shrink an earlier op's error to one step in one element.
  const bool may_be_rounding =
      stepper.config().train.precision != Type::fp32 && (!placing.difference || placing.difference->mask == 1);
  if (placing.candidates.size() == 1 && !may_be_rounding) placing.op = std::exchange(placing.candidates, {}).front();
  return placing;
}

/// A part of the state, and the address at which it goes wrong.
struct Part {
  const char* op;
  const char* name;
  Tensor values;
  int64_t first;
};

Placing place_in(Backend& backend, const std::vector<Part>& parts, Digest change) {
  for (const Part& part : parts) {
    if (const auto found = solve_digest(backend, part.values, part.first, 1, change))
      return {part.op, "state digests", {}, within(*found, part.name, part.first)};
  }
  return {};
}

}  // namespace

std::optional<Difference> solve_digest(Backend& backend, const Tensor& values, int64_t first, float factor,
                                       Digest change) {
  // Some seconds' work.
  constexpr int64_t kMostElements = int64_t{1} << 28;
  if (values.size() > kMostElements || change == 0) return std::nullopt;
  const Type type = values.type;
  const int64_t size = size_of(type);
  const auto term = [&](int64_t i, uint64_t bits) {
    return digest_term(first + i,
                       is_storage_type(type)
                           ? canonical_bits(load_value(type, reinterpret_cast<const std::byte*>(&bits)) * factor)
                           : bits);
  };
  const Bytes right = backend.read_values<std::byte>(values);
  const uint64_t nan = element_bits(type, Bytes(size, std::byte{0xff}), 0);
  const auto bits_at = [&](int64_t i) { return element_bits(type, right, i); };
  const auto wrong = explain_change(values.size(), size, nan, change, bits_at, term);
  if (!wrong) return std::nullopt;
  Bytes observed = right;
  std::memcpy(&observed[wrong->first * size], &wrong->second, size);
  return difference_of("", values, first, right, observed);
}

std::vector<std::string> likeliest_ops(const std::vector<Op>& ops, const Reach& differing) {
  std::map<const Buffer*, Reach> reach_of;
  std::vector<std::string> likeliest;
  int64_t fewest = std::ssize(differing);
  for (auto op = ops.rbegin(); op != ops.rend(); ++op) {
    Reach reach(differing.size());
    if (const auto* accumulate = std::get_if<Accumulate>(&op->kind)) {
      reach_of.try_emplace(accumulate->gradient.buffer, reach).first->second[tensor_of(*accumulate)] = true;
      continue;
    }
    for (const Tensor& out : op->outputs()) {
      if (reach_of.contains(out.buffer)) include(reach, reach_of[out.buffer]);
    }
    for (const Tensor& in : op->inputs())
      include(reach_of.try_emplace(in.buffer, differing.size()).first->second, reach);
    const int64_t reached = std::ranges::count(reach, true);
    include(reach, differing);
    if (reached == 0 || std::ranges::count(reach, true) > reached || reached > fewest) continue;
    if (reached < std::exchange(fewest, reached)) likeliest.clear();
    std::erase(likeliest, op->address.text());
    likeliest.push_back(op->address.text());
  }
  std::ranges::reverse(likeliest);
  return likeliest;
}

Placing place_microbatch(Stepper& stepper, const Seat& seat, const StepRecord& record, int microbatch,
                         const std::vector<std::string>& addresses) {
  const Result& recorded = record.microbatches.at(microbatch).result;
  const auto alone = solo_group(seat);
  const Result right =
      stepper.attempt(*alone, record.step, {{microbatch, seat.rank, false}}, {.op_digests = !recorded.ops.empty()})
          .rechecks.front()
          .result;
  if (fingerprint(right) == fingerprint(recorded)) return {};
  Placing placing = place_by_ops(stepper, record.step, microbatch, recorded, right, addresses);
  return placing.op.empty() ? place_by_tensors(stepper, record, microbatch, recorded, right) : placing;
}

Placing place_in_state(Stepper& stepper, Group& group, const StepRecord& record, int rank) {
  const RankRecord& own = record.of_rank(rank);
  const StepOps& ops = stepper.ops();
  Backend& backend = stepper.backend();
  const Tensor master = ops.held.master;
  const Tensor moments = ops.moments;
  if (own.before != stepper.replica()) return {};
  if (own.after_compute.weights != own.before.weights)
    return place_in(backend, {{"memory/all/weights", "the weights", stepper.weights(), 0}},
                    own.after_compute.weights - own.before.weights);
  if (own.after_compute.state != own.before.state) {
    return place_in(backend,
                    {{"memory/all/moments", "the moments", moments, master.size()},
                     {"memory/all/master", "the master weights", master, 0}},
                    own.after_compute.state - own.before.state);
  }
  StepRecord right = stepper.attempt(group, record.step, deal(stepper.config().train.microbatches, group.seats()));
  if (const Digest sum = right.ranks.front().sum; own.sum != sum) {
    return own.sent == own.expected_checksum
               ? place_in(backend, {{"reduce/all/receive", "the sum", ops.accumulator, 0}}, own.sum - sum)
               : Placing();
  }
  if (!record.committed) return {};
  stepper.commit(group, right);
  if (own.after_update.state == stepper.replica().state)
    return place_in(backend, {{"update/all/cast", "the working weights", stepper.weights(), 0}},
                    own.after_update.weights - stepper.replica().weights);
  return place_in(
      backend,
      {{"update/all/adamw", "the weights", master, 0}, {"update/all/adamw", "the moments", moments, master.size()}},
      own.after_update.state - stepper.replica().state);
}

}  // namespace lockstep
