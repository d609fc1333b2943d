#include "kernels/collectives/group.h"

#include <algorithm>
#include <new>

namespace lockstep {
namespace {

struct Failure {
  Exit exit = Exit::done;
  std::string message;
  auto fields() { return std::tie(exit, message); }
};

Failure failure_of(const std::function<void()>& work, const Seat& seat) {
  try {
    work();
    return {};
  } catch (const Error& error) {
    return {error.exit(), error.what()};
  } catch (const std::bad_alloc&) {
    return {Exit::failed, "out of memory on " + seat.device.name};
  } catch (const std::exception& error) {
    return {Exit::failed, error.what()};
  }
}

void throw_first(Group& group, const Failure& own) {
  if (!group.any(own.exit != Exit::done)) return;
  for (const Failure& failure : group.gather(own)) {
    if (failure.exit != Exit::done) throw SharedError(failure.exit, failure.message);
  }
}

class SoloGroup : public Group {
 public:
  explicit SoloGroup(const Seat& seat) : Group({seat}, 0) {}

  std::vector<Bytes> gather_bytes(const Bytes& own, std::optional<int>) override { return {own}; }
  void add_words(std::span<uint64_t>) override {}
  void start_transfers(Backend& backend, std::span<const Transfer> transfers) override {
    for (const Transfer& own : transfers) backend.write(own.destination, backend.read_values<std::byte>(own.source));
  }
  void broadcast(std::span<std::byte>, int) override {}
  void start_sum(Backend&, const Tensor&) override {}
  void sum_shards(Backend&, const Tensor&) override {}
  void gather_shards(Backend&, const Tensor&) override {}
  void exchange(std::span<const std::byte> sent, int, std::span<std::byte> received, int) override {
    std::ranges::copy(sent, received.begin());
  }
  std::unique_ptr<Group> split(int) override { return solo_group(self()); }
  void sleeping_barrier() override {}
};

}  // namespace

int Group::index_of(int rank) const {
  const auto seat = std::ranges::find(seats_, rank, &Seat::rank);
  require(seat != seats_.end(), "a rank is a member of its group");
  return static_cast<int>(seat - seats_.begin());
}

int64_t Group::neighbours() const {
  return std::ranges::count(seats_, self().device.host(), [](const Seat& seat) { return seat.device.host(); });
}

/// The low word goes in halves, which leave room for the carries.
Int128 Group::total(Int128 own) {
  const auto low = static_cast<uint64_t>(own);
  const auto [first, second, high] = total(std::array{low & 0xffffffff, low >> 32, static_cast<uint64_t>(own >> 64)});
  const Int128 lower = first + (Int128{second} << 32);
  return Int128{static_cast<int64_t>(high + static_cast<uint64_t>(lower >> 64))} << 64 | static_cast<uint64_t>(lower);
}

std::pair<std::vector<Seat>, int> Group::members_of(int part) {
  const std::vector<int> parts = gather(part);
  std::vector<Seat> members;
  for (int i = 0; i < size(); ++i) {
    if (parts[i] == part) members.push_back(seats_[i]);
  }
  return {members, static_cast<int>(std::count(parts.begin(), parts.begin() + index_, part))};
}

void Group::run_checked(const std::function<void()>& work) { throw_first(*this, failure_of(work, self())); }

void Group::run_checked_at_length(const std::function<void()>& work) {
  const Failure own = failure_of(work, self());
  sleeping_barrier();
  throw_first(*this, own);
}

void Group::run_split(const std::function<void()>& work) {
  Failure own;
  try {
    work();
  } catch (const SharedError& error) {
    own = {error.exit(), error.what()};
  }
  sleeping_barrier();
  throw_first(*this, own);
}

void DeferredFailure::run(const std::function<void()>& work) {
  try {
    if (!failure_) work();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void DeferredFailure::raise(Group& group) const {
  group.run_checked([&] {
    if (failure_) std::rethrow_exception(failure_);
  });
}

std::unique_ptr<Group> solo_group(const Seat& seat) { return std::make_unique<SoloGroup>(seat); }

}  // namespace lockstep
