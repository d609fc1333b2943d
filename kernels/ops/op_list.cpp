#include "kernels/ops/op_list.h"

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>

namespace lockstep {
namespace {

constexpr int64_t kAlignmentBytes = 256;

/// First fit, so that a new tensor tends to land on memory that is still in cache.
class Arena {
 public:
  int64_t take(int64_t bytes) {
    const auto gap = std::ranges::find_if(gaps_, [&](const auto& g) { return g.second - g.first >= bytes; });
    const auto [offset, end] = *gap;
    gaps_.erase(gap);
    if (offset + bytes < end) gaps_[offset + bytes] = end;
    peak_ = std::max(peak_, offset + bytes);
    return offset;
  }
  void release(int64_t offset, int64_t bytes) {
    const auto next = gaps_.extract(offset + bytes);
    const auto after = gaps_.lower_bound(offset);
    const bool joins = after != gaps_.begin() && std::prev(after)->second == offset;
    (joins ? std::prev(after)->second : gaps_[offset]) = next ? next.mapped() : offset + bytes;
  }
  int64_t peak() const { return peak_; }

 private:
  /// Where each free stretch begins and ends. There are few, however many tensors are alive.
  std::map<int64_t, int64_t> gaps_ = {{0, std::numeric_limits<int64_t>::max()}};
  int64_t peak_ = 0;
};

}  // namespace

int64_t padded_bytes(const Buffer& buffer) { return round_up(std::max<int64_t>(buffer.bytes, 1), kAlignmentBytes); }

Tensor Buffers::add(Type type, int64_t rows, int64_t columns) {
  return dense_view(*add_bytes(rows * columns * size_of(type)), type, rows, columns);
}

Buffer* Buffers::add_bytes(int64_t bytes) {
  return buffers_.emplace_back(std::make_unique<Buffer>(Buffer{bytes})).get();
}

int64_t Buffers::bytes() const {
  int64_t bytes = 0;
  for (const auto& buffer : buffers_) bytes += padded_bytes(*buffer);
  return bytes;
}

void Buffers::allocate(Backend& backend) {
  if (!buffers_.empty()) place_in(backend.allocate(bytes()));
}

void Buffers::place_in(Memory memory) {
  memory_ = std::move(memory);
  std::byte* next = memory_.get();
  for (const auto& buffer : buffers_) buffer->data = std::exchange(next, next + padded_bytes(*buffer));
}

void Buffers::allocate(Backend& backend, const std::vector<int64_t>& offsets, int64_t bytes) {
  if (buffers_.empty()) return;
  memory_ = backend.allocate(bytes);
  for (size_t i = 0; i < buffers_.size(); ++i) buffers_[i]->data = memory_.get() + offsets[i];
}

Use use_of(const Op& op) {
  Use use;
  for (const auto& operands : {op.inputs(), op.outputs()})
    std::ranges::transform(operands, std::back_inserter(use), &Tensor::buffer);
  return use;
}

MemoryPlan plan_memory(const OpList& list) {
  const auto& buffers = list.temporaries.all();
  const size_t count = list.uses.empty() ? list.ops.size() : list.uses.size();
  std::unordered_map<const Buffer*, std::pair<size_t, size_t>> lives;
  for (size_t i = 0; i < count; ++i) {
    for (const Buffer* buffer : list.uses.empty() ? use_of(list.ops[i]) : list.uses[i])
      lives.try_emplace(buffer, i, i).first->second.second = i;
  }
  std::vector<std::vector<size_t>> born(count);
  std::vector<std::vector<size_t>> dying(count);
  for (size_t b = 0; b < buffers.size(); ++b) {
    if (const auto life = lives.find(buffers[b].get()); life != lives.end()) {
      born[life->second.first].push_back(b);
      dying[life->second.second].push_back(b);
    }
  }
  Arena arena;
  std::vector<int64_t> offsets(buffers.size());
  for (size_t i = 0; i < count; ++i) {
    for (const size_t b : born[i]) offsets[b] = arena.take(padded_bytes(*buffers[b]));
    for (const size_t b : dying[i]) arena.release(offsets[b], padded_bytes(*buffers[b]));
  }
  return {offsets, arena.peak()};
}

Program::Program(Backend& backend, OpList list) : backend_(&backend), list_(std::move(list)) {
  // First, since probes need memory for a while.
  backend.prepare(list_.ops);
  const MemoryPlan plan = plan_memory(list_);
  list_.temporaries.allocate(backend, plan.offsets, plan.bytes);
  list_.uses = std::vector<Use>();
}

void Program::run() const {
  for (const Op& op : list_.ops) backend_->run(op);
}

}  // namespace lockstep
