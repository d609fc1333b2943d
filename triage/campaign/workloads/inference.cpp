#include "triage/campaign/workloads/inference.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "model/transformer.h"

namespace lockstep::campaign {
namespace {

int32_t likeliest(std::span<const float> logits) {
  return static_cast<int32_t>(std::ranges::max_element(logits) - logits.begin());
}

bool is_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// What both have: the weights, and one window of the data.
class Inference : public Specimen {
 protected:
  Inference(const Scenario& scenario, int64_t length, int64_t input, Backend& backend)
      : Specimen(backend), model_(scenario.config.model), start_(*scenario.start) {
    const Split& split =
        scenario.data->validation().predictions() >= length ? scenario.data->validation() : scenario.data->training();
    if (split.predictions() < length) refuse("{}: has fewer than {} tokens", split.corpus->name(), length + 1);
    split.append_window(input % (split.predictions() / length), length, text_);
    inputs_ = {.weights = buffers_.add(scenario.config.train.precision, 1, start_.state.parameters()),
               .tokens = buffers_.add(Type::int32, length, 1),
               .targets = buffers_.add(Type::int32, length, 1),
               .angles = model_.rotates() ? buffers_.add(Type::fp32, length, model_.head_size) : Tensor()};
  }

  void add_program(OpList list) { add_ops(programs_.emplace_back(backend_, std::move(list)).ops()); }

  void begin() {
    buffers_.allocate(backend_);
    backend_.write_rounded(inputs_.weights, start_.state.weights());
    backend_.write_values(inputs_.tokens, text_.tokens);
    backend_.write_values(inputs_.targets, text_.targets);
    if (inputs_.angles) backend_.write_values(inputs_.angles, rope_angles(model_, inputs_.angles.rows));
    take_reference(buffers_, Layout(model_), inputs_.weights);
  }

  const Architecture& model_;
  const Checkpoint& start_;
  Batch text_;
  Buffers buffers_;
  ModelInputs inputs_;

 private:
  std::deque<Program> programs_;
};

class Evaluation : public Inference {
 public:
  Evaluation(const Scenario& scenario, int64_t length, int64_t input, Backend& backend)
      : Inference(scenario, length, input, backend), losses_(buffers_.add(Type::fp32, length, 1)) {
    add_program(scoring_ops(model_, inputs_, losses_));
    for (size_t i = 0; i < ops_.size(); ++i) {
      if (const auto* loss = std::get_if<CrossEntropy>(&ops_[i].kind)) before_[i] = [this, loss] { predict(*loss); };
    }
    begin();
  }

 private:
  void predict(const CrossEntropy& op) {
    for (int64_t row = 0; row < op.logits.rows; ++row)
      predicted_[op.losses.offset + row] = likeliest(backend_.read_widened(op.logits.row_range(row, 1)));
  }

  void reset() override {
    predicted_ = reference().tokens;
    predicted_.resize(losses_.rows);
  }

  Output observe() override {
    const auto losses = backend_.read_values<float>(losses_);
    return {is_finite(losses) ? "" : "nan", losses, predicted_,
            std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size())};
  }

  Tensor losses_;
  std::vector<int32_t> predicted_;
};

class Generation : public Inference {
 public:
  Generation(const Scenario& scenario, int64_t length, int64_t count, int64_t input, Backend& backend)
      : Inference(scenario, length, input, backend),
        prompt_(length - count),
        logits_(buffers_.add(inputs_.weights.type, count, model_.vocab)) {
    const Tensor cache = buffers_.add(inputs_.weights.type, model_.layers * length, 2 * model_.key_width());
    for (int64_t turn = 0; turn < count; ++turn) {
      const int64_t first = turn == 0 ? 0 : prompt_ + turn - 1;
      ModelInputs inputs = inputs_;
      inputs.tokens = inputs_.tokens.row_range(first, turn == 0 ? prompt_ : 1);
      for (int64_t layer = 0; turn > 0 && layer < model_.layers; ++layer) {
        places_.push_back({Target::cache, "memory/all/cache", fmt::format("layer.{}.cache", layer), "key/value cache",
                           std::to_string(layer), cache.row_range(layer * length, first), 0, ops_.size()});
      }
      if (turn > 0) {
        before_[ops_.size()] = [this, turn, token = inputs.tokens] {
          backend_.write_value(token, likeliest(backend_.read_widened(logits_.row_range(turn - 1, 1))));
        };
      }
      add_program(decoding_ops(model_, inputs, cache, first, logits_.row_range(turn, 1)));
    }
    begin();
  }

 private:
  void reset() override {
    if (!reference().tokens.empty())
      backend_.write_values(inputs_.tokens.row_range(prompt_, logits_.rows), reference().tokens);
  }

  Output observe() override {
    Output output{"", backend_.read_widened(logits_), {}};
    if (!is_finite(output.values)) output.failure = "nan";
    for (int64_t turn = 0; turn < logits_.rows; ++turn)
      output.tokens.push_back(likeliest(std::span(output.values).subspan(turn * model_.vocab, model_.vocab)));
    return output;
  }

  int64_t prompt_;
  Tensor logits_;
};

}  // namespace

std::unique_ptr<Specimen> make_inference(const Settings& settings, const Scenario& scenario, int64_t input,
                                         Backend& backend) {
  const Architecture& model = scenario.config.model;
  const int64_t length = settings.tokens > 0 ? settings.tokens : model.context;
  if (length > model.positions)
    refuse("{}: 'tokens' is {}, and model '{}' has {} positions", settings.source, length, scenario.model,
           model.positions);
  if (scenario.work == Work::evaluate) return std::make_unique<Evaluation>(scenario, length, input, backend);
  if (settings.new_tokens >= length)
    refuse("{}: 'new_tokens' ({}) leaves none of the {} tokens for a prompt", settings.source, settings.new_tokens,
           length);
  return std::make_unique<Generation>(scenario, length, settings.new_tokens, input, backend);
}

}  // namespace lockstep::campaign
