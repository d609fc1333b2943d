// NCCL's non-blocking collectives, between the processes of one host, through shared memory.
#include <fcntl.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <deque>
#include <optional>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "tests/cuda/emulator/emulator.h"

namespace {

using emulator::insist;
constexpr size_t kChunk = 1 << 13;

constexpr size_t kMostRanks = 8;

/// What one rank is sending to one other.
struct Mailbox {
  std::atomic<bool> is_full;
  size_t total;
  std::array<std::byte, kChunk> bytes;
};

/// One end of a send, or of a broadcast as it is from the root to one rank.
struct Message {
  std::byte* address;
  size_t bytes;
  size_t done = 0;
};

/// One rank's part of the shared memory, which begins as zeros.
struct Slot {
  /// Its GPU's number plus one, once it has joined.
  std::atomic<int> gpu;
  /// The chunks that it has offered, and that it has added up.
  std::atomic<int64_t> posted, consumed;
  size_t count;
  std::array<uint64_t, kChunk> values;
  std::array<Mailbox, kMostRanks> outgoing;
};

/// The calls between ncclGroupStart and ncclGroupEnd.
struct Calls {
  ncclComm_t comm = nullptr;
  cudaStream_t stream = nullptr;
  /// By the other rank, in order.
  std::array<std::deque<Message>, kMostRanks> sends{}, receives{};
};
std::optional<Calls> open_group;

void add_message(bool sends, const void* address, size_t bytes, ncclDataType_t type, int peer, ncclComm_t comm,
                 cudaStream_t stream) {
  insist(open_group.has_value(), "calls that wait for each other are in one group");
  insist(type == ncclUint8 && emulator::is_device_memory(address, static_cast<int64_t>(bytes)),
         "a transfer is of bytes in device memory");
  open_group->comm = comm;
  open_group->stream = stream;
  (sends ? open_group->sends : open_group->receives)
      .at(peer)
      .push_back({static_cast<std::byte*>(const_cast<void*>(address)), bytes});
}

/// Moves one chunk of the first message into or out of `box`, if it can.
bool pass(std::deque<Message>& messages, Mailbox& box, bool sends) {
  if (messages.empty() || box.is_full == sends) return false;
  Message& message = messages.front();
  const size_t size = std::min(kChunk, message.bytes - message.done);
  if (sends) box.total = message.bytes;
  insist(box.total == message.bytes, "both ends of a transfer list it in the same order, with the same size");
  std::byte* own = message.address + message.done;
  std::copy_n(sends ? own : box.bytes.data(), size, sends ? box.bytes.data() : own);
  box.is_full = sends;
  if ((message.done += size) == message.bytes) messages.pop_front();
  return true;
}

}  // namespace

struct ncclComm {
  std::string name;
  std::span<Slot> slots;
  int rank = 0;
  /// A call that has returned ncclInProgress. It returns that again until it has settled.
  std::function<ncclResult_t()> pending{};
  cudaStream_t stream = nullptr;

  bool all_have(std::atomic<int64_t> Slot::*counter, int64_t value) const {
    return std::ranges::all_of(slots, [&](const Slot& slot) { return slot.*counter >= value; });
  }

  /// Moves the next chunk on. Once all have offered theirs it calls `take`, and returns true.
  bool pass_chunk(const uint64_t* from, size_t size, size_t count, const std::function<void()>& take) const {
    Slot& own = slots[rank];
    if (own.posted == own.consumed) {
      if (!all_have(&Slot::consumed, own.posted) || emulator::is_this_gpu_in(emulator::settings().hung)) return false;
      own.count = count;
      std::copy_n(from, size, own.values.begin());
      ++own.posted;
    }
    if (!all_have(&Slot::posted, own.posted)) return false;
    for (const Slot& slot : slots) insist(slot.count == count, "all ranks issue the same calls in the same order");
    take();
    ++own.consumed;
    return true;
  }

  uint64_t sum_at(size_t index) const {
    uint64_t sum = 0;
    for (const Slot& slot : slots) sum += slot.values[index];
    return sum;
  }

  /// Every rank offers `count` words, and `take(position, index)` is called for each with its index in the slots.
  ncclResult_t start(const void* from, size_t count, const void* to, size_t received, cudaStream_t on,
                     const std::function<void(size_t, size_t)>& take) {
    insist(emulator::is_device_memory(from, static_cast<int64_t>(8 * count)) &&
               emulator::is_device_memory(to, static_cast<int64_t>(8 * received)),
           "a collective's buffers lie in device memory");
    return put_on(on, [=, this, done = size_t{0}]() mutable {
      for (; done < count; done += kChunk) {
        const size_t size = std::min(kChunk, count - done);
        const auto take_all = [&] {
          for (size_t i = 0; i < size; ++i) take(done + i, i);
        };
        if (!pass_chunk(static_cast<const uint64_t*>(from) + done, size, count, take_all)) return false;
      }
      return true;
    });
  }

  /// Returns whether all are done.
  bool pass_messages(Calls& calls) const {
    for (bool has_moved = !emulator::is_this_gpu_in(emulator::settings().hung); std::exchange(has_moved, false);) {
      for (size_t peer = 0; peer < slots.size(); ++peer) {
        has_moved |= pass(calls.sends.at(peer), slots[rank].outgoing.at(peer), true);
        has_moved |= pass(calls.receives.at(peer), slots[peer].outgoing.at(rank), false);
      }
    }
    const auto is_empty = [](const std::deque<Message>& messages) { return messages.empty(); };
    return std::ranges::all_of(calls.sends, is_empty) && std::ranges::all_of(calls.receives, is_empty);
  }

  ncclResult_t put_on(cudaStream_t on, const std::function<bool()>& work) {
    insist(!pending, "a call in progress is polled to its end before the next");
    emulator::mark_as_summing(stream = on);
    // It reaches the stream only on the second poll.
    pending = [=, polls = 0]() mutable {
      if (++polls < 2) return ncclInProgress;
      emulator::enqueue(on, work);
      return ncclSuccess;
    };
    return ncclInProgress;
  }
};

const char* ncclGetErrorString(ncclResult_t result) {
  if (result == ncclUnhandledCudaError) return "unhandled cuda error";
  return result == ncclInvalidUsage ? "invalid usage" : "invalid argument";
}

ncclResult_t ncclGetVersion(int* version) {
  *version = NCCL_VERSION_CODE;
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* uniqueId) {
  std::snprintf(uniqueId->internal, sizeof uniqueId->internal, "/lockstep-nccl-%d-%u", getpid(),
                std::random_device()());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int nranks, ncclUniqueId commId, int rank, ncclConfig_t* config) {
  if (rank < 0 || rank >= nranks || config->size != sizeof *config || config->magic != 0xcafebeef)
    return ncclInvalidArgument;
  insist(config->blocking == 0, "a communicator does not block, or it could not be aborted safely");
  const int file = shm_open(commId.internal, O_RDWR | O_CREAT, 0600);
  const size_t bytes = nranks * sizeof(Slot);
  insist(file >= 0 && ftruncate(file, static_cast<off_t>(bytes)) == 0, "the id is one that ncclGetUniqueId made");
  auto* slots = static_cast<Slot*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  close(file);
  ncclComm* made = *comm = new ncclComm{commId.internal, {slots, static_cast<size_t>(nranks)}, rank};
  insist(slots[rank].gpu.exchange(emulator::current_gpu() + 1) == 0, "each rank joins once");
  made->pending = [made] {
    std::set<int> gpus;
    for (const Slot& slot : made->slots) gpus.insert(slot.gpu);
    if (gpus.contains(0)) return ncclInProgress;
    shm_unlink(made->name.c_str());
    return gpus.size() == made->slots.size() ? ncclSuccess : ncclInvalidUsage;
  };
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) {
  *asyncError = comm->pending ? comm->pending() : ncclSuccess;
  if (*asyncError == ncclSuccess) comm->pending = nullptr;
  if (emulator::failure().error != cudaSuccess) *asyncError = ncclUnhandledCudaError;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  insist(datatype == ncclInt64 && op == ncclSum, "only integers are summed, since no other sum is reproducible");
  return comm->start(sendbuff, count, recvbuff, count, stream, [=](size_t position, size_t index) {
    static_cast<uint64_t*>(recvbuff)[position] = comm->sum_at(index);
  });
}

ncclResult_t ncclReduceScatter(const void* sendbuff, void* recvbuff, size_t recvcount, ncclDataType_t datatype,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  insist(datatype == ncclInt64 && op == ncclSum, "only integers are summed, since no other sum is reproducible");
  insist(recvbuff == static_cast<const uint64_t*>(sendbuff) + comm->rank * recvcount, "it is in place");
  return comm->start(sendbuff, recvcount * comm->slots.size(), recvbuff, recvcount, stream,
                     [=](size_t position, size_t index) {
                       if (std::cmp_equal(position / recvcount, comm->rank))
                         static_cast<uint64_t*>(recvbuff)[position % recvcount] = comm->sum_at(index);
                     });
}

ncclResult_t ncclAllGather(const void* sendbuff, void* recvbuff, size_t sendcount, ncclDataType_t datatype,
                           ncclComm_t comm, cudaStream_t stream) {
  insist(datatype == ncclUint8 && sendcount % 8 == 0, "whole words are gathered, as bytes");
  insist(sendbuff == static_cast<char*>(recvbuff) + comm->rank * sendcount, "it is in place");
  const size_t words = sendcount / 8;
  return comm->start(sendbuff, words, recvbuff, words * comm->slots.size(), stream, [=](size_t position, size_t index) {
    for (size_t rank = 0; rank < comm->slots.size(); ++rank)
      static_cast<uint64_t*>(recvbuff)[rank * words + position] = comm->slots[rank].values[index];
  });
}

ncclResult_t ncclGroupStart() {
  open_group.emplace();
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  Calls calls = std::exchange(open_group, {}).value();
  if (calls.comm == nullptr) return ncclSuccess;
  return calls.comm->put_on(calls.stream, [calls]() mutable { return calls.comm->pass_messages(calls); });
}

ncclResult_t ncclSend(const void* sendbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  add_message(true, sendbuff, count, datatype, peer, comm, stream);
  return ncclSuccess;
}

ncclResult_t ncclRecv(void* recvbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  add_message(false, recvbuff, count, datatype, peer, comm, stream);
  return ncclSuccess;
}

ncclResult_t ncclBroadcast(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  for (int peer = 0; comm->rank == root && peer < std::ssize(comm->slots); ++peer)
    ncclSend(sendbuff, count, datatype, peer, comm, stream);
  return ncclRecv(recvbuff, count, datatype, root, comm, stream);
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  emulator::abandon(comm->stream);
  shm_unlink(comm->name.c_str());
  munmap(comm->slots.data(), comm->slots.size_bytes());
  delete comm;
  return ncclSuccess;
}
