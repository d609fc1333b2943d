#include <algorithm>
#include <sstream>

#include "tools/lockstep/job.h"
#include "trainer/inference/decoder.h"
#include "trainer/inference/saved_model.h"
#include "trainer/step/known_blocks.h"

namespace lockstep {
namespace {

constexpr int64_t kByteVocab = 256;

std::vector<int32_t> parse_ids(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
  std::istringstream words(text);
  std::vector<int32_t> ids;
  for (std::string word; words >> word;) {
    const auto id = parse_integer(word);
    if (!id || !std::in_range<int32_t>(*id)) refuse("--prompt-ids: '{}' is not a token id", word);
    ids.push_back(static_cast<int32_t>(*id));
  }
  return ids;
}

class Sample : public Command {
 public:
  Help help() const override {
    return {"sample", "Generate text or token ids", "lockstep sample runs/a --prompt 'ROMEO:' --length 200 --seed 3",
            true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", target_, "A run, a checkpoint, or a Hugging Face folder");
    arguments.optional("--prompt", prompt_, "TEXT", "The beginning, for a model of bytes (default: a newline)");
    arguments.optional("--prompt-ids", prompt_ids_, "IDS", "The beginning as token ids, such as 464,3290");
    arguments.integer("--length", length_, 0, 1 << 24, "Tokens to generate (default: 200)");
    arguments.integer("--seed", seed_, 0, StepRange::kOpen, "The same seed gives the same sample (default: 0)");
    arguments.real("--temperature", sampling_.temperature, "0 always takes the likeliest token (default: 1)");
    arguments.integer("--top-k", top_k_, 0, 1 << 24, "Draw only from this many likeliest tokens (default: all)");
    arguments.flag("--ids", ids_, "Print token ids, as is the default for more than 256 of them");
  }

  Exit run(Job& job) override {
    job.take_devices();
    Backend& backend = job.start_backend(job.world());
    sampling_.seed = seed_.value_or(0);
    sampling_.top_k = top_k_.value_or(0);
    return job.once([&] {
      const SavedModel saved(target_, job.console());
      job.check_faults(saved.config);
      require_right_blocks(backend, saved.config.train.math, *solo_group(job.world().self()));
      backend.announce(saved.step.value_or(0), job.world().seats());
      generate(saved, backend, job);
      return Exit::done;
    });
  }

 private:
  std::vector<int32_t> prompt_for(const Config& config) const {
    const int64_t vocab = config.model.vocab;
    if (prompt_ && prompt_ids_) refuse("give --prompt or --prompt-ids, not both");
    if (prompt_ && !config.model_from.empty() && vocab > kByteVocab) {
      refuse(
          "--prompt is read as bytes, and this model has a tokenizer of its own; give --prompt-ids, which "
          "tools/tokenize_data.py --encode prints");
    }
    std::vector<int32_t> tokens = parse_ids(prompt_ids_.value_or(""));
    for (const char byte : prompt_.value_or("")) tokens.push_back(static_cast<unsigned char>(byte));
    if (tokens.empty()) {
      const Value& beginning = config.imported["config"]["bos_token_id"];
      const bool has_beginning = beginning.kind() == Value::Kind::integer && beginning.integer() < vocab;
      tokens.push_back(static_cast<int32_t>(has_beginning ? beginning.integer() : '\n' % vocab));
    }
    for (const int32_t token : tokens) {
      if (token < 0 || token >= vocab) refuse("the prompt holds token {}, outside the vocabulary of {}", token, vocab);
    }
    return tokens;
  }

  void generate(const SavedModel& saved, Backend& backend, const Job& job) const {
    const Architecture& model = saved.config.model;
    const std::vector<int32_t> prompt = prompt_for(saved.config);
    const int64_t length = length_.value_or(200);
    const bool as_bytes = !ids_ && !prompt_ids_ && (model.vocab <= kByteVocab || prompt_);
    Buffers buffers;
    Decoder decoder(saved.config, backend, saved.upload(backend, buffers), std::ssize(prompt) + length);
    std::vector<int32_t> tokens;
    std::string text;
    if (as_bytes && !job.wants_json()) write_out(prompt_.value_or(""));
    for (int64_t i = 0; i < length; ++i) {
      std::vector<float> logits =
          decoder.feed(i == 0 ? std::span(prompt) : std::span<const int32_t>(&tokens.back(), 1));
      if (as_bytes) logits.resize(std::min(model.vocab, kByteVocab));
      tokens.push_back(draw_token(logits, sampling_, i));
      const std::string piece = as_bytes ? std::string(1, static_cast<char>(tokens.back()))
                                         : (i == 0 ? "" : " ") + std::to_string(tokens.back());
      text += piece;
      if (!job.wants_json()) write_out(piece);
    }
    job.print(Value::map({{"prompt", Value::list_of(prompt)},
                          {"tokens", Value::list_of(tokens)},
                          {"text", as_bytes ? Value(text) : Value()}}),
              "\n");
  }

  std::string target_;
  std::optional<std::string> prompt_;
  std::optional<std::string> prompt_ids_;
  std::optional<int64_t> length_;
  std::optional<int64_t> seed_;
  std::optional<int64_t> top_k_;
  Sampling sampling_;
  bool ids_ = false;
};

}  // namespace

std::unique_ptr<Command> sample_subcommand() { return std::make_unique<Sample>(); }

}  // namespace lockstep
