// Sums and transfers over NCCL, on a stream of their own so that they overlap computing. The communicator does not
// block, so every wait has a deadline, after which it is aborted.
#include <nccl.h>
#include <unistd.h>

#include "kernels/cuda/cuda.h"
#include "kernels/cuda/launch/runtime.h"
#include "kernels/cuda/launch/watchdog.h"

#define NCCL(name) LOCKSTEP_VENDOR("libnccl.so.2", name)

namespace lockstep {
namespace {

void check(ncclResult_t result, std::string_view doing) {
  if (result != ncclSuccess && result != ncclInProgress) {
    gpu::give_up_gpu("NCCL", doing, fmt::format("{}; NCCL_DEBUG=WARN says more", NCCL(ncclGetErrorString)(result)));
  }
}

class NcclGroup : public Group {
 public:
  NcclGroup(std::unique_ptr<Group> hosts, double timeout_seconds)
      : Group(hosts->seats(), hosts->index()), hosts_(std::move(hosts)), timeout_seconds_(timeout_seconds) {}

  std::vector<Bytes> gather_bytes(const Bytes& own, std::optional<int> to) override {
    return hosts_->gather_bytes(own, to);
  }
  void add_words(std::span<uint64_t> words) override { hosts_->add_words(words); }
  void broadcast(std::span<std::byte> bytes, int from) override { hosts_->broadcast(bytes, from); }
  void exchange(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) override {
    hosts_->exchange(sent, to, received, from);
  }
  void sleeping_barrier() override { hosts_->sleeping_barrier(); }
  /// A part makes a communicator of its own when it first sums, so a part that idles costs none.
  std::unique_ptr<Group> split(int part) override { return with_nccl(hosts_->split(part), timeout_seconds_); }

  bool sums_in_background() const override { return true; }

  std::map<std::string, std::string> nccl_settings() const override {
    std::map<std::string, std::string> settings = {{"version", nccl_version()}};
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string text = *entry;
      if (text.starts_with("NCCL_")) settings[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
    }
    return settings;
  }

  void start_sum(Backend& backend, const Tensor& values) override {
    follow(backend);
    check(NCCL(ncclAllReduce)(values.at(), values.at(), values.size(), ncclInt64, ncclSum, communicator_.get(),
                              stream_->get()),
          "starting a sum");
    // Until the call has settled, the sum may not be on the stream yet.
    wait([] { return true; }, "starting a sum");
  }

  /// As broadcasts, a node takes in each piece once, and not once for each of its GPUs.
  void start_transfers(Backend& backend, std::span<const Transfer> transfers) override {
    follow(backend);
    has_transfers_ = true;
    for (const bool broadcasts : {true, false}) {
      check(NCCL(ncclGroupStart)(), "starting transfers");
      for (const Transfer& transfer : transfers) {
        if ((transfer.to == Transfer::kEveryone) == broadcasts) start(transfer);
      }
      check(NCCL(ncclGroupEnd)(), "starting transfers");
      wait([] { return true; }, "starting transfers");
    }
  }

  void finish() override {
    if (communicator_)
      wait([&] { return stream_->is_idle(); }, std::exchange(has_transfers_, false) ? "a transfer" : "a sum");
  }

  void sum_shards(Backend& backend, const Tensor& values) override {
    follow(backend);
    const int64_t shard = values.size() / size();
    check(NCCL(ncclReduceScatter)(values.at(), values.at(0, index() * shard), shard, ncclInt64, ncclSum,
                                  communicator_.get(), stream_->get()),
          "starting a sum of shards");
    wait([&] { return stream_->is_idle(); }, "a sum of shards");
  }

  void gather_shards(Backend& backend, const Tensor& values) override {
    follow(backend);
    const int64_t shard = values.size() / size();
    check(NCCL(ncclAllGather)(values.at(0, index() * shard), values.at(), shard * size_of(values.type), ncclUint8,
                              communicator_.get(), stream_->get()),
          "starting to gather shards");
    wait([&] { return stream_->is_idle(); }, "gathering shards");
  }

 private:
  void start(const Transfer& t) {
    ncclComm_t communicator = communicator_.get();
    if (t.to == Transfer::kEveryone) {
      return check(NCCL(ncclBroadcast)((t.from == index() ? t.source : t.destination).at(), t.destination.at(),
                                       t.destination.bytes(), ncclUint8, t.from, communicator, stream_->get()),
                   "starting a broadcast");
    }
    if (t.from == index())
      check(NCCL(ncclSend)(t.source.at(), t.source.bytes(), ncclUint8, t.to, communicator, stream_->get()), "sending");
    if (t.to == index()) {
      check(NCCL(ncclRecv)(t.destination.at(), t.destination.bytes(), ncclUint8, t.from, communicator, stream_->get()),
            "receiving");
    }
  }

  void follow(const Backend& backend) {
    if (!communicator_) connect();
    stream_->follow(static_cast<cudaStream_t>(backend.gpu_stream()));
  }

  void connect() {
    ncclUniqueId id{};
    if (index() == 0) check(NCCL(ncclGetUniqueId)(&id), "making an id");
    hosts_->broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);
    stream_.emplace();
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclComm_t communicator = nullptr;
    const ncclResult_t result = NCCL(ncclCommInitRankConfig)(&communicator, size(), id, index(), &config);
    // All members end a communicator at the same point, with nothing in flight, so aborting serves as the normal end
    // too.
    if (communicator != nullptr) communicator_.reset(communicator, NCCL(ncclCommAbort));
    check(result, "connecting");
    wait([] { return true; }, "connecting");
  }

  /// Until the communicator has no call in progress and `is_done`.
  void wait(const std::function<bool()>& is_done, std::string_view doing) {
    const auto settled = [&] {
      ncclResult_t state = ncclSuccess;
      check(NCCL(ncclCommGetAsyncError)(communicator_.get(), &state), doing);
      // NCCL says only that CUDA failed. The stream says how, which may be a fault in this GPU's memory.
      if (state == ncclUnhandledCudaError) stream_->is_idle();
      check(state, doing);
      return state == ncclSuccess && is_done();
    };
    try {
      hosts_->await_members([&] {
        gpu::wait_until(
            settled, timeout_seconds_,
            fmt::format("on {}, {} among {} GPUs, any of which may be at fault,", gpu::whereabouts(), doing, size()));
      });
    } catch (const Error& error) {
      // Aborting frees memory, and so waits for a GPU that may have hung.
      constexpr double kAbortSeconds = 30;
      gpu::Watchdog watchdog(kAbortSeconds, fmt::format("{}; and aborting it", error.what()));
      watchdog.start();
      communicator_.reset();
      throw;
    }
  }

  std::unique_ptr<Group> hosts_;
  double timeout_seconds_;
  bool has_transfers_ = false;
  std::optional<gpu::Stream> stream_;
  std::shared_ptr<ncclComm> communicator_;
};

}  // namespace

std::string nccl_version() {
  int number = 0;
  check(NCCL(ncclGetVersion)(&number), "telling its version");
  return fmt::format("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
}

std::unique_ptr<Group> with_nccl(std::unique_ptr<Group> group, double timeout_seconds, bool even_alone) {
  if (group->size() == 1 && !even_alone) return group;
  return std::make_unique<NcclGroup>(std::move(group), timeout_seconds);
}

}  // namespace lockstep
