// A group of ranks that act together. All code takes one of these, never the world.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/ops/backend.h"
#include "kernels/support/bytes.h"

namespace lockstep {

/// An error that every member of a group has, so that all can unwind in step and one can report it.
class SharedError : public Error {
 public:
  using Error::Error;
};

/// A dense tensor's way from one member to another, or to all. Each end needs only its own tensor.
struct Transfer {
  static constexpr int kEveryone = -1;

  int from = 0;
  int to = kEveryone;
  Tensor source{}, destination{};

  bool reaches(int member) const { return to == kEveryone || to == member; }
};

/// The members are numbered from 0 by `index`. Every function but the accessors must be called by all of them.
class Group {
 public:
  Group(std::vector<Seat> seats, int index) : seats_(std::move(seats)), index_(index) {}
  virtual ~Group() = default;

  const std::vector<Seat>& seats() const { return seats_; }
  int size() const { return static_cast<int>(seats_.size()); }
  int index() const { return index_; }
  const Seat& self() const { return seats_[index_]; }
  /// The index of the member whose rank in the launch is `rank`.
  int index_of(int rank) const;
  /// The members on this one's host, itself included.
  int64_t neighbours() const;

  /// Member `to` gets everyone's bytes, and the others nothing. Without it, all do.
  virtual std::vector<Bytes> gather_bytes(const Bytes& own, std::optional<int> to) = 0;
  /// Replaces each word by its sum over the group, which wraps.
  virtual void add_words(std::span<uint64_t> words) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int from) = 0;
  /// Replaces a dense int64 tensor by its sum over the group, once the ops that `backend` has been given are done.
  virtual void start_sum(Backend& backend, const Tensor& values) = 0;
  /// Whether a sum goes on after `start_sum` returns. Its tensor must then be left alone until `finish`.
  virtual bool sums_in_background() const { return false; }
  /// Starts those that concern this member, a transfer to itself included, once the ops that `backend` has been given
  /// are done. Any two members list what concerns both in the same order. The tensors are in use until `finish`.
  virtual void start_transfers(Backend& backend, std::span<const Transfer> transfers) = 0;
  /// Moves the transfers on, where that takes the host's time. No other member need call it.
  virtual void advance_transfers() {}
  /// Waits for all that has been started.
  virtual void finish() {}
  /// If sums go over NCCL: its `version`, and this member's NCCL_ environment variables.
  virtual std::map<std::string, std::string> nccl_settings() const { return {}; }
  /// In both, `values` is cut into one equal shard for each member. `sum_shards` leaves each with the sum of its own
  /// shard, and `gather_shards` gives all of them each member's. Both wait until that is done.
  virtual void sum_shards(Backend& backend, const Tensor& values) = 0;
  virtual void gather_shards(Backend& backend, const Tensor& values) = 0;
  /// Sends and receives at once. Only the members concerned call it, and an empty span takes no part.
  virtual void exchange(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) = 0;
  /// The members that give the same `part` (0 or more) form a group, in their present order.
  virtual std::unique_ptr<Group> split(int part) = 0;
  /// A barrier that sleeps, for waits that may be long.
  virtual void sleeping_barrier() = 0;
  /// Runs `wait`, which waits for the other members by means of its own, so that one that hangs can be named.
  virtual void await_members(const std::function<void()>& wait) { wait(); }

  template <class T>
  std::vector<T> gather(const T& own, std::optional<int> to = {}) {
    std::vector<T> all;
    for (const Bytes& bytes : gather_bytes(pack(own), to)) all.push_back(unpack<T>(bytes));
    return all;
  }

  /// The sum of a struct of 64-bit words. Unlike a gather, it costs a member the same in a group of any size.
  template <class T>
  T total(const T& own) {
    auto words = std::bit_cast<std::array<uint64_t, kWordsIn<T>>>(own);
    add_words(words);
    return std::bit_cast<T>(words);
  }
  Int128 total(Int128 own);
  int64_t count(bool holds) { return total(int64_t{holds ? 1 : 0}); }
  bool any(bool holds) { return count(holds) > 0; }

  /// The value that member `from` gives.
  template <class T>
  T share(const T& value, int from) {
    Bytes bytes = index_ == from ? pack(value) : Bytes();
    uint64_t size = bytes.size();
    broadcast(std::as_writable_bytes(std::span(&size, 1)), from);
    bytes.resize(size);
    broadcast(bytes, from);
    return unpack<T>(bytes);
  }

  /// Runs `work`, which must not communicate. If it fails anywhere, all throw the first failure as a SharedError.
  void run_checked(const std::function<void()>& work);
  /// The same, for work that may take one member longer than the time-out.
  void run_checked_at_length(const std::function<void()>& work);
  /// Runs `work`, in which parts of this group go their own ways, and waits for all of them. A part's SharedError
  /// becomes the whole group's.
  void run_split(const std::function<void()>& work);

 protected:
  /// For `split`: the seats of those who give the same part, and this member's index among them.
  std::pair<std::vector<Seat>, int> members_of(int part);

 private:
  std::vector<Seat> seats_;
  int index_;
};

/// Keeps the first failure of work that a member does between collectives, which it must go on making.
class DeferredFailure {
 public:
  /// Does nothing once there is one.
  void run(const std::function<void()>& work);
  explicit operator bool() const { return static_cast<bool>(failure_); }
  /// Every member calls it, and all throw if any has failed.
  void raise(Group& group) const;

 private:
  std::exception_ptr failure_;
};

std::unique_ptr<Group> solo_group(const Seat& seat);

}  // namespace lockstep
