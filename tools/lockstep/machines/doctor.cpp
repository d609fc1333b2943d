#include "tools/lockstep/machines/doctor.h"

#include <algorithm>
#include <array>
#include <set>

#include "checkpoint/run/device_history.h"
#include "kernels/cpu/cpu.h"
#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

using Status = Check::Status;
constexpr std::array kStatusNames = {"ok", "skipped", "warning", "problem"};

/// The first line of `mpirun --version`, or nothing if there is none on the PATH.
std::string launcher_version() {
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen("mpirun --version 2>/dev/null", "r"), pclose);
  std::array<char, 200> line{};
  if (!pipe || std::fgets(line.data(), line.size(), pipe.get()) == nullptr) return "";
  return {line.data(), std::strcspn(line.data(), "\n")};
}

/// Another MPI's launcher starts unconnected copies, or none.
Check check_launcher() {
  const std::string library = mpi_library();
  const std::string launcher = launcher_version();
  const std::string fix = "put the bin folder of " + library + " first on the PATH, or launch with srun";
  if (launcher.empty()) return {"mpi", Status::warning, library + ", and no mpirun on the PATH", fix};
  constexpr std::string_view kOpenMpi = "Open MPI v";
  if (library.starts_with(kOpenMpi)) {
    const std::string major = library.substr(kOpenMpi.size(), library.find('.') + 1 - kOpenMpi.size());
    if (launcher.find(") " + major) == std::string::npos)
      return {"mpi", Status::problem, fmt::format("Lockstep uses {}, but the PATH has {}", library, launcher), fix};
  }
  return {"mpi", Status::ok, library + ", and its mpirun"};
}

Check check_ranks(const Job& job) {
  Group& world = job.world();
  if (world.size() == 1)
    return {"ranks", Status::skipped, "this is one process", "run it as you launch a job: mpirun ... lockstep doctor"};
  const std::vector<std::string> builds = world.gather(version() + " with " + mpi_library());
  std::set<std::string> hosts;
  for (int member = 0; member < world.size(); ++member) {
    const std::string host = *hosts.insert(world.seats()[member].device.host()).first;
    if (builds[member] == builds[0]) continue;
    return {"ranks", Status::problem, fmt::format("rank 0 runs {}, and {} runs {}", builds[0], host, builds[member]),
            "install one build on all hosts"};
  }
  const std::string found = fmt::format("{} on {}", counted(world.size(), "rank"), counted(std::ssize(hosts), "host"));
  if (job.launch().calls_the_roll()) return {"ranks", Status::ok, found + ", with " + mpi_library()};
  return {"ranks", Status::warning, found + ", of which one that hangs would not be named",
          "unset LOCKSTEP_ROLL_CALL, and use an MPI that has MPI_THREAD_MULTIPLE"};
}

Check check_binding(const Job& job, bool has_gpus) {
  const std::vector<Placement>& placements = job.launch().placements();
  const int rank = job.launch().rank();
  if (job.shares_cores())
    return {"binding", Status::warning, "there are more ranks than cores", "start fewer, unless this is only a drill"};
  if (const int idle = idle_core_count(placements, rank); idle > 0 && !has_gpus) {
    return {"binding", Status::warning,
            fmt::format("{} idle on {}", counted(idle, "core lies", "cores lie"), job.host()),
            "give mpirun --bind-to none or --map-by slot:PE=CORES"};
  }
  return {"binding", Status::ok, counted(fair_thread_count(placements, rank), "core") + " for each rank"};
}

Check check_kernels(const Job& job) {
  if (const auto sets = cpu_kernel_sets(); sets.size() > 1) return {"cpu", Status::ok, sets.front() + " kernels"};
  return {"cpu", Status::warning, job.host() + " has neither AVX2 nor NEON, and gets the slow reference kernels",
          "in a virtual machine, pass the host's processor type through"};
}

/// Each member's numbers differ, and so do their sums.
void sum_once(Group& group, Backend& backend) {
  constexpr int64_t kCount = 1 << 16;
  Buffers buffers;
  const Tensor tensor = buffers.add(Type::int64, 1, kCount);
  std::vector<int64_t> values(kCount);
  for (int64_t i = 0; i < kCount; ++i) values[i] = i * (group.index() + 1);
  group.run_checked([&] {
    buffers.allocate(backend);
    backend.write_values(tensor, values);
  });
  group.run_checked([&] {
    if (backend.read_values<int64_t>(tensor) != values)
      fail(Exit::failed, "{} does not hold what it was given", describe(group.self().device));
  });
  group.start_sum(backend, tensor);
  group.finish();
  for (int64_t i = 0; i < kCount; ++i) values[i] = i * group.size() * (group.size() + 1) / 2;
  group.run_checked([&] {
    if (backend.read_values<int64_t>(tensor) != values)
      fail(Exit::failed, "a sum reached {} wrong", describe(group.self().device));
  });
}

class Doctor : public Command {
 public:
  Help help() const override {
    return {"doctor", "Check MPI, binding, GPUs, NCCL and the output file system, and say what to fix",
            "mpirun -np 8 lockstep doctor --out /scratch/runs", true};
  }

  void declare(Arguments& arguments) override {
    arguments.optional("--out", out_, "FOLDER", "Where runs will go (default: runs)");
    arguments.optional("RUN", run_, "", "Check instead that this recorded PyTorch job repeats itself");
    arguments.optional("--job", command_, "COMMAND", "The same, on three steps that this shell command records");
    arguments.flag("--yes", has_consent_, "Run the recorded script without asking");
  }

  Exit run(Job& job) override {
    if (run_ || command_) {
      job.world().run_checked([&] {
        if (run_ && command_) refuse("give RUN or --job, and not both");
        if (command_ && job.world().size() > 1) refuse("--job launches the job itself; leave out mpirun");
      });
      checks_ = {check_job(job, run_, command_, has_consent_)};
      return job.once([&] { return report(job); });
    }
    job.world().run_checked([&] {
      if (out_ && out_->empty()) refuse("--out must name a folder");
    });
    if (job.world().size() == 1) checks_.push_back(check_launcher());
    checks_.push_back(check_ranks(job));
    check_faults(job);
    check_devices(job);
    add_worst(job, check_binding(job, has_gpus_));
    add_worst(job, check_kernels(job));
    for (Check& check : check_storage(job.world(), out_.value_or("runs"))) checks_.push_back(std::move(check));
    return job.once([&] {
      check_fleet();
      return report(job);
    });
  }

 private:
  void add_worst(const Job& job, const Check& own) {
    checks_.push_back(std::ranges::max(job.world().gather(own), {}, &Check::status));
  }

  /// Adds what `work` found, or how it failed, and returns whether it succeeded.
  bool attempt(const std::string& name, const std::string& fix, const std::function<std::string()>& work) {
    try {
      checks_.push_back({name, Status::ok, work()});
    } catch (const SharedError& error) {
      checks_.push_back({name, Status::problem, error.what(),
                         error.exit() == Exit::bad_input ? "correct the launch as that says" : fix});
    }
    return checks_.back().status == Status::ok;
  }

  void check_devices(Job& job) {
    Backend* backend = nullptr;
    const bool started =
        attempt("gpus", "see that nvidia-smi lists a GPU for each rank, and check CUDA_VISIBLE_DEVICES", [&] {
          job.take_devices();
          backend = &job.start_backend(job.world(), 1);
          has_gpus_ = backend->gpu_stream() != nullptr;
          if (has_gpus_)
            return fmt::format("{}, the first {}", counted(job.world().size(), "GPU"),
                               describe(job.world().seats()[0].device));
          return std::string(cuda_build().empty() ? "this build has no CUDA" : "none in use") +
                 ", so ranks compute on CPUs";
        });
    if (started && !has_gpus_) checks_.back().status = Status::skipped;
    if (!has_gpus_) checks_.push_back({"nccl", Status::skipped, "only GPUs need it"});
    if (!started || (has_gpus_ && !check_nccl(job)) || job.world().size() == 1) return;
    attempt("sums", "lockstep links finds the device or link at fault", [&] {
      sum_once(job.world(), *backend);
      return std::string("an all-reduce over ") + (has_gpus_ ? "NCCL" : "MPI") + " is right on every rank";
    });
  }

  bool check_nccl(const Job& job) {
    const bool loads = attempt("nccl", "install NCCL 2.14 or later, and put its folder in LD_LIBRARY_PATH", [&] {
      std::string found;
      job.world().run_checked([&] { found = "NCCL " + nccl_version(); });
      return found;
    });
    // One GPU trains without it.
    if (!loads && job.world().size() == 1) checks_.back().status = Status::warning;
    return loads;
  }

  /// The other checks are of the machine, so they go without the faults.
  void check_faults(const Job& job) {
    const char* file = std::getenv("LOCKSTEP_FAULTS");
    if (std::ranges::max(job.world().gather(file != nullptr && *file != '\0' ? 1 : 0)) > 0)
      checks_.push_back(
          {"faults", Status::warning, "LOCKSTEP_FAULTS makes devices miscompute", "unset it, unless this is a drill"});
    unsetenv("LOCKSTEP_FAULTS");
  }

  void check_fleet() {
    const std::optional<Path> folder = Fleet::shared_folder();
    if (!folder) return;
    if (std::error_code unknown; !std::filesystem::exists(*folder, unknown)) {
      checks_.push_back({"fleet", Status::warning,
                         folder->string() + " is not there, so a job would begin with no quarantine list",
                         "check LOCKSTEP_FLEET"});
      return;
    }
    try {
      const Fleet fleet(*folder);
      const auto count = std::ranges::count(fleet.standings(), true, &Standing::quarantined);
      fleet.prepare();
      checks_.push_back(
          {"fleet", Status::ok, fmt::format("{} quarantines {}", fleet.file().string(), counted(count, "device"))});
    } catch (const Error& error) {
      checks_.push_back({"fleet", Status::problem, error.what(), "mend that, or set LOCKSTEP_FLEET to another folder"});
    }
  }

  Exit report(const Job& job) const {
    const auto problems = std::ranges::count(checks_, Status::problem, &Check::status);
    const auto warnings = std::ranges::count(checks_, Status::warning, &Check::status);
    std::string text = fmt::format("{}  {}, {}\n", problems > 0 ? "NOT READY" : "READY", counted(problems, "problem"),
                                   counted(warnings, "warning"));
    Value list = Value::list();
    for (const auto& [name, status, found, fix] : checks_) {
      const char* word = kStatusNames.at(static_cast<size_t>(status));
      text += fmt::format("  {:<9}{:<9}{}\n", name, word, found) +
              (fix.empty() ? "" : fmt::format("{:20}fix: {}\n", "", fix));
      list.push(Value::map({{"name", name}, {"status", word}, {"found", found}, {"fix", null_if_empty(fix)}}));
    }
    job.print(Value::map({{"ready", problems == 0}, {"checks", list}}), text);
    return problems > 0 ? Exit::failed : Exit::done;
  }

  std::optional<std::string> out_, run_, command_;
  bool has_consent_ = false;
  std::vector<Check> checks_;
  bool has_gpus_ = false;
};

}  // namespace

std::unique_ptr<Command> doctor_subcommand() { return std::make_unique<Doctor>(); }

}  // namespace lockstep
