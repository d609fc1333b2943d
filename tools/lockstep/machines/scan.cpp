#include "triage/fleet/scan/scan.h"

#include <algorithm>

#include "tools/lockstep/assessment.h"
#include "trainer/launch/plan.h"
#include "triage/fleet/scan/suite.h"

namespace lockstep {
namespace {

class Scan : public Command {
 public:
  Help help() const override {
    return {"scan", "Test every rank's device against known answers",
            "mpirun -np 8 lockstep scan --duration 10m --expect node.yaml", true};
  }

  void declare(Arguments& arguments) override {
    arguments.duration("--duration", seconds_, "How long to go on (default: 5s, or 1m with --recipe)");
    arguments.optional("--recipe", recipe_, "CONFIG", "Also put this training config's work on every device, and vote");
    arguments.optional("--expect", expect_, "NODE.yaml",
                       "Fail a node that has fewer GPUs, links or bandwidth than this");
    arguments.flag("--background", request_.is_background, "Work in short slices at low priority, beside another job");
    arguments.repeated("--reproducer", reproducers_, "FILE.h5",
                       "Run it too, like those in LOCKSTEP_FLEET/reproducers; may be repeated");
    arguments.integer("--memory-mib", memory_mib_, 1, 1 << 24,
                      "How much memory to test (default: 64 on a CPU, 1024 on a GPU)");
    arguments.integer("--seed", seed_, 0, std::numeric_limits<int64_t>::max(), "For the inputs (default: 0)");
    arguments.optional("--sysfs", sysfs_, "FOLDER", "Where the host's /sys is");
  }

  Exit run(Job& job) override {
    job.take_devices();
    job.world().run_checked([&] { prepare(job); });
    return conclude(job, fleet::scan(request_, job.world(), job.start_backend(job.world(), 1)));
  }

 private:
  void prepare(const Job& job) {
    request_.seconds = seconds_.value_or(recipe_ ? 60 : request_.seconds);
    request_.gpus_on_offer = job.gpus_on_offer();
    request_.seed = seed_.value_or(0);
    request_.memory_bytes = memory_mib_.value_or(0) << 20;
    if (sysfs_ && !std::filesystem::is_directory(*sysfs_)) refuse("--sysfs {}: is not a folder", *sysfs_);
    request_.sysfs = sysfs_.value_or("/sys");
    if (expect_) request_.expectation = fleet::read_expectation(*expect_);
    std::vector<Config> configs = fleet::suite_configs(0);
    if (recipe_) {
      TrainRequest asked;
      asked.config_path = *recipe_;
      configs.push_back(request_.recipe.emplace(planned_config(asked)));
    }
    for (const std::string& path : reproducers_) request_.reproducers.push_back(File::open(path).path());
    if (std::error_code none; Fleet::shared_folder()) {
      for (const auto& entry : std::filesystem::directory_iterator(*Fleet::shared_folder() / "reproducers", none)) {
        if (entry.path().extension() == ".h5") request_.reproducers.push_back(entry.path());
      }
    }
    std::ranges::sort(request_.reproducers);
    if (request_.reproducers.empty()) job.check_faults(configs);
  }

  fleet::ScanRequest request_;
  std::optional<double> seconds_;
  std::optional<std::string> recipe_, expect_, sysfs_;
  std::vector<std::string> reproducers_;
  std::optional<int64_t> memory_mib_, seed_;
};

}  // namespace

std::unique_ptr<Command> scan_subcommand() { return std::make_unique<Scan>(); }

}  // namespace lockstep
