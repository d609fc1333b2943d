#include "trainer/serving/text_codec.h"

namespace lockstep {

TextCodec::TextCodec(const Config& config) : config_(config) {
  // A model whose tokenizer has more tokens than bytes cannot be one of bytes, however its run read its text.
  if (lockstep::has_tokenizer(config.tokenizer) &&
      (config.data.format != DataFormat::text || config.model.vocab > kByteVocab)) {
    folder_ = config.tokenizer;
  } else if (config.model.vocab > kByteVocab && lockstep::has_tokenizer(config.model_from)) {
    folder_ = config.model_from;
  }
  if (has_tokenizer()) stops_ = end_tokens(folder_);
}

void TextCodec::start() {
  if (has_tokenizer() && !tokenizer_) tokenizer_.emplace(folder_);
}

void TextCodec::set_text(Request& request, const std::string& text) {
  start();
  if (tokenizer_) return set_ids(request, tokenizer_->encode(text));
  if (!config_.model_from.empty() && config_.model.vocab > kByteVocab)
    refuse("a text prompt needs the model's tokenizer.json, which {} does not have; give token ids",
           config_.model_from);
  const std::span bytes(reinterpret_cast<const unsigned char*>(text.data()), text.size());
  set_ids(request, {bytes.begin(), bytes.end()});
  if (config_.model.vocab > kByteVocab) request.vocab = kByteVocab;
}

void TextCodec::set_ids(Request& request, std::vector<int32_t> ids) const {
  const int64_t vocab = config_.model.vocab;
  if (ids.empty()) {
    const Value& beginning = config_.imported["config"]["bos_token_id"];
    const bool has_beginning = beginning.kind() == Value::Kind::integer && beginning.integer() < vocab;
    ids.push_back(static_cast<int32_t>(has_beginning ? beginning.integer() : '\n' % vocab));
  }
  for (const int32_t token : ids) {
    if (token < 0 || token >= vocab) refuse("the prompt holds token {}, outside the vocabulary of {}", token, vocab);
  }
  request.prompt = std::move(ids);
}

bool TextCodec::gives_bytes(const Request& request) const {
  return !has_tokenizer() && (config_.model.vocab <= kByteVocab || request.vocab > 0);
}

std::string TextCodec::decode(std::span<const int32_t> before, std::span<const int32_t> tokens) {
  start();
  return tokenizer_ ? tokenizer_->decode(before, tokens) : std::string(tokens.begin(), tokens.end());
}

}  // namespace lockstep
