#include "trainer/data/corpus.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "kernels/numbers/philox.h"
#include "kernels/support/bytes.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "trainer/data/tokenizer.h"

namespace lockstep {
namespace {

// These three are part of the stored format, through the fingerprint.
constexpr int64_t kWholeFileTokens = 4 << 20;
constexpr int64_t kSamples = 16;
constexpr int64_t kSampleTokens = 2048;

struct stat status_of(const File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) refuse("{}: can no longer be read", file.path().string());
  return status;
}

int64_t written_at(const struct stat& status) { return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec; }

/// Lines such as "47+385=432".
std::string sums_text(uint64_t seed, int64_t stream) {
  const int64_t lines = stream == 0 ? 1 << 16 : 1 << 10;
  std::vector<std::string> numbers(2000);
  for (size_t n = 0; n < numbers.size(); ++n) numbers[n] = std::to_string(n);
  std::string text;
  for (int64_t line = 0; line < lines; ++line) {
    const auto [a, b] = random_bits(seed, Purpose::sums, stream, line);
    text.append(numbers[a % 1000]).append(1, '+').append(numbers[b % 1000]).append(1, '=');
    text.append(numbers[a % 1000 + b % 1000]).append(1, '\n');
  }
  return text;
}

int64_t token_at(const Shard& shard, std::span<const std::byte> bytes, int64_t index) {
  const auto as = [&](auto token) {
    const std::span own = std::as_writable_bytes(std::span(&token, 1));
    std::memcpy(own.data(), bytes.data() + index * sizeof token, sizeof token);
    if (shard.is_big_endian) std::ranges::reverse(own);
    return static_cast<int64_t>(token);
  };
  switch (shard.token_bytes) {
    case 1: return shard.is_signed ? as(int8_t()) : as(uint8_t());
    case 2: return shard.is_signed ? as(int16_t()) : as(uint16_t());
    case 4: return shard.is_signed ? as(int32_t()) : as(uint32_t());
    default: return as(int64_t());
  }
}

}  // namespace

Corpus::Corpus(const std::vector<std::string>& patterns, const Config& config, int64_t stream)
    : vocab_(config.model.vocab) {
  uint64_t hash = 0;
  if (const auto built_in =
          std::ranges::find_if(patterns, [](const std::string& p) { return p.starts_with("builtin:"); });
      built_in != patterns.end()) {
    if (*built_in != "builtin:sums") refuse("{}: the only built-in data is builtin:sums", *built_in);
    if (patterns.size() > 1) refuse("builtin:sums cannot be listed with files");
    first_name_ = *built_in;
    built_in_ = sums_text(config.seed, stream);
    shards_.push_back({*built_in, 0, std::ssize(built_in_)});
    std::vector<int32_t> checked(kSampleTokens);
    decode(shards_[0], std::as_bytes(std::span(built_in_)), 0, checked);
    hash = hash_bytes(std::as_bytes(std::span(built_in_)));
  } else {
    TokenCache cache(config.tokenizer);
    for (int64_t tokens = 0; const std::string& pattern : patterns) {
      for (const Path& path : list_data_files({pattern})) {
        tokens +=
            shards_.emplace_back(examine_shard(path, config.data, config.tokenizer.empty() ? nullptr : &cache)).tokens;
        if (first_name_.empty()) first_name_ = path;
        written_at_.push_back(written_at(status_of(File::open(shards_.back().path))));
        origins_.push_back({path, static_cast<uint64_t>(shards_.back().tokens)});
        hash = sample(shards_.size() - 1, hash);
        open_.clear();
      }
      pattern_ends_.push_back(tokens);
    }
  }
  for (const Shard& shard : shards_) starts_.push_back(starts_.back() + shard.tokens);
  fingerprint_ = fmt::format("{} tokens with hash {}", size(), hex(hash));
}

Corpus::Corpus(const Corpus& whole, const std::vector<std::pair<int64_t, int64_t>>& ranges)
    : vocab_(whole.vocab_),
      first_name_(whole.first_name_),
      built_in_(whole.built_in_),
      fingerprint_(whole.fingerprint_) {
  for (auto [first, end] : ranges) {
    while (first < end) {
      const size_t index = std::ranges::upper_bound(whole.starts_, first) - whole.starts_.begin() - 1;
      Shard& part = shards_.emplace_back(whole.shards_[index]);
      part.first_byte += (first - whole.starts_[index]) * part.token_bytes;
      part.tokens = std::min(end, whole.starts_[index + 1]) - first;
      if (built_in_.empty()) {
        written_at_.push_back(whole.written_at_[index]);
        origins_.emplace_back(whole.origins_[index]).first_token += first - whole.starts_[index];
      }
      starts_.push_back(starts_.back() + part.tokens);
      first += part.tokens;
    }
  }
}

std::optional<std::string> Corpus::warning() const {
  // A model of bytes may have a few special tokens, or be padded to a round size.
  constexpr int64_t kLargestVocabOfBytes = 512;
  const auto text = std::ranges::find(shards_, true, &Shard::is_text_by_default);
  if (text == shards_.end() || (vocab_ <= kLargestVocabOfBytes && text->path.extension() != ".jsonl"))
    return std::nullopt;
  return fmt::format(
      "{} is read byte by byte{}, since the model has no tokenizer.json; data.format text says that this is meant",
      text->path.string(),
      vocab_ > kLargestVocabOfBytes ? fmt::format(" into a vocabulary of {}", vocab_) : ", with its JSON");
}

std::optional<Path> Corpus::file_shared_with(const Corpus& other) const {
  std::multimap<uint64_t, size_t> theirs;
  for (size_t j = 0; j < other.origins_.size(); ++j) theirs.emplace(other.origins_[j].hash, j);
  for (size_t i = 0; i < origins_.size(); ++i) {
    for (auto [same, end] = theirs.equal_range(origins_[i].hash); same != end; ++same) {
      const int64_t own = origins_[i].first_token, their = other.origins_[same->second].first_token;
      if (std::max(own, their) < std::min(own + shards_[i].tokens, their + other.shards_[same->second].tokens))
        return origins_[i].file;
    }
  }
  return std::nullopt;
}

/// Hashes the tokens and not their bytes, so that converting a file to another format keeps the recipe.
uint64_t Corpus::sample(size_t number, uint64_t hash) {
  const Shard& shard = shards_[number];
  uint64_t& own = origins_[number].hash;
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
    own = hash_bytes(std::as_bytes(std::span(tokens)), own);
  }
  return hash;
}

std::string Corpus::name() const {
  const std::string& first = first_name_;
  return shards_.size() == 1 ? first : fmt::format("{} and {}", first, counted(std::ssize(shards_) - 1, "more file"));
}

const File& Corpus::opened(size_t shard) const {
  if (const auto found = open_.find(shard); found != open_.end()) return found->second;
  // So few, that a file system with a limit of its own is not strained either. Opening is cheap beside a step.
  constexpr size_t kMostOpen = 4;
  if (open_.size() >= kMostOpen) open_.erase(open_.begin());
  const File& file = open_.emplace(shard, File::open(shards_[shard].path)).first->second;
  posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_RANDOM);
  return file;
}

/// A mapping would end the process with SIGBUS if the file were cut short.
void Corpus::read_bytes(size_t shard, int64_t first_byte, std::span<std::byte> bytes) const {
  if (!built_in_.empty()) return void(std::memcpy(bytes.data(), &built_in_[first_byte], bytes.size()));
  const Shard& found = shards_[shard];
  const File& file = opened(shard);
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
