#include "tools/lockstep/job.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "kernels/cpu/cpu.h"
#include "kernels/faults/injector.h"
#include "trainer/step_ops.h"

namespace lockstep {

Job::Job(const Launch& launch, Group& world, const CommonOptions& options)
    : launch_(launch), world_(world), options_(options), console_(world.index() == 0) {}

void Job::read_faults() {
  const char* path = std::getenv("LOCKSTEP_FAULTS");
  const bool has_file = path != nullptr && *path != '\0';
  world_.together([&] {
    if (has_file) faults_ = parse_faults(read_yaml_file(path), path);
  });
  // mpirun passes a variable to other hosts only if asked to, so any one rank makes the whole job a drill.
  const auto files = world_.gather(std::string(has_file ? path : ""));
  const auto file = std::ranges::max(files);
  drill_ = !file.empty();
  if (!drill_) return;
  console_.say("*** DRILL: LOCKSTEP_FAULTS={} makes devices compute wrongly on purpose ***", file);
  if (std::ranges::count(files, "") > 0)
    console_.say("warning: only some ranks have LOCKSTEP_FAULTS; pass it with mpirun -x");
  for (const Fault& fault : faults_) {
    if (std::ranges::none_of(world_.seats(),
                             [&](const Seat& seat) { return names_device(fault.device, seat.device); })) {
      console_.say("note: {}: no device of this launch is {}", fault.place, fault.device);
    }
  }
}

Backend& Job::start_backend() {
  read_faults();
  world_.together([&] {
    if (options_.device && lower_case(*options_.device) != "cpu")
      refuse("--device {}: this build computes only on 'cpu'", *options_.device);
    const auto threads =
        static_cast<int>(options_.threads.value_or(fair_thread_count(launch_.placements(), launch_.rank())));
    backend_ = with_faults(make_cpu_backend(options_.kernels.value_or("auto"), threads), faults_, world_.self().device);
  });
  return *backend_;
}

void Job::check_faults(const Config& config) const {
  if (!faults_.empty()) check_faults_apply(faults_, StepOps(config).all());
}

Exit Job::once(const std::function<Exit()>& work) const {
  Exit exit = Exit::done;
  world_.together([&] {
    if (world_.index() == 0) exit = work();
  });
  return world_.share(exit, 0);
}

void Job::print(const Value& json, const std::string& text) const {
  write_out(options_.json ? to_json(json) + "\n" : printable(text));
}

void write_out(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0) {
    fail(Exit::failed, "cannot write to standard output: {}", std::generic_category().message(errno));
  }
}

}  // namespace lockstep
