#include "kernels/collectives/threads.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "kernels/numbers/fixed_point.h"

namespace lockstep {
namespace {

/// Messages between ranks, in order. Groups need none of their own, since any two ranks make their calls in one order.
class Post {
 public:
  void send(int from, int to, std::span<const std::byte> bytes) {
    const std::lock_guard lock(mutex_);
    boxes_[{from, to}].emplace_back(bytes.begin(), bytes.end());
    changed_.notify_all();
  }

  Bytes receive(int from, int to) {
    std::unique_lock lock(mutex_);
    std::deque<Bytes>& box = boxes_[{from, to}];
    changed_.wait(lock, [&] { return !box.empty() || failure_; });
    if (box.empty()) std::rethrow_exception(failure_);
    Bytes bytes = std::move(box.front());
    box.pop_front();
    return bytes;
  }

  /// Those who wait for the thread that failed get its error.
  void fail_with(const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = failure;
    changed_.notify_all();
  }
  const std::exception_ptr& failure() const { return failure_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::pair<int, int>, std::deque<Bytes>> boxes_;
  std::exception_ptr failure_;
};

class ThreadGroup : public Group {
 public:
  ThreadGroup(Post& post, std::vector<Seat> seats, int index) : Group(std::move(seats), index), post_(post) {}

  std::vector<Bytes> gather_bytes(const Bytes& own, std::optional<int> to) override {
    for (int member = 0; member < size(); ++member) {
      if (to.value_or(member) == member) post_.send(self().rank, seats()[member].rank, own);
    }
    std::vector<Bytes> all;
    for (int member = 0; member < size() && to.value_or(index()) == index(); ++member)
      all.push_back(post_.receive(seats()[member].rank, self().rank));
    return all;
  }

  void add_words(std::span<uint64_t> words) override {
    const auto all = gather(std::vector(words.begin(), words.end()), 0);
    for (size_t member = 1; member < all.size(); ++member)
      std::ranges::transform(words, all[member], words.begin(), std::plus());
    broadcast(std::as_writable_bytes(words), 0);
  }

  /// They arrive only in `finish`, so that a schedule which does not wait gets other bits.
  void start_transfers(Backend& backend, std::span<const Transfer> transfers) override {
    for (const Transfer& transfer : transfers) started_.emplace_back(&backend, transfer);
  }

  void finish() override {
    for (const auto& [backend, transfer] : started_) {
      for (int member = 0; member < size() && transfer.from == index(); ++member) {
        if (transfer.reaches(member))
          post_.send(self().rank, seats()[member].rank, backend->read_values<std::byte>(transfer.source));
      }
    }
    for (const auto& [backend, transfer] : std::exchange(started_, {})) {
      if (transfer.reaches(index()))
        backend->write(transfer.destination, post_.receive(seats()[transfer.from].rank, self().rank));
    }
  }

  void broadcast(std::span<std::byte> bytes, int from) override {
    if (index() != from) return exchange({}, from, bytes, from);
    for (int member = 0; member < size(); ++member) {
      if (member != from) exchange(bytes, member, {}, member);
    }
  }

  void exchange(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) override {
    if (!sent.empty()) post_.send(self().rank, seats()[to].rank, sent);
    if (!received.empty()) std::ranges::copy(post_.receive(seats()[from].rank, self().rank), received.begin());
  }

  void start_sum(Backend& backend, const Tensor& values) override {
    const std::vector<Bytes> all = gather_bytes(backend.read_values<std::byte>(values), {});
    auto* sums = values.at<int64_t>();
    for (int member = 0; member < size(); ++member) {
      const auto* terms = reinterpret_cast<const int64_t*>(all[member].data());
      for (int64_t i = 0; member != index() && i < values.size(); ++i) sums[i] = wrapping_add(sums[i], terms[i]);
    }
  }

  /// The other shards stay as they were, as they do under MPI.
  void sum_shards(Backend& backend, const Tensor& values) override {
    const Bytes before = backend.read_values<std::byte>(values);
    start_sum(backend, values);
    const Tensor own = values.column_range(values.size() / size() * index(), values.size() / size());
    const Bytes sum = backend.read_values<std::byte>(own);
    backend.write(values, before);
    backend.write(own, sum);
  }

  void gather_shards(Backend& backend, const Tensor& values) override {
    const auto shard = [&](int member) {
      return values.column_range(values.size() / size() * member, values.size() / size());
    };
    const std::vector<Bytes> all = gather_bytes(backend.read_values<std::byte>(shard(index())), {});
    for (int member = 0; member < size(); ++member) backend.write(shard(member), all[member]);
  }

  std::unique_ptr<Group> split(int part) override {
    auto [members, own] = members_of(part);
    return std::make_unique<ThreadGroup>(post_, std::move(members), own);
  }

  void sleeping_barrier() override { any(false); }

 private:
  Post& post_;
  std::vector<std::pair<Backend*, Transfer>> started_;
};

}  // namespace

void run_on_threads(const std::vector<Seat>& seats, const std::function<void(std::unique_ptr<Group>)>& work) {
  Post post;
  std::vector<std::thread> threads;
  threads.reserve(seats.size());
  for (int index = 0; index < std::ssize(seats); ++index) {
    threads.emplace_back([&, index] {
      try {
        work(std::make_unique<ThreadGroup>(post, seats, index));
      } catch (...) {
        post.fail_with(std::current_exception());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  if (post.failure()) std::rethrow_exception(post.failure());
}

}  // namespace lockstep
