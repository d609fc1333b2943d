// Continuous batching on one device: requests join and leave between passes, and none changes another's bits.
#pragma once

#include <deque>
#include <list>

#include "trainer/inference/pass_guards.h"
#include "trainer/workload/finding.h"

namespace lockstep {

/// The least and greatest sum of squares of an op's output rows.
struct SizeRange {
  float least = std::numeric_limits<float>::infinity();
  float most = 0;

  void include(const SizeRange& other) { *this = {std::min(least, other.least), std::max(most, other.most)}; }
  auto fields() { return std::tie(least, most); }
};

/// What one device made of a request.
struct Completion {
  /// The caller's.
  int64_t number = 0;
  std::vector<int32_t> tokens{};
  Result result{};
  /// Two for each op, if they were measured: at position 0, which models treat like no other, and at the rest.
  std::vector<SizeRange> sizes{};
  /// What an exact guard has proved against the device meanwhile.
  std::optional<Finding> fault{};
  auto fields() { return std::tie(number, tokens, result, sizes, fault); }
};

class Batcher {
 public:
  struct Options {
    DecoderSizes sizes;
    PassOptions pass{};
    /// Whether a request's pages must end with the digests that they were written with.
    bool checks_cache = false;
  };

  Batcher(const Config& config, Backend& backend, const Tensor& weights, Options options);

  /// With `given`, the answer goes on from those tokens and not from the drawn ones, and so takes a prefill's time. If
  /// they are the right ones, the result is the same.
  void add(int64_t number, Request request, std::optional<std::vector<int32_t>> given = {});
  bool is_idle() const { return running_.empty() && waiting_.empty(); }
  void clear();

  /// Takes every running request on by a token or more, and returns those that are complete.
  std::vector<Completion> run_pass(const OpWatcher& watch = {});
  /// Gets each token as it is drawn.
  std::function<void(int32_t token)> on_token;
  /// A pass has at most so many rows.
  void limit_rows(int64_t rows) { most_rows_ = std::min(rows, options_.sizes.rows); }

  PassGuards& guards() { return guards_; }
  const PassGuards& guards() const { return guards_; }
  const Decoder& decoder() const { return decoder_; }

 private:
  struct Sequence {
    Request request;
    Completion completion;
    /// The prompt and what follows it, of which `fed` are in the cache.
    std::vector<int32_t> text;
    bool is_given = false;
    int64_t fed = 0;
    bool is_complete = false;
    std::vector<int32_t> pages{};
    std::vector<Digest> page_digests{};
  };
  /// Positions of a sequence that lie in one page.
  struct PagePart {
    Sequence* sequence;
    size_t page;
    Tensor rows;
    int64_t first_position;
  };

  void admit();
  void add_parts(Sequence& sequence, int64_t first, int64_t end, std::vector<PagePart>& parts) const;
  std::vector<Digest> digest(const std::vector<PagePart>& parts);
  void hold_memory();
  void take_readings(Sequence& sequence, const Feed& feed, int64_t row, int64_t output) const;
  void draw(Sequence& sequence, std::span<const float> logits) const;
  Completion finish(Sequence& sequence);

  Backend& backend_;
  Tensor weights_;
  Options options_;
  int64_t most_rows_;
  Decoder decoder_;
  PassGuards guards_;
  Buffers buffers_;
  Tensor digests_;
  std::vector<float> logits_;
  std::deque<Sequence> waiting_;
  std::list<Sequence> running_;
};

/// For one whose result is out of range.
std::string why_no_answer(const Answered& answer);
/// Stands for all of a request but its id.
Digest digest_of(Request request);

}  // namespace lockstep
