#include "trainer/inference/batcher.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/cpu.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "trainer/inference/sampling.h"

namespace lockstep {

Digest digest_of(Request request) {
  request.id.clear();
  return hash_bytes(pack(request));
}

std::string why_no_answer(const Answered& answer) {
  return fmt::format("the logits for token {} of the sample are not finite",
                     answer.request.first_index + std::ssize(answer.tokens));
}

Batcher::Batcher(const Config& config, Backend& backend, const Tensor& weights, Options options)
    : backend_(backend),
      weights_(weights),
      options_(std::move(options)),
      most_rows_(options_.sizes.rows),
      decoder_(config, backend, weights, options_.sizes),
      guards_(config.model, backend, weights, decoder_, options_.sizes.rows, options_.pass),
      digests_(buffers_.add(Type::int64, std::max(options_.sizes.rows, options_.sizes.context), 1)) {
  buffers_.allocate(backend);
}

void Batcher::add(int64_t number, Request request, std::optional<std::vector<int32_t>> given) {
  require(!request.prompt.empty() && std::ssize(request.prompt) + request.length - 1 <= options_.sizes.context,
          "a request fits");
  Sequence sequence{.request = {}, .completion = {number}, .text = request.prompt, .is_given = given.has_value()};
  if (given) append(sequence.text, *given);
  // The last token of an answer is never fed.
  if (given && !given->empty() &&
      (std::ssize(*given) == request.length || std::ranges::count(request.stops, given->back()) > 0))
    sequence.text.pop_back();
  sequence.is_complete = request.length == 0;
  sequence.completion.result.tokens = digest_of(request);
  sequence.completion.result.ops.resize(options_.pass.op_digests ? guards_.ops().size() : 0);
  sequence.completion.sizes.resize(options_.pass.sizes ? 2 * guards_.ops().size() : 0);
  sequence.request = std::move(request);
  waiting_.push_back(std::move(sequence));
}

void Batcher::clear() {
  for (const Sequence& sequence : running_) decoder_.release(sequence.pages);
  running_.clear();
  waiting_.clear();
}

/// A request gets at once all the pages that it may need, so none ever has to give way.
void Batcher::admit() {
  for (; !waiting_.empty() && std::ssize(running_) < options_.sizes.sequences; waiting_.pop_front()) {
    Sequence& next = waiting_.front();
    const int64_t positions = std::ssize(next.text) + (next.is_given ? 0 : next.request.length - 1);
    const auto pages = decoder_.take_pages(next.is_complete ? 0 : positions);
    if (!pages) return;
    next.pages = *pages;
    next.page_digests.resize(pages->size());
    running_.push_back(std::move(next));
  }
}

void Batcher::add_parts(Sequence& sequence, int64_t first, int64_t end, std::vector<PagePart>& parts) const {
  const int64_t size = options_.sizes.page;
  for (; first < end; first += size - first % size) {
    const size_t page = first / size;
    const Tensor rows =
        decoder_.page(sequence.pages[page]).row_range(first % size, std::min(end - first, size - first % size));
    parts.push_back({&sequence, page, rows, first});
  }
}

std::vector<Digest> Batcher::digest(const std::vector<PagePart>& parts) {
  for (int64_t i = 0; i < std::ssize(parts); ++i) {
    const PagePart& part = parts[i];
    backend_.run(
        {"check/all/digest", TakeDigest{digests_.row_range(i, 1), part.rows, part.first_position * part.rows.columns}});
  }
  return parts.empty() ? std::vector<Digest>() : backend_.read_values<Digest>(digests_.row_range(0, std::ssize(parts)));
}

void Batcher::hold_memory() {
  backend_.run({"memory/all/weights", Hold{weights_}});
  std::vector<PagePart> parts;
  for (Sequence& sequence : running_) add_parts(sequence, 0, sequence.fed, parts);
  Op op{"memory/all/cache", Hold()};
  for (const PagePart& part : parts) op.piece.total += part.rows.size();
  for (const PagePart& part : parts) {
    op.kind = Hold{part.rows};
    backend_.run(op);
    op.piece.first += part.rows.size();
  }
}

std::vector<Completion> Batcher::run_pass(const OpWatcher& watch) {
  admit();
  // Each has one row, and the oldest take what is left for their prompts.
  int64_t spare = most_rows_ - std::ssize(running_);
  std::vector<Feed> feeds;
  std::vector<Sequence*> fed;
  std::vector<PagePart> written;
  for (Sequence& sequence : running_) {
    if (sequence.is_complete) continue;
    const int64_t count = std::min(std::ssize(sequence.text) - sequence.fed, 1 + spare);
    spare -= count - 1;
    const int64_t outputs =
        std::clamp<int64_t>(sequence.fed + count + 1 - std::ssize(sequence.request.prompt), 0, count);
    feeds.push_back({std::span(sequence.text).subspan(sequence.fed, count), sequence.fed, sequence.pages, outputs});
    fed.push_back(&sequence);
    if (options_.checks_cache) add_parts(sequence, sequence.fed, sequence.fed + count, written);
  }
  if (!feeds.empty()) {
    hold_memory();
    guards_.run(decoder_.prepare(feeds), watch);
    for (size_t i = 0; const Digest digest : digest(written)) {
      const PagePart& part = written[i++];
      part.sequence->page_digests[part.page] += digest;
    }
    const Tensor logits = decoder_.logits();
    logits_.resize(logits.size());
    if (logits.rows > 0 && logits.type == Type::fp32) backend_.read(logits, std::as_writable_bytes(std::span(logits_)));
    if (logits.rows > 0 && logits.type != Type::fp32) logits_ = backend_.read_widened(logits);
    for (int64_t i = 0, row = 0, output = 0; i < std::ssize(feeds); ++i) {
      take_readings(*fed[i], feeds[i], row, output);
      row += std::ssize(feeds[i].tokens);
      fed[i]->fed += std::ssize(feeds[i].tokens);
      for (const int64_t end = output + feeds[i].outputs; output < end; ++output)
        draw(*fed[i], std::span(logits_).subspan(output * logits.columns, logits.columns));
    }
  }
  std::vector<Completion> complete;
  for (Sequence& sequence : running_) {
    sequence.is_complete |= sequence.is_given && sequence.fed == std::ssize(sequence.text);
    if (sequence.is_complete) complete.push_back(finish(sequence));
  }
  running_.remove_if([](const Sequence& sequence) { return sequence.is_complete; });
  return complete;
}

void Batcher::take_readings(Sequence& sequence, const Feed& feed, int64_t row, int64_t output) const {
  Completion& completion = sequence.completion;
  for (size_t number = 0; number < guards_.ops().size(); ++number) {
    const Op& op = *guards_.ops()[number];
    const bool is_head = decoder_.makes_logits(op);
    const int64_t count = is_head ? feed.outputs : std::ssize(feed.tokens);
    const int64_t first = feed.first_position + std::ssize(feed.tokens) - count;
    const RowReadings read = guards_.readings(number, is_head ? output : row, count);
    for (int64_t i = 0; i < count; ++i) {
      if (options_.pass.op_digests) completion.result.ops[number] += read.digests[i];
      if (options_.pass.sizes) {
        const auto size = static_cast<float>(read.moments[2 * i + 1]);
        completion.sizes[2 * number + (first + i > 0 ? 1 : 0)].include({size, size});
      }
      if (read.earlier.empty() || read.earlier[i] == read.digests[i] || completion.fault) continue;
      completion.fault = {.guard = Guard::duplicate,
                          .op = op.address.text(),
                          .evidence = fmt::format("at position {} it got {} and then {} from the same inputs",
                                                  first + i, hex(read.earlier[i]), hex(read.digests[i]))};
    }
  }
}

void Batcher::draw(Sequence& sequence, std::span<const float> logits) const {
  if (sequence.is_complete) return;
  const Request& request = sequence.request;
  Completion& completion = sequence.completion;
  const std::span<const float> allowed = request.vocab > 0 ? logits.first(request.vocab) : logits;
  if (!are_finite(allowed)) {
    completion.result.out_of_range = sequence.is_complete = true;
    return;
  }
  const int32_t token = draw_token(allowed, request.sampling, request.first_index + std::ssize(completion.tokens));
  completion.result.tensors.push_back(digest_on_host(logits, 0));
  completion.tokens.push_back(token);
  if (on_token) on_token(token);
  if (sequence.is_given) return;
  sequence.text.push_back(token);
  sequence.is_complete =
      std::ssize(completion.tokens) == request.length || std::ranges::count(request.stops, token) > 0;
}

Completion Batcher::finish(Sequence& sequence) {
  Completion& completion = sequence.completion;
  std::vector<PagePart> parts;
  if (options_.checks_cache) add_parts(sequence, 0, sequence.fed, parts);
  for (size_t page = 0; const Digest now : digest(parts)) {
    const Digest then = sequence.page_digests[page++];
    if (now == then || completion.fault) continue;
    completion.fault = {.site = Site::memory,
                        .guard = Guard::memory,
                        .op = "memory/all/cache",
                        .evidence = fmt::format("the cache's page from position {} on changed in memory, from {} to {}",
                                                parts[page - 1].first_position, hex(then), hex(now))};
  }
  decoder_.release(sequence.pages);
  Result& result = completion.result;
  if (result.out_of_range) {
    result.tensors.clear();
  } else {
    result.digest = hash_bytes(pack(result.tensors, completion.tokens));
    result.checksum = result.ops.empty() ? 0 : hash_bytes(pack(result.ops));
  }
  return std::move(completion);
}

}  // namespace lockstep
