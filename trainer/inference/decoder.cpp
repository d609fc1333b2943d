#include "trainer/inference/decoder.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace lockstep {
namespace {

enum Indices : int64_t { kTokens, kPositions, kSequences, kSlots, kOutputs, kOutputPositions, kIndexRows };

Tensor column_from(const Tensor& indices, Indices row) {
  return indices.row_range(row, 1).reshaped(indices.columns, 1);
}

}  // namespace

Decoder::Decoder(const Config& config, Backend& backend, const Tensor& weights, const DecoderSizes& sizes)
    : backend_(backend),
      sizes_(sizes),
      indices_(buffers_.add(Type::int32, kIndexRows, sizes.rows)),
      inputs_{
          .weights = weights,
          .tokens = column_from(indices_, kTokens),
          .angles = config.model.rotates() ? buffers_.add(Type::fp32, sizes.context, config.model.head_size) : Tensor(),
          .arithmetic = config.inference_arithmetic()},
      decoding_{.cache = buffers_.add(weights.type, round_up(sizes.cache, sizes.page), cache_width(config.model)),
                .page_size = sizes.page,
                .positions = column_from(indices_, kPositions),
                .sequences = column_from(indices_, kSequences),
                .pages = buffers_.add(Type::int32, sizes.sequences, divide_up(sizes.context, sizes.page)),
                .slots = column_from(indices_, kSlots),
                .outputs = column_from(indices_, kOutputs)},
      logits_(buffers_.add(weights.type, sizes.rows, config.model.vocab)),
      program_(backend, decoding_ops(config.model, inputs_, decoding_, logits_)),
      ops_(program_.ops()),
      free_pages_(divide_up(sizes.cache, sizes.page)) {
  buffers_.allocate(backend);
  if (inputs_.angles) backend.write_values(inputs_.angles, rope_angles(config.model, sizes.context));
  std::iota(free_pages_.rbegin(), free_pages_.rend(), 0);

  const std::set<const Buffer*> fixed = {weights.buffer, inputs_.angles.buffer, decoding_.cache.buffer,
                                         decoding_.pages.buffer};
  for (size_t i = 0; i < ops_.size(); ++i) {
    const auto* pick = std::get_if<Embed>(&ops_[i].kind);
    for (Tensor* tensor : ops_[i].operands()) {
      const bool is_of_outputs = i + 2 >= ops_.size() && (pick == nullptr || tensor != &pick->table);
      if (!fixed.contains(tensor->buffer))
        scaled_.push_back({tensor, tensor->rows / sizes.rows, is_of_outputs ? &outputs_ : &rows_});
    }
  }
}

std::span<const Op> Decoder::prepare(std::span<const Feed> feeds) {
  std::vector<int32_t> indices(indices_.size());
  std::vector<int32_t> table(feeds.size() * decoding_.pages.columns);
  const auto put = [&](Indices row, int64_t at, int64_t value) {
    indices[row * sizes_.rows + at] = narrow<int32_t>(value);
  };
  rows_ = outputs_ = 0;
  for (int64_t sequence = 0; sequence < std::ssize(feeds); ++sequence) {
    const Feed& feed = feeds[sequence];
    const int64_t count = std::ssize(feed.tokens);
    require(rows_ + count <= sizes_.rows && feed.first_position + count <= sizes_.context, "a pass fits its decoder");
    std::ranges::copy(feed.pages, table.begin() + sequence * decoding_.pages.columns);
    for (int64_t i = 0; i < count; ++i, ++rows_) {
      const int64_t position = feed.first_position + i;
      put(kTokens, rows_, feed.tokens[i]);
      put(kPositions, rows_, position);
      put(kSequences, rows_, sequence);
      put(kSlots, rows_, feed.pages[position / sizes_.page] * sizes_.page + position % sizes_.page);
      if (i < count - feed.outputs) continue;
      put(kOutputs, outputs_, rows_);
      put(kOutputPositions, outputs_++, position);
    }
  }
  backend_.write_values(indices_, indices);
  backend_.write_values(decoding_.pages.row_range(0, std::ssize(feeds)), table);
  for (const Scaled& scaled : scaled_) scaled.tensor->rows = scaled.rows_each * *scaled.count;
  return std::span(ops_).first(ops_.size() - (outputs_ == 0 ? 2 : 0));
}

Tensor Decoder::positions_of(const Op& op) const {
  return makes_logits(op) ? column_from(indices_, kOutputPositions).row_range(0, outputs_)
                          : decoding_.positions.row_range(0, rows_);
}

std::optional<std::vector<int32_t>> Decoder::take_pages(int64_t positions) {
  const int64_t count = divide_up(positions, sizes_.page);
  if (count > std::ssize(free_pages_)) return std::nullopt;
  std::vector<int32_t> pages(free_pages_.rbegin(), free_pages_.rbegin() + count);
  free_pages_.resize(free_pages_.size() - count);
  return pages;
}

void Decoder::release(const std::vector<int32_t>& pages) {
  free_pages_.insert(free_pages_.end(), pages.rbegin(), pages.rend());
}

}  // namespace lockstep
