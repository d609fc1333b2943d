// Op lists, the buffers that they work on, and the liveness pass that gives their temporaries memory.
#pragma once

#include <memory>
#include <vector>

#include "kernels/ops/backend.h"

namespace lockstep {

/// Owns buffers, which keep their addresses when it is moved.
class Buffers {
 public:
  Tensor add(Type type, int64_t rows, int64_t columns);
  /// A tensor of `rows` structs.
  template <class T>
  Tensor add_structs(int64_t rows = 1) {
    return add(Type::int64, rows, kWordsIn<T>);
  }
  Buffer* add_bytes(int64_t bytes);

  /// Gives each buffer memory of its own, for as long as this object lives.
  void allocate(Backend& backend);
  /// Points each buffer at its offset in one allocation.
  void allocate(Backend& backend, const std::vector<int64_t>& offsets, int64_t bytes);

  /// The first of those, in memory that has room for `bytes()`.
  void place_in(Memory memory);
  int64_t bytes() const;
  const std::vector<std::unique_ptr<Buffer>>& all() const { return buffers_; }

 private:
  std::vector<std::unique_ptr<Buffer>> buffers_;
  Memory memory_;
};

/// What a buffer takes in an allocation.
int64_t padded_bytes(const Buffer& buffer);

/// The buffers that are in use at one time.
using Use = std::vector<const Buffer*>;
Use use_of(const Op& op);

struct OpList {
  std::vector<Op> ops;
  /// Each lives from the first op that touches it to the last. Ops may also use buffers that the list does not own.
  Buffers temporaries;
  /// If more than `ops` touch the temporaries: all that do, in order.
  std::vector<Use> uses{};

  void add(Address address, Op::Kind kind, Piece piece = {}) { ops.push_back({std::move(address), kind, piece}); }
};

struct MemoryPlan {
  /// Of each temporary, in bytes.
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Places temporaries so that two share memory only if their lives do not overlap.
MemoryPlan plan_memory(const OpList& list);

/// An op list that is ready to run, and no longer changes.
class Program {
 public:
  Program(Backend& backend, OpList list);
  void run() const;
  const std::vector<Op>& ops() const { return list_.ops; }

 private:
  Backend* backend_;
  OpList list_;
};

}  // namespace lockstep
