#include "triage/diagnosis/reproduce.h"

#include <algorithm>

#include "kernels/inventory/facts.h"
#include "kernels/numbers/philox.h"
#include "kernels/ops/json.h"
#include "trainer/step/known_blocks.h"

namespace lockstep {
namespace {

/// An output of more elements is first tried in part.
constexpr int64_t kPartElements = 1 << 18;
/// A fault may wait for values of some size, so the synthetic weights are tried at these multiples of the initial ones.
constexpr std::array kWeightScales = {1.F, 4.F, 16.F};

/// A state that has nothing of the run's but its shape and its scalars.
HostState synthetic_state(const Stepper& stepper, const StateScalars& scalars, size_t variant) {
  HostState state{scalars, std::vector<float>(HostState::kParts * stepper.layout().size())};
  initialize_weights(stepper.layout(), variant, state.weights());
  const int64_t size = state.parameters();
  for (int64_t i = 0; i < size; ++i) {
    const auto [first, second] = random_bits(variant, Purpose::testing, 0, i);
    const auto moment = static_cast<float>(unit_interval(first) - 0.5) * 0x1p-10F;
    state.values[i] =
        (state.values[i] + static_cast<float>(unit_interval(second) - 0.5) * 0x1p-6F) * kWeightScales.at(variant);
    state.values[size + i] = moment;
    state.values[2 * size + i] = moment * moment + 0x1p-24F;
  }
  return state;
}

void feed_synthetic_tokens(Stepper& stepper, size_t variant) {
  const ModelInputs& inputs = stepper.ops().inputs;
  for (const auto& [tensor, stream] : {std::pair{inputs.tokens, 1}, {inputs.targets, 2}}) {
    std::vector<int32_t> tokens(tensor.size());
    for (int64_t i = 0; i < tensor.size(); ++i)
      tokens[i] =
          static_cast<int32_t>(random_bits(variant, Purpose::testing, stream, i)[0] % stepper.config().model.vocab);
    stepper.backend().write_values(tensor, tokens);
  }
}

/// The same op for a part of a large output that has `element` in it, if its parts are independent.
std::optional<Op> part_of(Op op, int64_t element) {
  const Tensor out = op.outputs().front();
  if (out.size() <= kPartElements) return std::nullopt;
  const int64_t own = std::clamp<int64_t>(element - op.piece.first, 0, out.size() - 1);
  const bool by_rows = out.columns <= kPartElements;
  const int64_t rows = kPartElements / std::min(out.columns, kPartElements);
  const int64_t first = by_rows ? own / out.columns / rows * rows * out.columns : own / kPartElements * kPartElements;
  const auto cut = [&](std::initializer_list<Tensor*> tensors) {
    for (Tensor* t : tensors) {
      if (!*t) continue;
      *t = by_rows ? t->row_range(first / out.columns, std::min(rows, out.rows - first / out.columns))
                   : t->reshaped(1, out.size()).column_range(first, std::min(kPartElements, out.size() - first));
    }
    op.piece = {op.piece.first + first, std::max(op.piece.total, out.size())};
    return op;
  };
  if (auto* k = std::get_if<Hold>(&op.kind)) return cut({&k->held});
  if (auto* k = std::get_if<Clear>(&op.kind)) return cut({&k->out});
  if (auto* k = std::get_if<Map>(&op.kind); k != nullptr && (by_rows || out.rows == 1))
    return cut({&k->out, &k->a, &k->b, &k->c});
  if (auto* k = std::get_if<AdamW>(&op.kind)) {
    k->decayed = std::clamp<int64_t>(k->decayed - first, 0, kPartElements);
    return cut({&k->weights, &k->m, &k->v, &k->sum});
  }
  if (!by_rows) return std::nullopt;
  // Tensor cores have an algorithm for each shape, and the bits change with it.
  if (auto* k = std::get_if<Product>(&op.kind); k != nullptr && k->math != Math::tensor_core)
    return cut({&k->out, &k->a, &k->start, &k->residual});
  if (auto* k = std::get_if<CrossEntropy>(&op.kind); k != nullptr && k->gradient)
    return cut({&k->gradient, &k->losses, &k->logits, &k->targets});
  return std::nullopt;
}

class Maker {
 public:
  Maker(const Comparison& bench, const StateBeforeStep& scene, int microbatch, size_t position)
      : bench_(bench),
        backend_(bench.stepper.backend()),
        scene_(scene),
        microbatch_(microbatch),
        script_(bench.stepper.script()),
        position_(position) {}

  const Op& op() const { return script_[position_]; }

  /// Has a witness pose `op`, on real inputs or on synthetic ones, and every member try it.
  std::optional<Reproducer> pose(const Op& op, std::optional<size_t> variant, int64_t tries) const {
    Group& group = bench_.group;
    Reproducer made{.posed = {},
                    .observed = {},
                    .synthetic = variant.has_value(),
                    .step = scene_.step,
                    .numerics_version = kNumericsVersion,
                    .tensor_core_class = {}};
    if (group.index() == bench_.witnesses.front()) {
      bench_.prepare(variant ? synthetic_state(bench_.stepper, scene_.state.scalars, *variant) : scene_.state,
                     scene_.step, microbatch_);
      if (variant) feed_synthetic_tokens(bench_.stepper, *variant);
      for (size_t i = 0; i < position_; ++i) backend_.run(script_[i]);
      made.posed = Case(backend_, op).data();
    }
    made.posed = group.share(made.posed, bench_.witnesses.front());
    Case posed(made.posed);
    Trial own = try_case(posed, backend_, group.self(), scene_.step, [&](const Trial& t) { return t.tries < tries; });
    const Bytes counts = pack(own.tries, own.failures);
    if (bench_.agreed(counts) != pack(tries, int64_t{0})) return std::nullopt;

    Value facts = device_facts(group.self().device, backend_);
    facts.set("tries", own.tries);
    facts.set("failures", own.failures);
    made.control = group.share(to_json(facts), bench_.witnesses.back());
    if (bench_.suspect) {
      made.suspect = group.share(to_json(facts), *bench_.suspect);
      made.observed = group.share(own.observed, *bench_.suspect);
    }
    return made;
  }

 private:
  const Comparison& bench_;
  Backend& backend_;
  const StateBeforeStep& scene_;
  int microbatch_;
  std::vector<Op> script_;
  size_t position_;
};

/// The expected outputs with `known` put into them, if it is all of the difference and they have its right bits.
std::vector<Bytes> as_observed(const CaseData& data, const Op& op, const Difference& known) {
  const std::vector<std::string> names = output_names(op);
  const size_t named = std::ranges::find(names, known.output) - names.begin();
  const size_t output = named < names.size() ? named : 0;
  const Tensor out = op.outputs()[output];
  std::vector<Bytes> observed = data.expected;
  for (const WrongElement& element : known.elements) {
    const int64_t index = element.index - (output == 0 ? op.piece.first : 0);
    if (known.count > Difference::kMostElements || index < 0 || index >= out.size() ||
        element_bits(out.type, observed[output], index) != element.expected)
      return {};
    std::memcpy(&observed[output][index * size_of(out.type)], &element.observed, size_of(out.type));
  }
  return observed;
}

}  // namespace

std::optional<std::string> prepare_for(const Reproducer& file, const Case& posed, Backend& backend) {
  if (file.numerics_version != kNumericsVersion)
    return fmt::format("the file has numerics version {}, and this Lockstep {}", file.numerics_version,
                       kNumericsVersion);
  if (const Math math = posed.op().math(); is_block_math(math) && backend.gpu_stream() != nullptr) {
    // The GPU that the file names has trained in this math, and so is known to have its blocks.
    const Value suspect = parse_json(file.suspect.empty() ? "{}" : file.suspect, "its suspect");
    const bool is_suspect = text_or_empty(suspect["hardware"]) == gpu_user().seat.device.hardware;
    if (const auto mismatch = is_suspect ? std::nullopt : test_blocks(backend, math))
      return why_blocks_differ(backend, math, *mismatch);
    // A fault in the library's kernel would be passed over, and our own kernel would then seem to clear the GPU.
    const ProbedProducts probed = backend.prepare({posed.op()});
    if (!probed.without_library.empty() && probed.wrong.empty())
      return "cuBLASLt is missing here or fails its order probe, so the product may not run as it did in training";
  }
  if (file.tensor_core_class.empty() || posed.op().math() != Math::tensor_core) return std::nullopt;
  if (file.tensor_core_class != backend.tensor_core_class())
    return fmt::format("its expected bits hold only on tensor cores of class '{}'", file.tensor_core_class);
  Algorithms algorithms;
  const Value stored = parse_json(file.algorithms, "its algorithms");
  for (const auto& [shape, algorithm] : stored.members()) algorithms[shape] = algorithm.text();
  backend.pin_algorithms({}, algorithms);
  return std::nullopt;
}

Trial try_case(Case& posed, Backend& backend, const Seat& seat, int64_t step,
               const std::function<bool(const Trial&)>& goes_on) {
  posed.load(backend);
  Trial trial;
  for (; goes_on(trial); ++trial.tries) {
    backend.announce(step, {&seat, 1});
    std::vector<Bytes> outputs = posed.run(backend);
    if (posed.compare(outputs) && trial.failures++ == 0) trial.observed = std::move(outputs);
  }
  return trial;
}

std::optional<Difference> difference_in(const Case& posed, const std::vector<Bytes>& observed) {
  const std::optional<Mismatch> first = observed.empty() ? std::nullopt : posed.compare(observed);
  if (!first) return std::nullopt;
  const Op& op = posed.op();
  return difference_of(output_names(op)[first->output], op.outputs()[first->output],
                       first->output == 0 ? op.piece.first : 0, posed.data().expected[first->output],
                       observed[first->output]);
}

std::optional<Reproducer> make_reproducer(const Comparison& bench, const StateBeforeStep& scene, int microbatch,
                                          size_t position, const std::optional<Difference>& known, int64_t patience) {
  const Maker maker(bench, scene, microbatch, position);
  std::vector<Op> ops = {maker.op()};
  if (const auto part = known ? part_of(maker.op(), known->elements.front().index) : std::nullopt)
    ops.insert(ops.begin(), *part);
  for (size_t variant = 0; variant <= kWeightScales.size() && patience > 0; ++variant) {
    for (const Op& op : ops) {
      auto made = maker.pose(op, variant < kWeightScales.size() ? std::optional(variant) : std::nullopt, patience);
      if (made && !made->observed.empty()) return made;
    }
  }
  std::optional<Reproducer> made = maker.pose(ops.front(), std::nullopt, patience_for(0, 0));
  if (made && made->observed.empty() && known) made->observed = as_observed(made->posed, ops.front(), *known);
  return made;
}

}  // namespace lockstep
