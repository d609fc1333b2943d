#include "triage/campaign/workloads/specimen.h"

#include <algorithm>
#include <unordered_map>

#include "kernels/ops/json.h"
#include "kernels/support/console.h"
#include "triage/campaign/workloads/inference.h"
#include "triage/campaign/workloads/training.h"

namespace lockstep::campaign {

std::string kind_of(const Op& op) {
  const std::string name = op.address.name();
  if (op.address.place() == "head" && name.starts_with("logits")) return "output head";
  if (std::holds_alternative<PagedAttention>(op.kind)) return "attention";
  if (name == "mlp.activation" || name == "mlp.gate") return "activation function";
  const bool rounds_sums = std::holds_alternative<Map>(op.kind) && name != "cast";
  return rounds_sums ? "product" : std::string(kind_name(op));
}

void Specimen::seek(size_t position) {
  reset();
  for (const Saved& saved : saved_) {
    if (saved.made_by < position && saved.needed_until >= position) backend_.write(saved.tensor, saved.bytes);
  }
}

void Specimen::lead_into(size_t position) {
  if (const auto host = before_.find(position); host != before_.end()) host->second();
}

Output Specimen::finish(size_t position) {
  for (; position < ops_.size(); ++position) {
    lead_into(position);
    backend_.run(ops_[position]);
  }
  return observe();
}

std::optional<bool> Specimen::strike_at(const Place& place, const std::function<void()>& strike) {
  seek(place.next);
  strike();
  return std::nullopt;
}

void Specimen::take_reference(const Buffers& lasting, const Layout& layout, const Tensor& weights) {
  std::unordered_map<const Buffer*, size_t> last_use;
  for (size_t i = 0; i < ops_.size(); ++i) {
    for (const Tensor& input : ops_[i].inputs()) last_use[input.buffer] = i;
  }
  for (const auto& buffer : lasting.all()) last_use[buffer.get()] = ops_.size();
  const Stopwatch watch;
  reset();
  for (size_t i = 0; i < ops_.size(); ++i) {
    lead_into(i);
    backend_.run(ops_[i]);
    for (Tensor output : ops_[i].outputs()) {
      // It writes neighbouring rows here, and the rest of its output belongs to other ops.
      if (const auto* scatter = std::get_if<Scatter>(&ops_[i].kind))
        output = output.row_range(backend_.read_values<int32_t>(scatter->rows).front(), scatter->rows.rows);
      if (last_use[output.buffer] > i)
        saved_.push_back({output, backend_.read_values<std::byte>(output), i, last_use[output.buffer]});
    }
  }
  reference_ = observe();
  seconds_ = watch.seconds();
  list_outputs();
  list_weights(layout, weights);
}

void Specimen::list_outputs() {
  for (size_t i = 0; i < ops_.size(); ++i) {
    const Op& op = ops_[i];
    const Tensor output = op.outputs().front();
    const bool is_forward = op.address.phase() == "forward" || op.address.phase() == "recompute";
    // The loss is no tensor of the model's, except where it leaves the logits' gradient.
    const auto* loss = std::get_if<CrossEntropy>(&op.kind);
    const bool is_gradient = op.address.phase() == "backward" || (loss != nullptr && loss->gradient);
    const bool is_other = op.address.is_sums() || op.address.name() == "loss.sum";
    if (is_other || (!is_gradient && (!is_forward || loss != nullptr))) continue;
    places_.push_back({is_gradient ? Target::gradients : Target::activations, op.address.text(), "", kind_of(op),
                       op.address.place(), output, op.piece.first, i + 1});
  }
}

void Specimen::list_weights(const Layout& layout, const Tensor& weights) {
  for (const Parameter& parameter : layout.parameters()) {
    const auto is_it = [&](const Tensor& t) {
      return t.buffer == weights.buffer && t.offset < parameter.offset + parameter.size() &&
             parameter.offset < t.offset + t.extent();
    };
    const auto reader =
        std::ranges::find_if(ops_, [&](const Op& op) { return std::ranges::any_of(op.inputs(), is_it); });
    places_.push_back({Target::weights, "memory/all/weights", parameter.name(), "stored weights", parameter.place,
                       parameter.in(weights), parameter.offset, static_cast<size_t>(reader - ops_.begin())});
  }
}

std::unique_ptr<Specimen> make_specimen(const Settings& settings, const Scenario& scenario, int64_t input,
                                        Backend& backend) {
  std::unique_ptr<Specimen> specimen = scenario.work == Work::train
                                           ? std::make_unique<Training>(scenario, input, backend)
                                           : make_inference(settings, scenario, input, backend);
  if (const std::string& failure = specimen->reference().failure; !failure.empty()) {
    fail(Exit::reproducible, "{}: {} fails ({}) on input {} with no fault at all; try another precision",
         settings.source, scenario.name(), failure, input);
  }
  return specimen;
}

}  // namespace lockstep::campaign
