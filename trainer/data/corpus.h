// Any number of shards as one long row of tokens. They are read as they are needed, so opening costs no time or memory.
#pragma once

#include <map>

#include "trainer/data/shard.h"

namespace lockstep {

class Corpus {
 public:
  /// `stream` chooses the lines of builtin:sums, with the config's seed.
  Corpus(const std::vector<std::string>& patterns, const Config& config, int64_t stream);
  /// The tokens of `whole` from each first to each end, under its name and fingerprint.
  Corpus(const Corpus& whole, const std::vector<std::pair<int64_t, int64_t>>& ranges);

  int64_t size() const { return starts_.back(); }
  /// Refuses a token outside the vocabulary, naming its file and offset, and a file that has changed since it was
  /// opened.
  void read(int64_t first, std::span<int32_t> tokens) const;
  /// Of the sizes and contents, not the paths. A small file counts whole, and a large one by samples.
  const std::string& fingerprint() const { return fingerprint_; }
  /// For messages.
  std::string name() const;
  /// Where the tokens of each pattern end.
  const std::vector<int64_t>& pattern_ends() const { return pattern_ends_; }
  /// Adds to the fingerprint what else decides the order of its tokens.
  void sign(const std::string& text) { fingerprint_ += text; }
  /// If text is read as bytes for a model that hardly expects them.
  std::optional<std::string> warning() const;
  /// A file of which `other` has some of the same tokens, in that file or in a copy.
  std::optional<Path> file_shared_with(const Corpus& other) const;

 private:
  /// Where a shard's tokens come from.
  struct Origin {
    Path file;
    /// Of the whole file, as far as it was sampled.
    uint64_t hash = 0;
    int64_t first_token = 0;
  };

  void read_bytes(size_t shard, int64_t first_byte, std::span<std::byte> bytes) const;
  void decode(const Shard& shard, std::span<const std::byte> bytes, int64_t first_byte,
              std::span<int32_t> tokens) const;
  uint64_t sample(size_t number, uint64_t hash);
  const File& opened(size_t shard) const;

  int64_t vocab_;
  std::string first_name_;
  std::string built_in_;
  std::vector<Shard> shards_;
  /// Of each shard, and then the end.
  std::vector<int64_t> starts_ = {0};
  /// Of each shard: when it was last written to, in nanoseconds.
  std::vector<int64_t> written_at_;
  /// Of each shard. Built-in data has none.
  std::vector<Origin> origins_;
  std::vector<int64_t> pattern_ends_;
  mutable std::map<size_t, File> open_;
  std::string fingerprint_;
};

}  // namespace lockstep
