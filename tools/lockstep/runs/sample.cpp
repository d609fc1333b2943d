#include <algorithm>
#include <sstream>

#include "tools/lockstep/verification.h"
#include "trainer/inference/batcher.h"
#include "trainer/serving/server.h"
#include "trainer/serving/text_codec.h"
#include "trainer/step/known_blocks.h"

namespace lockstep {
namespace {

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

/// A sample is a chain of requests. When the cache is full, the next starts again from the later half of the text.
class SampleClient : public Client {
 public:
  SampleClient(Request whole, int64_t capacity, std::function<void(int32_t)> on_token)
      : whole_(std::move(whole)), capacity_(capacity), on_token_(std::move(on_token)), text_(whole_.prompt) {}

  /// Once the one before has been answered.
  std::optional<Request> next() const {
    const int64_t made = std::ssize(text_) - std::ssize(whole_.prompt);
    if (made == whole_.length || failure_ || (made > 0 && std::ranges::count(whole_.stops, text_.back()) > 0))
      return std::nullopt;
    Request request = whole_;
    const int64_t kept = std::min(std::ssize(text_), made == 0 ? capacity_ : (capacity_ + 1) / 2);
    request.prompt.assign(text_.end() - kept, text_.end());
    request.length = std::min(whole_.length - made, capacity_ + 1 - kept);
    request.first_index = made;
    return request;
  }
  void add(int32_t token) {
    text_.push_back(token);
    on_token_(token);
  }

  std::optional<std::vector<Request>> take(int64_t /*room*/, bool is_idle) override {
    if (!is_idle) return std::vector<Request>();
    const std::optional<Request> request = next();
    return request ? std::optional(std::vector{*request}) : std::nullopt;
  }
  void answer(const Answered& answer, const Seat& /*seat*/, bool /*is_verified*/) override {
    for (const int32_t token : answer.tokens) add(token);
  }
  void fail(const Request& /*request*/, const std::string& why) override { failure_ = why; }
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  Request whole_;
  int64_t capacity_;
  std::function<void(int32_t)> on_token_;
  std::vector<int32_t> text_;
  std::optional<std::string> failure_;
};

class Sample : public Command {
 public:
  Help help() const override {
    return {"sample", "Generate text or token ids", "lockstep sample runs/a --prompt 'ROMEO:' --length 200 --seed 3",
            true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", target_, "A run, a checkpoint, a Hugging Face folder, or a name on the hub");
    arguments.optional("--prompt", prompt_, "TEXT",
                       "The beginning, as text (default: a newline, or the model's first token)");
    arguments.optional("--prompt-ids", prompt_ids_, "IDS", "The beginning as token ids, such as 464,3290");
    arguments.integer("--length", length_, 0, 1 << 24, "Tokens to generate (default: 200)");
    arguments.integer("--seed", seed_, 0, StepRange::kOpen, "The same seed gives the same sample (default: 0)");
    arguments.real("--temperature", sampling_.temperature, "0 always takes the likeliest token (default: 1)");
    arguments.integer("--top-k", top_k_, 0, 1 << 24, "Draw only from this many likeliest tokens (default: all)");
    arguments.flag("--ids", ids_, "Print token ids, as is the default without --prompt for more than 256 of them");
    arguments.flag("--verify", verifies_, "Have a second device check the sample, and exit with 10 if one erred");
  }

  Exit run(Job& job) override {
    job.take_devices(verifies_ ? Job::Quarantine::idles : Job::Quarantine::only_warns);
    Backend& backend = job.start_backend(job.world());
    sampling_.seed = seed_.value_or(0);
    sampling_.top_k = top_k_.value_or(0);
    if (!verifies_) return job.once([&] { return generate(job, *solo_group(job.world().self()), backend); });
    return generate(job, job.world(), backend);
  }

 private:
  Request request_for(const Config& config, TextCodec& codec) {
    if (prompt_ && prompt_ids_) refuse("give --prompt or --prompt-ids, not both");
    Request request{.length = length_.value_or(200), .sampling = sampling_};
    prompt_ ? codec.set_text(request, *prompt_) : codec.set_ids(request, parse_ids(prompt_ids_.value_or("")));
    if (prompt_) request.stops = codec.stops();
    if (ids_) request.vocab = 0;
    as_text_ = !ids_ && !prompt_ids_ && (prompt_ || config.model.vocab <= TextCodec::kByteVocab);
    return request;
  }

  Exit generate(const Job& job, Group& group, Backend& backend) {
    std::optional<SavedModel> saved;
    std::optional<TextCodec> codec;
    Request whole;
    group.run_checked([&] {
      job.check_decoding_faults(saved.emplace(target_, job.console()).config, true);
      if (group.index() == 0) whole = request_for(saved->config, codec.emplace(saved->config));
    });
    whole = group.share(whole, 0);
    const Config& config = saved->config;
    require_right_blocks(backend, config.train.math, group);
    backend.announce(saved->step.value_or(0), job.world().seats());
    Verification verification;
    if (verifies_) verification.findings = test_lone_device(job, backend, config);
    if (as_text_ && !job.wants_json()) write_out(prompt_.value_or(""));

    const int64_t capacity = std::min(std::ssize(whole.prompt) + whole.length, config.model.positions);
    tokens_ = whole.prompt;
    shown_ = tokens_.size();
    SampleClient client(whole, capacity, [&](int32_t token) {
      tokens_.push_back(token);
      show(job, *codec, false);
    });
    const ServerSettings settings{.sizes = sizes_for(config, 1, capacity), .shadow = 1};
    if (verifies_) {
      const Served served =
          serve(*saved, {.settings = settings, .fleet = Fleet::shared_folder(), .drill = job.is_drill()}, client, group,
                backend);
      verification.is_verified = served.answers > 0 && served.verified == served.answers;
      append(verification.findings, served.findings);
      if (served.unsettled > 0) verification.give_up("the devices could not agree on the sample");
    } else {
      run_alone(*saved, settings.sizes, client, backend);
    }
    group.run_checked([&] {
      if (group.index() != 0) return;
      if (client.failure()) fail(Exit::failed, "{}", *client.failure());
      show(job, *codec, true);
      Value json = Value::map({{"prompt", Value::list_of(whole.prompt)},
                               {"tokens", Value::list_of(std::span(tokens_).subspan(whole.prompt.size()))},
                               {"text", as_text_ ? Value(text_) : Value()}});
      if (!job.wants_json()) write_out("\n");
      if (verifies_) verification.tell(job, json);
      job.print(json, "");
    });
    return verification.exit();
  }

  static void run_alone(const SavedModel& saved, const DecoderSizes& sizes, SampleClient& client, Backend& backend) {
    Buffers buffers;
    const Tensor weights = buffers.add(saved.config.train.precision, 1, saved.state.parameters);
    buffers.allocate(backend);
    upload_weights(saved.state, saved.config.source, backend, weights);
    Batcher batcher(saved.config, backend, weights, {sizes});
    batcher.on_token = [&](int32_t token) { client.add(token); };
    while (const std::optional<Request> request = client.next()) {
      for (batcher.add(0, *request); !batcher.is_idle();) {
        for (const Completion& done : batcher.run_pass()) {
          if (done.result.out_of_range) client.fail(*request, why_no_answer({*request, done.tokens}));
        }
      }
    }
  }

  /// Prints the tokens that have not been, unless they end within a character.
  void show(const Job& job, TextCodec& codec, bool is_last) {
    const std::span<const int32_t> all = tokens_, fresh = all.subspan(shown_);
    if (fresh.empty()) return;
    const std::string piece =
        as_text_ ? codec.decode(all.first(shown_), fresh) : (text_.empty() ? "" : " ") + std::to_string(fresh.front());
    if (as_text_ && codec.has_tokenizer() && !is_last && piece.ends_with("\xef\xbf\xbd")) return;
    shown_ = tokens_.size();
    text_ += piece;
    if (!job.wants_json()) write_out(piece);
  }

  std::string target_;
  std::optional<std::string> prompt_;
  std::optional<std::string> prompt_ids_;
  std::optional<int64_t> length_;
  std::optional<int64_t> seed_;
  std::optional<int64_t> top_k_;
  Sampling sampling_;
  bool ids_ = false;
  bool verifies_ = false;
  bool as_text_ = false;
  /// The prompt and the sample, of which `shown_` have been printed, the sample's as `text_`.
  std::vector<int32_t> tokens_;
  size_t shown_ = 0;
  std::string text_;
};

}  // namespace

std::unique_ptr<Command> sample_subcommand() { return std::make_unique<Sample>(); }

}  // namespace lockstep
