#include "trainer/data/overlap.h"

#include <algorithm>
#include <bitset>
#include <set>

namespace lockstep {
namespace {

constexpr int64_t kPassages = 32, kPassageTokens = 128;
/// Of each end of the training data. A split is as a rule cut from one of them.
constexpr int64_t kSearchedTokens = 1 << 23, kSearchChunk = 1 << 18;
constexpr uint64_t kRollingBase = 0x9e3779b97f4a7c15;

/// Gives `take` a hash of each passage of `tokens`.
template <class Take>
void for_passages(std::span<const int32_t> tokens, const Take& take) {
  uint64_t hash = 0, oldest = 1;
  for (int64_t i = 0; i < kPassageTokens; ++i) oldest *= kRollingBase;
  for (int64_t i = 0; i < std::ssize(tokens); ++i) {
    hash = hash * kRollingBase + tokens[i] - (i >= kPassageTokens ? oldest * tokens[i - kPassageTokens] : 0);
    if (i + 1 >= kPassageTokens) take(hash);
  }
}

/// A bad token is for the step or the validation that meets it to report.
bool try_to_read(const Corpus& corpus, int64_t first, std::span<int32_t> tokens) {
  try {
    corpus.read(first, tokens);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::optional<std::string> find_overlap(const Corpus& validation, const Corpus& training, std::string_view key) {
  if (const auto file = validation.file_shared_with(training))
    return fmt::format("{} is in {}, and the training data has the same tokens", file->string(), key);
  if (validation.size() < kPassageTokens) return std::nullopt;
  std::set<uint64_t> wanted, found;
  std::bitset<1 << 16> may_be_wanted;
  std::vector<int32_t> tokens(kPassageTokens);
  for (int64_t i = 0; i < kPassages; ++i) {
    if (!try_to_read(validation, (validation.size() - kPassageTokens) / (kPassages - 1) * i, tokens)) continue;
    // Padding and rules are everywhere.
    if (std::set(tokens.begin(), tokens.end()).size() < 8) continue;
    for_passages(tokens, [&](uint64_t hash) { may_be_wanted.set(*wanted.insert(hash).first >> 48); });
  }
  for (int64_t first = 0; first < training.size(); first += kSearchChunk) {
    if (first == kSearchedTokens) first = std::max(first, training.size() - kSearchedTokens + 1);
    tokens.resize(std::min(kSearchChunk + kPassageTokens, training.size() - first));
    if (!try_to_read(training, first, tokens)) continue;
    for_passages(tokens, [&](uint64_t hash) {
      if (may_be_wanted[hash >> 48] && wanted.contains(hash)) found.insert(hash);
    });
  }
  if (found.empty() || 8 * found.size() < wanted.size()) return std::nullopt;
  return fmt::format("{} of {} passages from {} ({}) are in the training data too", found.size(), wanted.size(), key,
                     validation.name());
}

}  // namespace lockstep
