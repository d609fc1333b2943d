// What a subcommand runs in: the ranks of the launch, this rank's back end, and the job's one voice.
#pragma once

#include "checkpoint/run/device_history.h"
#include "kernels/collectives/launch.h"
#include "kernels/cuda/cuda.h"
#include "kernels/faults/fault.h"
#include "kernels/ops/op_list.h"
#include "kernels/support/console.h"
#include "tools/lockstep/command_line.h"
#include "tools/lockstep/version.h"
#include "trainer/config/config.h"

namespace lockstep {

class Job {
 public:
  /// What a command does about a device that the fleet has quarantined.
  enum class Quarantine : uint8_t { only_warns, idles, is_left_to_caller };

  Job(const Launch& launch, Group& world, const CommonOptions& options);

  Group& world() const { return gpu_world_ ? *gpu_world_ : cpu_world_; }
  const Launch& launch() const { return launch_; }
  const Console& console() const { return console_; }
  const std::string& host() const { return launch_.placements()[launch_.rank()].host; }
  double timeout_seconds() const { return options_.timeout_seconds; }
  bool wants_json() const { return options_.json; }

  /// Settles which device each rank has, and with that the seats of `world`. Every rank calls it before it computes.
  void take_devices(Quarantine quarantine = Quarantine::only_warns);
  /// Says which of the seats that `computes` would use quarantined hardware, however they are bound. Every rank calls
  /// it.
  void warn_of_quarantine(const std::vector<Standing>& standings,
                          const std::function<bool(const Seat&)>& computes) const;
  /// How many GPUs this rank could have taken, if no --device has chosen for it.
  int64_t gpus_on_offer() const { return gpus_on_offer_; }
  /// Starts this rank's device. Every member of `group` calls it. Injected faults are inside what it returns.
  Backend& start_backend(Group& group, std::optional<int> threads = {});
  /// Whether any two ranks of the launch may run on one core.
  bool shares_cores() const;
  bool is_drill() const { return drill_; }
  /// Refuses injected faults that could never strike a step of `config`.
  void check_faults(const Config& config) const { check_faults(std::vector{config}); }
  void check_faults(const std::vector<Config>& configs) const;
  /// The same for decoding, and if `or_training` for either.
  void check_decoding_faults(const Config& config, bool or_training = false) const;
  /// As --device would name this rank's.
  std::string device_word() const { return gpu_ ? gpu_->uuid : "cpu"; }

  /// Runs `work` on one rank, and gives all its exit code.
  Exit once(const std::function<Exit()>& work) const;
  /// Prints the result in the form that was asked for. One rank calls it.
  void print(const Value& json, const std::string& text) const;

 private:
  void read_faults();
  void look_for_quarantine(Quarantine quarantine) const;
  /// The GPU itself has reported the fault, and can do nothing more.
  [[noreturn]] void end_with_memory_fault(const std::string& evidence) const;

  const Launch& launch_;
  Group& cpu_world_;
  const CommonOptions& options_;
  Console console_;
  std::optional<Gpu> gpu_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Group> gpu_world_;
  int64_t gpus_on_offer_ = 0;
  bool drill_ = false;
  std::vector<Fault> faults_;
};

/// Fails if stdout cannot take it, so that a full disk does not pass for a result.
void write_out(std::string_view bytes);

}  // namespace lockstep
