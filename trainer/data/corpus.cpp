#include "trainer/data/corpus.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "kernels/numbers/philox.h"
#include "kernels/support/bytes.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

// These three are part of the stored format, through the fingerprint.
constexpr int64_t kWholeFileTokens = 4 << 20;
constexpr int64_t kSamples = 16;
constexpr int64_t kSampleTokens = 2048;
/// Linux allows a process 1,024 descriptors by default.
constexpr size_t kMostOpen = 128;

struct stat status_of(const File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) refuse("{}: can no longer be read", file.path().string());
  return status;
}

int64_t written_at(const struct stat& status) { return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec; }

/// Lines such as "47+385=432".
std::string sums_text(uint64_t seed, int64_t stream) {
  const int64_t lines = stream == 0 ? 1 << 16 : 1 << 10;
  std::string text;
  for (int64_t line = 0; line < lines; ++line) {
    const auto [a, b] = random_bits(seed, Purpose::sums, stream, line);
    text += fmt::format("{}+{}={}\n", a % 1000, b % 1000, a % 1000 + b % 1000);
  }
  return text;
}

template <class T>
int64_t token_at(std::span<const std::byte> bytes, int64_t index) {
  T token{};
  std::memcpy(&token, bytes.data() + index * sizeof token, sizeof token);
  return token;
}

int64_t token_at(const Shard& shard, std::span<const std::byte> bytes, int64_t index) {
  switch (shard.token_bytes) {
    case 1: return shard.is_signed ? token_at<int8_t>(bytes, index) : token_at<uint8_t>(bytes, index);
    case 2: return shard.is_signed ? token_at<int16_t>(bytes, index) : token_at<uint16_t>(bytes, index);
    case 4: return shard.is_signed ? token_at<int32_t>(bytes, index) : token_at<uint32_t>(bytes, index);
    default: return token_at<int64_t>(bytes, index);
  }
}

}  // namespace

Corpus::Corpus(const std::vector<std::string>& patterns, DataFormat format, int64_t vocab, uint64_t seed,
               int64_t stream, const Path& tokenizer)
    : vocab_(vocab) {
  uint64_t hash = 0;
  if (const auto built_in =
          std::ranges::find_if(patterns, [](const std::string& p) { return p.starts_with("builtin:"); });
      built_in != patterns.end()) {
    if (*built_in != "builtin:sums") refuse("{}: the only built-in data is builtin:sums", *built_in);
    if (patterns.size() > 1) refuse("builtin:sums cannot be listed with files");
    first_name_ = *built_in;
    built_in_ = sums_text(seed, stream);
    shards_.push_back({*built_in, 0, std::ssize(built_in_)});
    std::vector<int32_t> checked(kSampleTokens);
    decode(shards_[0], std::as_bytes(std::span(built_in_)), 0, checked);
    hash = hash_bytes(std::as_bytes(std::span(built_in_)));
  } else {
    for (const Path& path : list_data_files(patterns)) {
      shards_.push_back(examine_shard(path, format, tokenizer));
      if (first_name_.empty()) first_name_ = path;
      written_at_.push_back(written_at(status_of(File::open(shards_.back().path))));
      hash = sample(shards_.size() - 1, hash);
    }
  }
  for (const Shard& shard : shards_) starts_.push_back(starts_.back() + shard.tokens);
  fingerprint_ = fmt::format("{} tokens with hash {}", size(), hex(hash));
}

/// Hashes the tokens and not their bytes, so that converting a file to another format keeps the recipe.
uint64_t Corpus::sample(size_t number, uint64_t hash) const {
  const Shard& shard = shards_[number];
  const bool whole = shard.tokens <= kWholeFileTokens;
  std::vector<int32_t> tokens(whole ? shard.tokens : kSampleTokens);
  Bytes bytes(tokens.size() * shard.token_bytes);
  hash = hash_bytes(pack(shard.tokens), hash);
  for (int64_t i = 0; i < (whole ? 1 : kSamples); ++i) {
    const int64_t first_byte =
        shard.first_byte + (shard.tokens - std::ssize(tokens)) * i / (kSamples - 1) * shard.token_bytes;
    read_bytes(number, first_byte, bytes);
    decode(shard, bytes, first_byte, tokens);
    hash = hash_bytes(std::as_bytes(std::span(tokens)), hash);
  }
  return hash;
}

std::string Corpus::name() const {
  const std::string& first = first_name_;
  return shards_.size() == 1 ? first : fmt::format("{} and {}", first, counted(std::ssize(shards_) - 1, "more file"));
}

/// A mapping would end the process with SIGBUS if the file were cut short.
void Corpus::read_bytes(size_t shard, int64_t first_byte, std::span<std::byte> bytes) const {
  if (!built_in_.empty()) return void(std::memcpy(bytes.data(), &built_in_[first_byte], bytes.size()));
  const Shard& found = shards_[shard];
  if (!open_.contains(shard)) {
    if (open_.size() >= kMostOpen) open_.erase(open_.begin());
    posix_fadvise(open_.emplace(shard, File::open(found.path)).first->second.descriptor(), 0, 0, POSIX_FADV_RANDOM);
  }
  const File& file = open_.at(shard);
  const auto require_unchanged = [&] {
    const struct stat now = status_of(file);
    if (now.st_size < found.first_byte + found.tokens * found.token_bytes)
      refuse("{}: has been cut short at byte {} since the job began", found.path.string(), now.st_size);
    if (written_at(now) != written_at_[shard])
      refuse("{}: has been written to since the job began; if it is as it was, launch again", found.path.string());
  };
  try {
    file.read(first_byte, bytes);
  } catch (const Error&) {
    require_unchanged();
    throw;
  }
  require_unchanged();
}

void Corpus::decode(const Shard& shard, std::span<const std::byte> bytes, int64_t first_byte,
                    std::span<int32_t> tokens) const {
  for (int64_t i = 0; i < std::ssize(tokens); ++i) {
    const int64_t token = token_at(shard, bytes, i);
    if (token < 0 || token >= vocab_) {
      refuse("{}: the token at byte {} is {}, outside the vocabulary of {}; check model.vocab and data.format",
             shard.path.string(), first_byte + i * shard.token_bytes, token, vocab_);
    }
    tokens[i] = static_cast<int32_t>(token);
  }
}

void Corpus::read(int64_t first, std::span<int32_t> tokens) const {
  require(first >= 0 && first + std::ssize(tokens) <= size(), "a sequence lies inside its corpus");
  while (!tokens.empty()) {
    const size_t index = std::ranges::upper_bound(starts_, first) - starts_.begin() - 1;
    const Shard& shard = shards_[index];
    const int64_t count = std::min(std::ssize(tokens), starts_[index + 1] - first);
    const int64_t first_byte = shard.first_byte + (first - starts_[index]) * shard.token_bytes;
    Bytes bytes(count * shard.token_bytes);
    read_bytes(index, first_byte, bytes);
    decode(shard, bytes, first_byte, tokens.first(count));
    tokens = tokens.subspan(count);
    first += count;
  }
}

}  // namespace lockstep
