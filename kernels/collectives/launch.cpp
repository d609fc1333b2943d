#include "kernels/collectives/launch.h"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "kernels/collectives/roll_call.h"
#include "kernels/support/console.h"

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

bool has_variable(const char* name) { return std::getenv(name) != nullptr; }

bool under_a_launcher() {
  if (has_variable("OMPI_COMM_WORLD_SIZE") || has_variable("PMIX_RANK")) return true;
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  if (tasks == nullptr) return has_variable("PMI_RANK");
  if (std::string_view(tasks) == "1") return false;
  // MPI's own complaint is better than several copies of one run, but it sends the user to rebuild Slurm.
  const char* task = std::getenv("SLURM_PROCID");
  Console(task != nullptr && std::string_view(task) == "0" && mpi_library().starts_with("Open MPI"))
      .say("note: srun offers no PMIx; if MPI does not start, give it --mpi=pmix");
  return true;
}

std::vector<Bytes> gather_over(MPI_Comm communicator, const Bytes& own, std::optional<int> to = {}) {
  int size = 0, index = 0;
  check(MPI_Comm_size(communicator, &size), "MPI_Comm_size");
  check(MPI_Comm_rank(communicator, &index), "MPI_Comm_rank");
  if (to.value_or(index) != index) size = 0;
  const int count = narrow<int>(own.size());
  std::vector<int> counts(size);
  check(to ? MPI_Gather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, *to, communicator)
           : MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, communicator),
        "gathering sizes");
  std::vector<int> starts(size + 1);
  for (int i = 0; i < size; ++i) starts[i + 1] = narrow<int>(int64_t{starts[i]} + counts[i]);
  Bytes all(starts.back());
  check(to ? MPI_Gatherv(own.data(), count, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE, *to,
                         communicator)
           : MPI_Allgatherv(own.data(), count, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE,
                            communicator),
        "gathering");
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
  MpiGroup(MPI_Comm communicator, std::vector<Seat> seats, int index, RollCall& roll_call)
      : Group(std::move(seats), index), communicator_(communicator), roll_call_(roll_call) {}
  MpiGroup(const MpiGroup&) = delete;
  MpiGroup& operator=(const MpiGroup&) = delete;
  ~MpiGroup() override { MPI_Comm_free(&communicator_); }

  std::vector<Bytes> gather_bytes(const Bytes& own, std::optional<int> to) override {
    const RollCall::Waiting waiting(roll_call_, seats());
    return gather_over(communicator_, own, to);
  }

  void add_words(std::span<uint64_t> words) override {
    const RollCall::Waiting waiting(roll_call_, seats());
    check(MPI_Allreduce(MPI_IN_PLACE, words.data(), narrow<int>(words.size()), MPI_UINT64_T, MPI_SUM, communicator_),
          "MPI_Allreduce");
  }

  void start_transfers(Backend&, std::span<const Transfer> transfers) override {
    for (const Transfer& transfer : transfers) {
      if (transfer.from != index()) {
        if (transfer.reaches(index())) post(MPI_Irecv, transfer.destination, transfer.from);
        continue;
      }
      // Each member begins with another, so that they do not all queue at one.
      for (int turn = 1; turn < size(); ++turn) {
        if (const int to = (index() + turn) % size(); transfer.reaches(to)) post(MPI_Isend, transfer.source, to);
      }
      if (transfer.reaches(index()))
        std::memcpy(transfer.destination.at(), transfer.source.at(), transfer.source.bytes());
    }
  }

  void advance_transfers() override {
    if (requests_.empty()) return;
    int are_done = 0;
    check(MPI_Testall(narrow<int>(requests_.size()), requests_.data(), &are_done, MPI_STATUSES_IGNORE), "MPI_Testall");
    if (are_done != 0) requests_.clear();
  }

  void finish() override {
    if (requests_.empty()) return;
    const RollCall::Waiting waiting(roll_call_, seats());
    check(MPI_Waitall(narrow<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
    requests_.clear();
  }

  void broadcast(std::span<std::byte> bytes, int from) override {
    const RollCall::Waiting waiting(roll_call_, seats());
    for (size_t first = 0; first < bytes.size(); first += kLargestMessage) {
      const int count = narrow<int>(std::min(kLargestMessage, bytes.size() - first));
      check(MPI_Bcast(&bytes[first], count, MPI_BYTE, from, communicator_), "MPI_Bcast");
    }
  }

  void start_sum(Backend&, const Tensor& values) override {
    const RollCall::Waiting waiting(roll_call_, seats());
    for (int64_t first = 0; first < values.size(); first += kLargestMessage) {
      const int count = narrow<int>(std::min<int64_t>(kLargestMessage, values.size() - first));
      check(MPI_Allreduce(MPI_IN_PLACE, values.at<int64_t>() + first, count, MPI_INT64_T, MPI_SUM, communicator_),
            "MPI_Allreduce");
    }
  }

  /// In slices, since MPI would take a buffer as large as the whole.
  void sum_shards(Backend&, const Tensor& values) override {
    const RollCall::Waiting waiting(roll_call_, seats());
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
    const RollCall::Waiting waiting(roll_call_, seats());
    const int64_t bytes = values.size() / size() * size_of(values.type);
    const Run run(narrow<int>(std::gcd(bytes, kBlock)));
    check(
        MPI_Allgather(MPI_IN_PLACE, 0, run.type, values.at(), narrow<int>(bytes / run.bytes), run.type, communicator_),
        "MPI_Allgather");
  }

  void exchange(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) override {
    const RollCall::Waiting waiting(roll_call_, seats());
    check(MPI_Sendrecv(sent.data(), narrow<int>(sent.size()), MPI_BYTE, sent.empty() ? MPI_PROC_NULL : to, 0,
                       received.data(), narrow<int>(received.size()), MPI_BYTE, received.empty() ? MPI_PROC_NULL : from,
                       0, communicator_, MPI_STATUS_IGNORE),
          "MPI_Sendrecv");
  }

  std::unique_ptr<Group> split(int part) override {
    auto [members, own] = members_of(part);
    const RollCall::Waiting waiting(roll_call_, seats());
    MPI_Comm communicator = MPI_COMM_NULL;
    check(MPI_Comm_split(communicator_, part, index(), &communicator), "MPI_Comm_split");
    return std::make_unique<MpiGroup>(communicator, std::move(members), own, roll_call_);
  }

  void await_members(const std::function<void()>& wait) override {
    const RollCall::Waiting waiting(roll_call_, seats());
    wait();
  }

  void sleeping_barrier() override {
    const RollCall::Waiting waiting(roll_call_, seats(), true);
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Ibarrier(communicator_, &request), "MPI_Ibarrier");
    for (int done = 0, polls = 0;; ++polls) {
      check(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
      if (done != 0) return;
      if (polls > 100) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

 private:
  template <class Call>
  void post(const Call& call, const Tensor& tensor, int other) {
    constexpr int kTransferTag = 1;
    for (int64_t first = 0; first < tensor.bytes(); first += kLargestMessage) {
      const int count = narrow<int>(std::min<int64_t>(kLargestMessage, tensor.bytes() - first));
      check(call(tensor.at() + first, count, MPI_BYTE, other, kTransferTag, communicator_, &requests_.emplace_back()),
            "starting a transfer");
    }
  }

  MPI_Comm communicator_;
  RollCall& roll_call_;
  std::vector<MPI_Request> requests_;
  std::vector<int64_t> slices_;
};

[[noreturn]] void end_job(Exit exit) {
  // Open MPI 5 drops what its launcher has not yet read of a rank's output.
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(exit));
  std::_Exit(static_cast<int>(exit));
}

}  // namespace

/// The thread that answers for this rank. Its messages are empty, and their tag is the word.
class Launch::Sentry {
 public:
  Sentry(int rank, bool has_thread, const Report& report)
      : roll_call(rank, [this](RollCall::Message message) { send(message); }), report_(report) {
    if (!has_thread) return;
    check(MPI_Comm_dup(MPI_COMM_WORLD, &communicator_), "MPI_Comm_dup");
    thread_ = std::jthread([this](const std::stop_token& stop) { stand(stop); });
  }

  bool has_thread() const { return thread_.joinable(); }

  RollCall roll_call;

 private:
  static constexpr std::chrono::milliseconds kTick{100};
  /// More than this did not pass for the job, which was suspended as a whole.
  static constexpr double kLongestTickSeconds = 0.5;

  void send(RollCall::Message message) const {
    // Nothing waits for the request: a rank that hangs would never complete it.
    // NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
    MPI_Request request = MPI_REQUEST_NULL;
    if (MPI_Isend(nullptr, 0, MPI_BYTE, message.rank, message.word, communicator_, &request) == MPI_SUCCESS)
      MPI_Request_free(&request);
  }
  // NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

  /// One probe moves only some of what has come, so it stops after several that found nothing.
  void take_messages() {
    for (int misses = 0; misses < 4;) {
      int found = 0;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &found, &status);
      misses = found != 0 ? 0 : misses + 1;
      if (found == 0) continue;
      MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, communicator_, MPI_STATUS_IGNORE);
      roll_call.receive({status.MPI_SOURCE, status.MPI_TAG});
    }
  }

  void stand(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    for (Stopwatch watch; !sleeper.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); });) {
      take_messages();
      if (const auto reason = roll_call.tick(std::min(std::exchange(watch, {}).seconds(), kLongestTickSeconds))) {
        report_({Exit::failed, *reason});
        end_job(Exit::failed);
      }
    }
  }

  const Report& report_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::jthread thread_;
};

std::string mpi_library() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  check(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  text.resize(std::min(text.find_first_of(std::string_view(",\n\0", 3)), text.size()));
  return text;
}

Launch::Launch(Report report) : report_(std::move(report)), uses_mpi_(under_a_launcher()) {
  if (!uses_mpi_) {
    placements_ = {own_placement()};
    return;
  }
  yield_if_crowded(own_placement());
  int provided = 0;
  const char* setting = std::getenv("LOCKSTEP_ROLL_CALL");
  const bool is_wanted = setting == nullptr || parse_boolean(setting).value_or(std::string_view(setting) != "0");
  check(MPI_Init_thread(nullptr, nullptr, is_wanted ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided),
        "MPI_Init_thread");
  check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_), "MPI_Comm_rank");
  for (const Bytes& bytes : gather_over(MPI_COMM_WORLD, pack(own_placement()))) {
    placements_.push_back(unpack<Placement>(bytes));
  }
  if (placements_.size() == 1) return;
  // A rank without the thread would be taken for one that hangs.
  int all_can = is_wanted && provided == MPI_THREAD_MULTIPLE ? 1 : 0;
  check(MPI_Allreduce(MPI_IN_PLACE, &all_can, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD), "MPI_Allreduce");
  sentry_ = std::make_unique<Sentry>(rank_, all_can != 0, report_);
}

Launch::~Launch() {
  sentry_.reset();
  if (uses_mpi_) MPI_Finalize();
}

bool Launch::calls_the_roll() const { return sentry_ && sentry_->has_thread(); }

void Launch::watch(double timeout_seconds) const {
  if (sentry_) sentry_->roll_call.set_timeout(timeout_seconds);
}

std::unique_ptr<Group> Launch::world(std::vector<Seat> seats) const {
  if (placements_.size() == 1) return solo_group(seats.at(0));
  MPI_Comm communicator = MPI_COMM_NULL;
  check(MPI_Comm_dup(MPI_COMM_WORLD, &communicator), "MPI_Comm_dup");
  sentry_->roll_call.set_seats(seats);
  return std::make_unique<MpiGroup>(communicator, std::move(seats), rank_, sentry_->roll_call);
}

void Launch::abort(const Error& error) const {
  constexpr double kPatienceSeconds = 5;
  if (calls_the_roll()) {
    sentry_->roll_call.ask_to_speak();
    // One that is not the first is ended while it waits here. Without an answer, two messages are better than none.
    for (const Stopwatch watch; sentry_->roll_call.is_first_to_fail() != true && watch.seconds() < kPatienceSeconds;)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  report_(error);
  if (sentry_) end_job(error.exit());
  std::_Exit(static_cast<int>(error.exit()));
}

}  // namespace lockstep
