// Any number of shards as one long row of tokens. They are read as they are needed, so opening costs no time or memory.
#pragma once

#include <map>

#include "trainer/data/shard.h"

namespace lockstep {

class Corpus {
 public:
  /// `seed` and `stream` choose the lines of builtin:sums.
  Corpus(const std::vector<std::string>& patterns, DataFormat format, int64_t vocab, uint64_t seed, int64_t stream,
         const Path& tokenizer = {});

  int64_t size() const { return starts_.back(); }
  /// Refuses a token outside the vocabulary, naming its file and offset, and a file that has changed since it was
  /// opened.
  void read(int64_t first, std::span<int32_t> tokens) const;
  /// Of the sizes and contents, not the paths. A small file counts whole, and a large one by samples.
  const std::string& fingerprint() const { return fingerprint_; }
  /// For messages.
  std::string name() const;

 private:
  void read_bytes(size_t shard, int64_t first_byte, std::span<std::byte> bytes) const;
  void decode(const Shard& shard, std::span<const std::byte> bytes, int64_t first_byte,
              std::span<int32_t> tokens) const;
  uint64_t sample(size_t number, uint64_t hash) const;

  int64_t vocab_;
  std::string first_name_;
  std::string built_in_;
  std::vector<Shard> shards_;
  /// Of each shard, and then the end.
  std::vector<int64_t> starts_ = {0};
  /// Of each shard: when it was last written to, in nanoseconds.
  std::vector<int64_t> written_at_;
  mutable std::map<size_t, File> open_;
  std::string fingerprint_;
};

}  // namespace lockstep
