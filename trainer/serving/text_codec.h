// How a model's prompts and answers are text: through its tokenizer, or as bytes.
#pragma once

#include "checkpoint/ledger/records.h"
#include "trainer/config/config.h"
#include "trainer/data/tokenizer.h"

namespace lockstep {

class TextCodec {
 public:
  static constexpr int64_t kByteVocab = 256;

  explicit TextCodec(const Config& config);

  bool has_tokenizer() const { return !folder_.empty(); }
  /// Starts the tokenizer, if there is one, or refuses.
  void start();
  /// Both give `request` its prompt, and refuse one that the model cannot take. An empty one is the model's beginning.
  void set_text(Request& request, const std::string& text);
  void set_ids(Request& request, std::vector<int32_t> ids) const;
  /// The tokens that end an answer.
  const std::vector<int32_t>& stops() const { return stops_; }
  /// Whether the answer to `request` is bytes.
  bool gives_bytes(const Request& request) const;
  /// What `tokens` add to the text `before` them.
  std::string decode(std::span<const int32_t> before, std::span<const int32_t> tokens);

 private:
  const Config& config_;
  Path folder_;
  std::vector<int32_t> stops_;
  std::optional<Tokenizer> tokenizer_;
};

}  // namespace lockstep
