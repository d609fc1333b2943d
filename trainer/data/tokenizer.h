// A model's own tokenizer, and the hub. Both are Hugging Face's libraries, in the Python that LOCKSTEP_PYTHON names, or
// else python3. tools/python/lockstep/text.py is the other end.
#pragma once

#include "kernels/support/subprocess.h"

namespace lockstep {

class TextService {
 public:
  /// Errors begin with `place`.
  explicit TextService(std::string place);
  Value call(const std::string& name, std::vector<Value::Member> arguments);

 private:
  std::string place_;
  std::string python_;
  ScratchFolder scratch_;
  std::optional<Subprocess> process_;
};

class Tokenizer {
 public:
  /// `folder` has a tokenizer.json.
  explicit Tokenizer(const Path& folder);

  /// With the special tokens that it adds to a text.
  std::vector<int32_t> encode(const std::string& text);
  /// The text that `tokens` add to those `before` them. Special tokens stay.
  std::string decode(std::span<const int32_t> before, std::span<const int32_t> tokens);
  /// Warns unless documents will end with a special token.
  void check_end(const Path& folder, const std::vector<int32_t>& end);
  void write_shard(const Path& text, const Path& out, const std::vector<int32_t>& end);

 private:
  TextService service_;
};

bool has_tokenizer(const Path& folder);
void copy_tokenizer(const Path& from, const Path& to);
/// The tokens that end a text, by the folder's generation_config.json or config.json.
std::vector<int32_t> end_tokens(const Path& folder);

/// llm.c shards of text and JSON Lines files, in the user's cache. Each is made once for a version of the file and of
/// the tokenizer.
class TokenCache {
 public:
  explicit TokenCache(Path tokenizer) : folder_(std::move(tokenizer)) {}
  Path shard_of(const Path& text);

 private:
  Path folder_;
  std::vector<int32_t> end_;
  std::optional<uint64_t> version_;
  std::optional<Tokenizer> tokenizer_;
};

}  // namespace lockstep
