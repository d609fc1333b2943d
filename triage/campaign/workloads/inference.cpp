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

Batch window_of(const Scenario& scenario, int64_t length, int64_t input) {
  const Split& split = scenario.data->validation().predictions() >= length ? scenario.data->validation()
                                                                           : scenario.data->sources().front();
  if (split.predictions() < length) refuse("{}: has fewer than {} tokens", split.corpus->name(), length + 1);
  Batch text;
  split.append_window(input % (split.predictions() / length), length, text);
  return text;
}

/// What all have: the weights, and some sequences of tokens.
class Forward : public Specimen {
 protected:
  Forward(const Scenario& scenario, Batch text, int64_t sequences, Backend& backend)
      : Specimen(backend), model_(scenario.config.model), start_(*scenario.start), text_(std::move(text)) {
    const int64_t rows = std::ssize(text_.tokens);
    inputs_ = {.weights = buffers_.add(scenario.config.train.precision, 1, start_.state.parameters()),
               .tokens = buffers_.add(Type::int32, rows, 1),
               .targets = buffers_.add(Type::int32, rows, 1),
               .angles = model_.rotates() ? buffers_.add(Type::fp32, rows / sequences, model_.head_size) : Tensor(),
               .sequences = sequences,
               .arithmetic = scenario.config.inference_arithmetic()};
  }

  void add_program(OpList list) { add_ops(programs_.emplace_back(backend_, std::move(list)).ops()); }

  void begin(const std::function<void()>& write_more = {}) {
    buffers_.allocate(backend_);
    if (write_more) write_more();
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

class Evaluation : public Forward {
 public:
  Evaluation(const Scenario& scenario, Batch text, Backend& backend)
      : Forward(scenario, std::move(text), 1, backend), losses_(buffers_.add(Type::fp32, inputs_.tokens.rows, 1)) {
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

/// Its one token is the ending that it picks.
class Choice : public Forward {
 public:
  Choice(const Scenario& scenario, const ChoiceItem& item, Backend& backend)
      : Forward(scenario, batch_for(item, scenario.config.model), std::ssize(item.endings), backend),
        item_(item),
        losses_(buffers_.add(Type::fp32, inputs_.tokens.rows, 1)) {
    add_program(scoring_ops(model_, inputs_, losses_));
    begin();
  }

 private:
  void reset() override {}

  Output observe() override {
    const auto losses = backend_.read_values<float>(losses_);
    const auto chosen = static_cast<int32_t>(best_ending(item_, losses, false));
    return {is_finite(losses) ? "" : "nan", losses, {chosen}, 0, chosen == item_.label};
  }

  const ChoiceItem& item_;
  Tensor losses_;
};

/// The last `count` of the text's tokens are generated. If it `has_answer`, they are the right ones.
class Generation : public Forward {
 public:
  Generation(const Scenario& scenario, Batch text, int64_t count, bool has_answer, Backend& backend)
      : Forward(scenario, std::move(text), 1, backend),
        prompt_(inputs_.tokens.rows - count),
        has_answer_(has_answer),
        logits_(buffers_.add(inputs_.weights.type, count, model_.vocab)) {
    const int64_t length = inputs_.tokens.rows, width = 2 * model_.key_width();
    const Tensor cache = buffers_.add(inputs_.weights.type, length, cache_width(model_));
    const Tensor counting = buffers_.add(Type::int32, length, 1), zeros = buffers_.add(Type::int32, length, 1);
    for (int64_t turn = 0; turn < count; ++turn) {
      const int64_t first = turn == 0 ? 0 : prompt_ + turn - 1, rows = turn == 0 ? prompt_ : 1;
      ModelInputs inputs = inputs_;
      inputs.tokens = inputs_.tokens.row_range(first, rows);
      for (int64_t layer = 0; turn > 0 && layer < model_.layers; ++layer) {
        places_.push_back({Target::cache, "memory/all/cache", fmt::format("layer.{}.cache", layer), "key/value cache",
                           std::to_string(layer), cache.row_range(0, first).column_range(layer * width, width), 0,
                           ops_.size()});
      }
      if (turn > 0) {
        before_[ops_.size()] = [this, turn, token = inputs.tokens] {
          backend_.write_value(token, likeliest(backend_.read_widened(logits_.row_range(turn - 1, 1))));
        };
      }
      const Tensor positions = counting.row_range(first, rows);
      const Decoding in_one_page{cache,
                                 length,
                                 positions,
                                 zeros.row_range(0, rows),
                                 zeros.row_range(0, 1),
                                 positions,
                                 counting.row_range(rows - 1, 1)};
      add_program(decoding_ops(model_, inputs, in_one_page, logits_.row_range(turn, 1)));
    }
    begin([&] {
      std::vector<int32_t> numbers(length);
      std::iota(numbers.begin(), numbers.end(), 0);
      backend_.write_values(counting, numbers);
    });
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
    if (has_answer_) output.is_right = std::ranges::equal(output.tokens, std::span(text_.tokens).subspan(prompt_));
    return output;
  }

  int64_t prompt_;
  bool has_answer_;
  Tensor logits_;
};

}  // namespace

std::unique_ptr<Specimen> make_inference(const Settings& settings, const Scenario& scenario, int64_t input,
                                         Backend& backend) {
  const Architecture& model = scenario.config.model;
  if (scenario.work >= Work::choose) {
    const ChoiceItem& item = (*scenario.items)[input % std::ssize(*scenario.items)];
    if (scenario.work == Work::choose) return std::make_unique<Choice>(scenario, item, backend);
    const std::vector<int32_t>& answer = item.endings[item.label];
    const int64_t kept = std::min(std::ssize(item.context), model.positions - std::ssize(answer));
    if (kept == 0)
      refuse("{}: an answer of model '{}' leaves no position for its context", settings.source, scenario.model);
    Batch text{{item.context.end() - kept, item.context.end()}, std::vector<int32_t>(kept + answer.size())};
    text.tokens.insert(text.tokens.end(), answer.begin(), answer.end());
    return std::make_unique<Generation>(scenario, text, std::ssize(answer), true, backend);
  }
  const int64_t length = settings.tokens > 0 ? settings.tokens : model.context;
  if (length > model.positions)
    refuse("{}: 'tokens' is {}, and model '{}' has {} positions", settings.source, length, scenario.model,
           model.positions);
  if (scenario.work == Work::evaluate)
    return std::make_unique<Evaluation>(scenario, window_of(scenario, length, input), backend);
  if (settings.new_tokens >= length)
    refuse("{}: 'new_tokens' ({}) leaves none of the {} tokens for a prompt", settings.source, settings.new_tokens,
           length);
  return std::make_unique<Generation>(scenario, window_of(scenario, length, input), settings.new_tokens, false,
                                      backend);
}

}  // namespace lockstep::campaign
