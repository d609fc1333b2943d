#include "triage/diagnosis/tracer.h"

#include <algorithm>

#include "kernels/ops/json.h"
#include "kernels/support/hash.h"

namespace lockstep {
namespace {

constexpr int64_t kMostPatience = 2000;
/// A fault that strikes this many times in a row is steady.
constexpr int64_t kSteadyTries = 16;

bool overlap(const Tensor& a, const Tensor& b) {
  const auto end = [](const Tensor& t) { return t.at() + t.extent() * size_of(t.type); };
  return a.at() < end(b) && b.at() < end(a);
}

bool any_overlap(const std::vector<Tensor>& some, const std::vector<Tensor>& others, bool same_buffer) {
  return std::ranges::any_of(some, [&](const Tensor& a) {
    return std::ranges::any_of(others,
                               [&](const Tensor& b) { return (a.buffer == b.buffer) == same_buffer && overlap(a, b); });
  });
}

class Tracer {
 public:
  Tracer(const Comparison& bench, const StateBeforeStep& scene, int microbatch)
      : bench_(bench),
        backend_(bench.stepper.backend()),
        scene_(scene),
        microbatch_(microbatch),
        script_(bench.stepper.script()) {
    for (const Op& op : script_) outputs_.push_back(op.outputs());
    for (size_t i = 0; i < script_.size(); ++i) {
      size_t later = i + 1;
      while (later < script_.size() && !any_overlap(outputs_[i], outputs_[later], false)) ++later;
      reused_at_.push_back(later);
    }
  }

  Recurrence run(const std::string& suspected, int64_t patience) {
    // What a check saw in the middle of a step may be gone by its end.
    const auto named = std::ranges::find(script_.rbegin(), script_.rend(), suspected, &Op::address);
    std::optional<size_t> last =
        named != script_.rend() ? await(script_.rend() - named - 1, patience, false) : std::nullopt;
    if (!last) last = await(script_.size() - 1, patience, true);
    for (size_t first = 0; last;) {
      const std::optional<size_t> bound = await(*last, 2 * patience_for(found_.wrong, found_.tried), true);
      if (!bound) break;
      // With its inputs right and its output wrong in one execution, an op is convicted. One that overwrites its
      // inputs is only once the ops before it have passed.
      if (bound == last && (first == *last || !any_overlap(outputs_[*last], script_[*last].inputs(), true)))
        return pin(*last);
      if (first > *bound) first = 0;
      const bool has_moved = std::exchange(last, bound) != bound;
      if (first == *last) continue;
      const size_t middle = has_moved ? (first + *last - 1) / 2 : *last - 1;
      if (const auto earlier = await(middle, patience_for(found_.wrong, found_.tried), false)) {
        last = earlier;
      } else {
        first = middle + 1;
      }
    }
    return found_;
  }

 private:
  /// Taken on the host, since the device's own digests may be what is wrong.
  Digest digest_of_outputs(size_t position) const {
    Digest digest = 0;
    for (const Tensor& out : outputs_[position]) {
      digest = is_storage_type(out.type) ? mix(digest) + digest_of(backend_.read_widened(out), 0)
                                         : hash_bytes(backend_.read_values<std::byte>(out), digest);
    }
    return digest;
  }

  /// Runs the ops up to `last`. If the suspect then differs, returns the earliest op by which it must have gone wrong.
  std::optional<size_t> look(size_t last) {
    bench_.prepare(scene_.state, scene_.step, microbatch_);
    for (size_t i = 0; i <= last; ++i) backend_.run(script_[i]);
    std::vector<Digest> own(last + 1);
    for (size_t i = 0; i <= last; ++i) own[i] = reused_at_[i] > last ? digest_of_outputs(i) : 0;
    const std::optional<std::vector<Digest>> right = bench_.agreed(own);
    const std::vector<Digest> got = bench_.group.share(own, *bench_.suspect);
    if (!right) return std::nullopt;
    for (size_t i = 0; i <= last; ++i) {
      if (got[i] == (*right)[i]) continue;
      // What a later op has written over, wrongly, says nothing against this one.
      size_t later = i + 1;
      while (later <= last && !(got[later] != (*right)[later] && any_overlap(outputs_[i], outputs_[later], true)))
        ++later;
      if (later > last) return i;
    }
    return std::nullopt;
  }

  /// Looks until the suspect differs. `is_behind` says that the fault, if there is one, lies within these ops.
  std::optional<size_t> await(size_t last, int64_t patience, bool is_behind) {
    std::optional<size_t> bound;
    int64_t tries = 0;
    for (; tries < patience && !bound && !bench_.budget.is_spent(bench_.group); ++tries) bound = look(last);
    if (bound || is_behind) found_.tried += tries;
    found_.wrong += bound ? 1 : 0;
    found_.looks.push_back({static_cast<int64_t>(last), script_[last].address.text(), tries, bound.has_value()});
    return bound;
  }

  /// The last look ended on this op, and found it wrong.
  Recurrence pin(size_t position) {
    const Op& op = script_[position];
    const std::vector<std::string> names = output_names(op);
    for (size_t i = 0; i < names.size() && !found_.difference; ++i) {
      const Bytes own = backend_.read_values<std::byte>(outputs_[position][i]);
      const Bytes right = bench_.group.share(own, bench_.witnesses.front());
      if (bench_.group.index() == bench_.suspect)
        found_.difference = difference_of(names[i], outputs_[position][i], i == 0 ? op.piece.first : 0, right, own);
      found_.difference = bench_.group.share(found_.difference, *bench_.suspect);
    }
    found_.position = position;
    while (found_.wrong == found_.tried && found_.tried < kSteadyTries && !bench_.budget.is_spent(bench_.group)) {
      ++found_.tried;
      found_.wrong += look(position) ? 1 : 0;
    }
    return found_;
  }

  const Comparison& bench_;
  Backend& backend_;
  const StateBeforeStep& scene_;
  int microbatch_;
  std::vector<Op> script_;
  std::vector<std::vector<Tensor>> outputs_;
  /// For each op, the first that gives the memory of its outputs to another tensor.
  std::vector<size_t> reused_at_;
  Recurrence found_;
};

}  // namespace

void Comparison::prepare(const HostState& state, int64_t step, int microbatch) const {
  stepper.restore(state);
  stepper.backend().announce(step, group.seats());
  stepper.prime(step, microbatch);
}

int64_t patience_for(int64_t wrong, int64_t tried) {
  // Few counts overstate a rate that was only noticed because it struck.
  const double rate = static_cast<double>(wrong) / static_cast<double>(std::max<int64_t>(tried, 1)) / 2;
  return wrong == 0 ? kSteadyTries : std::clamp(tries_needed(rate, 0.999), kSteadyTries, kMostPatience);
}

Recurrence trace_fault(const Comparison& bench, const StateBeforeStep& scene, int microbatch,
                       const std::string& suspected, int64_t patience) {
  return Tracer(bench, scene, microbatch).run(suspected, patience);
}

}  // namespace lockstep
