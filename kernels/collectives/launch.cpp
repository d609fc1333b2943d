#include "kernels/collectives/launch.h"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <numeric>
#include <thread>

namespace lockstep {
namespace {

/// MPI counts in int.
constexpr size_t kLargestMessage = size_t{1} << 27;
/// In elements: what one reduce-scatter takes from all shards, and at least from each.
constexpr int64_t kSlicesTogether = 1 << 16;
constexpr int64_t kLeastSlice = 1 << 10;

void check(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail(Exit::failed, "{} failed: {}", call, text.substr(0, length));
}

bool under_a_launcher() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"}) {
    if (std::getenv(name) != nullptr) return true;
  }
  // srun with no MPI plug-in: MPI's own complaint is better than several copies of one run.
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return tasks != nullptr && std::string_view(tasks) != "1";
}

std::vector<Bytes> gather_over(MPI_Comm communicator, const Bytes& own) {
  int size = 0;
  check(MPI_Comm_size(communicator, &size), "MPI_Comm_size");
  const int own_count = narrow<int>(own.size());
  std::vector<int> counts(size);
  check(MPI_Allgather(&own_count, 1, MPI_INT, counts.data(), 1, MPI_INT, communicator), "MPI_Allgather");
  std::vector<int> starts(size + 1);
  for (int i = 0; i < size; ++i) starts[i + 1] = narrow<int>(int64_t{starts[i]} + counts[i]);
  Bytes all(starts.back());
  check(
      MPI_Allgatherv(own.data(), own_count, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE, communicator),
      "MPI_Allgatherv");
  std::vector<Bytes> parts(size);
  for (int i = 0; i < size; ++i) parts[i].assign(all.begin() + starts[i], all.begin() + starts[i + 1]);
  return parts;
}

/// A type of some bytes, so that a count of them fits an int.
struct Run {
  explicit Run(int count) : bytes(count) {
    check(MPI_Type_contiguous(count, MPI_BYTE, &type), "MPI_Type_contiguous");
    check(MPI_Type_commit(&type), "MPI_Type_commit");
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { MPI_Type_free(&type); }

  int bytes;
  MPI_Datatype type = MPI_DATATYPE_NULL;
};

/// Open MPI spins unless it has more ranks than slots, and it knows of no mask or quota that came from outside.
void yield_if_crowded(const Placement& own) {
  const char* neighbours = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  const int cores = std::max(own.cores_offered, static_cast<int>(own.cores.size()));
  if (neighbours != nullptr && std::atoi(neighbours) > std::min(cores, own.quota.value_or(cores)))
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
}

class MpiGroup : public Group {
 public:
  MpiGroup(MPI_Comm communicator, std::vector<Seat> seats, int index)
      : Group(std::move(seats), index), communicator_(communicator) {}
  MpiGroup(const MpiGroup&) = delete;
  MpiGroup& operator=(const MpiGroup&) = delete;
  ~MpiGroup() override { MPI_Comm_free(&communicator_); }

  std::vector<Bytes> gather_bytes(const Bytes& own) override { return gather_over(communicator_, own); }

  void broadcast(std::span<std::byte> bytes, int from) override {
    for (size_t first = 0; first < bytes.size(); first += kLargestMessage) {
      const int count = narrow<int>(std::min(kLargestMessage, bytes.size() - first));
      check(MPI_Bcast(&bytes[first], count, MPI_BYTE, from, communicator_), "MPI_Bcast");
    }
  }

  void start_sum(Backend&, const Tensor& values) override {
    for (int64_t first = 0; first < values.size(); first += kLargestMessage) {
      const int count = narrow<int>(std::min<int64_t>(kLargestMessage, values.size() - first));
      check(MPI_Allreduce(MPI_IN_PLACE, values.at<int64_t>() + first, count, MPI_INT64_T, MPI_SUM, communicator_),
            "MPI_Allreduce");
    }
  }

  /// In slices, since MPI would take a buffer as large as the whole.
  void sum_shards(Backend&, const Tensor& values) override {
    const int64_t shard = values.size() / size();
    const int64_t slice = std::max<int64_t>(kLeastSlice, kSlicesTogether / size());
    for (int64_t first = 0; first < shard; first += slice) {
      const int64_t count = std::min(slice, shard - first);
      slices_.resize(count * size());
      for (int member = 0; member < size(); ++member)
        std::copy_n(values.at<int64_t>(0, member * shard + first), count, &slices_[member * count]);
      check(MPI_Reduce_scatter_block(slices_.data(), values.at(0, index() * shard + first), narrow<int>(count),
                                     MPI_INT64_T, MPI_SUM, communicator_),
            "MPI_Reduce_scatter_block");
    }
  }

  void gather_shards(Backend&, const Tensor& values) override {
    const int64_t bytes = values.size() / size() * size_of(values.type);
    const Run run(narrow<int>(std::gcd(bytes, kBlock)));
    check(
        MPI_Allgather(MPI_IN_PLACE, 0, run.type, values.at(), narrow<int>(bytes / run.bytes), run.type, communicator_),
        "MPI_Allgather");
  }

  void exchange(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) override {
    check(MPI_Sendrecv(sent.data(), narrow<int>(sent.size()), MPI_BYTE, sent.empty() ? MPI_PROC_NULL : to, 0,
                       received.data(), narrow<int>(received.size()), MPI_BYTE, received.empty() ? MPI_PROC_NULL : from,
                       0, communicator_, MPI_STATUS_IGNORE),
          "MPI_Sendrecv");
  }

  std::unique_ptr<Group> split(int part) override {
    auto [members, own] = members_of(part);
    MPI_Comm communicator = MPI_COMM_NULL;
    check(MPI_Comm_split(communicator_, part, index(), &communicator), "MPI_Comm_split");
    return std::make_unique<MpiGroup>(communicator, std::move(members), own);
  }

  void rest() override {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Ibarrier(communicator_, &request), "MPI_Ibarrier");
    for (int done = 0, polls = 0;; ++polls) {
      check(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
      if (done != 0) return;
      if (polls > 100) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

 private:
  MPI_Comm communicator_;
  std::vector<int64_t> slices_;
};

}  // namespace

Launch::Launch() : uses_mpi_(under_a_launcher()) {
  if (!uses_mpi_) {
    placements_ = {own_placement()};
    return;
  }
  yield_if_crowded(own_placement());
  int provided = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_), "MPI_Comm_rank");
  for (const Bytes& bytes : gather_over(MPI_COMM_WORLD, pack(own_placement()))) {
    placements_.push_back(unpack<Placement>(bytes));
  }
}

Launch::~Launch() {
  if (uses_mpi_) MPI_Finalize();
}

std::unique_ptr<Group> Launch::world(std::vector<Seat> seats) const {
  if (placements_.size() == 1) return solo_group(seats.at(0));
  MPI_Comm communicator = MPI_COMM_NULL;
  check(MPI_Comm_dup(MPI_COMM_WORLD, &communicator), "MPI_Comm_dup");
  return std::make_unique<MpiGroup>(communicator, std::move(seats), rank_);
}

void Launch::abort(Exit exit) const {
  if (uses_mpi_ && placements_.size() > 1) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(exit));
  std::_Exit(static_cast<int>(exit));
}

}  // namespace lockstep
