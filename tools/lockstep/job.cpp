#include "tools/lockstep/job.h"

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/choice.h"
#include "kernels/faults/injector.h"
#include "kernels/inventory/nvml.h"
#include "trainer/inference/decoder.h"
#include "trainer/schedule/step_ops.h"
#include "trainer/workload/finding.h"

namespace lockstep {

Job::Job(const Launch& launch, Group& world, const CommonOptions& options)
    : launch_(launch), cpu_world_(world), options_(options), console_(world.index() == 0) {}

void Job::read_faults() {
  const char* path = std::getenv("LOCKSTEP_FAULTS");
  const bool has_file = path != nullptr && *path != '\0';
  world().run_checked([&] {
    if (has_file) faults_ = parse_faults(read_yaml_file(path), path);
  });
  // mpirun passes a variable to other hosts only if asked to, so any one rank makes the whole job a drill.
  const auto files = world().gather(std::string(has_file ? path : ""));
  const auto file = std::ranges::max(files);
  drill_ = !file.empty();
  if (!drill_) return;
  console_.say("*** DRILL: LOCKSTEP_FAULTS={} makes devices compute wrongly on purpose ***", file);
  if (std::ranges::count(files, "") > 0)
    console_.say("warning: only some ranks have LOCKSTEP_FAULTS; pass it with mpirun -x");
  for (const Fault& fault : faults_) {
    if (std::ranges::none_of(world().seats(),
                             [&](const Seat& seat) { return names_device(fault.device, seat.device); })) {
      console_.say("note: {}: no device of this launch is {}", fault.place, fault.device);
    }
  }
}

void Job::take_devices(Quarantine quarantine) {
  Seat own = cpu_world_.self();
  gpu_user() = {own};
  cpu_world_.run_checked([&] {
    const std::string wanted = options_.device.value_or(options_.kernels ? "cpu" : "");
    if (lower_case(wanted) != "cpu") {
      const GpuSurvey survey = visible_gpus(survey_gpus);
      gpu_ = choose_gpu(wanted, local_rank(launch_.placements(), own.rank), survey, has_nvidia_hardware());
      gpus_on_offer_ = wanted.empty() ? std::ssize(survey.gpus) : 0;
    }
    own.device = {own.device.name, gpu_ ? gpu_->uuid : "", gpu_ ? gpu_->pci_address : ""};
  });
  std::vector<Seat> seats = cpu_world_.gather(own);
  if (std::ranges::any_of(seats, [](const Seat& seat) { return !seat.device.hardware.empty(); })) {
    cpu_world_.run_checked([&] { seats = gpu_seats(seats); });
    gpu_world_ = with_nccl(launch_.world(seats), options_.timeout_seconds);
    gpu_user() = {gpu_world_->self(), [this](const std::string& evidence) { end_with_memory_fault(evidence); }};
  }
  read_faults();
  if (quarantine != Quarantine::is_left_to_caller) look_for_quarantine(quarantine);
}

void Job::look_for_quarantine(Quarantine quarantine) const {
  std::vector<Standing> standings;
  once([&] {
    try {
      if (const auto folder = Fleet::shared_folder()) standings = Fleet(*folder).standings();
    } catch (const Error& error) {
      console_.say("warning: {}; so it is not known which devices are quarantined", error.what());
    }
    return Exit::done;
  });
  standings = world().share(standings, 0);
  warn_of_quarantine(standings, [&](const Seat& seat) {
    return quarantine != Quarantine::idles || !standing_of(seat.device, standings).quarantined;
  });
}

void Job::warn_of_quarantine(const std::vector<Standing>& standings,
                             const std::function<bool(const Seat&)>& computes) const {
  if (std::ranges::none_of(standings, &Standing::quarantined)) return;
  // A launch numbers only its own GPUs, and an operator knows one by the number that nvidia-smi gives it.
  const std::vector<int64_t> numbers =
      world().gather<int64_t>(gpu_ ? Nvml(gpu_->uuid).number<int>("Index").value_or(-1) : -1);
  for (const Seat& seat : world().seats()) {
    if (!computes(seat)) continue;
    const Device used = seat.device.has_uuid()
                            ? Device::gpu(seat.device.host(), numbers[seat.rank], seat.device.hardware, "")
                            : seat.device.on_cores(launch_.placements()[seat.rank].cores);
    for (const Standing& s : standings) {
      if (!s.quarantined || (!shares_hardware(seat.device, s.device) && !shares_hardware(used, s.device))) continue;
      console_.say("warning: rank {} ({}) computes on {}, which is quarantined{}: {}{}", seat.rank, seat.device.name,
                   describe(s.device), s.drill ? ", by a drill" : "", s.reason,
                   seat.device.hardware.empty() && !s.device.cores().empty() ? "; bind the ranks to other cores" : "");
    }
  }
}

void Job::end_with_memory_fault(const std::string& evidence) const {
  const Seat& seat = world().self();
  std::string kept = "--exclude leaves it out, and LOCKSTEP_FLEET would keep it out of later launches";
  try {
    if (const auto folder = Fleet::shared_folder()) {
      DeviceEvent fault{.kind = DeviceEvent::Kind::fault, .device = seat.device, .reason = evidence, .source = "ecc"};
      DeviceEvent quarantine = fault;
      quarantine.kind = DeviceEvent::Kind::quarantine;
      Fleet(*folder).append({fault, quarantine});
      kept = "it is quarantined, so launching again goes on without it";
    }
  } catch (const Error& error) {
    kept = fmt::format("--exclude leaves it out; the history will not know of this: {}", error.what());
  }
  launch_.abort({Exit::hardware,
                 fmt::format("HARDWARE FAULT  {}, rank {}: {}; {}", describe(seat.device), seat.rank, evidence, kept)});
}

bool Job::shares_cores() const {
  // Hosts that are namespaces of one machine have one kernel.
  std::map<std::string, std::pair<int, std::set<int>>> machines;
  for (const Placement& placement : launch_.placements()) {
    auto& [ranks, cores] = machines[placement.boot.empty() ? placement.host : placement.boot];
    ++ranks;
    cores.insert(placement.cores.begin(), placement.cores.end());
  }
  return std::ranges::any_of(machines,
                             [](const auto& entry) { return entry.second.first > std::ssize(entry.second.second); });
}

Backend& Job::start_backend(Group& group, std::optional<int> wanted_threads) {
  const int fair = fair_thread_count(launch_.placements(), launch_.rank());
  const auto threads = wanted_threads.value_or(static_cast<int>(options_.threads.value_or(fair)));
  const int idle = idle_core_count(launch_.placements(), launch_.rank());
  if (!gpu_ && (idle > 0 || threads > fair)) {
    Console(group.index() == 0)
        .say("note: {}{}",
             threads > fair ? fmt::format("{} threads share {}", threads, counted(fair, "core"))
                            : fmt::format("{} idle on {}", counted(idle, "core lies", "cores lie"), host()),
             idle > 0 ? ", because the launcher bound the ranks; give mpirun --bind-to none or --map-by slot:PE=CORES"
                      : "");
  }
  group.run_checked([&] {
    backend_ = with_faults(gpu_ ? make_cuda_backend(*gpu_, options_.timeout_seconds)
                                : make_cpu_backend(options_.kernels.value_or("auto"), threads, threads <= fair),
                           faults_, group.self().device, [](const Fault& fault, int64_t step, bool is_first) {
                             Console(is_first).say("drill: the fault at {} has changed bits, first in step {}",
                                                   fault.place, step);
                           });
  });
  return *backend_;
}

void Job::check_faults(const std::vector<Config>& configs) const {
  if (faults_.empty()) return;
  std::vector<Op> ops;
  for (const Config& config : configs) {
    append(ops, StepOps(config).all());
    if (config.optimizer.shard) append(ops, StepOps(config, false, {2, 0}).gathered);
    // The one owner of everything has every address.
    if (config.train.shard_ranks > 1) append(ops, StepOps(config, false, {1, 0, Sharding::Of::everything, 1}).all());
  }
  check_faults_apply(faults_, ops);
}

void Job::check_decoding_faults(const Config& config, bool or_training) const {
  if (faults_.empty()) return;
  Buffers buffers;
  const int64_t rows = DecoderSizes().rows;
  const auto column = [&] { return buffers.add(Type::int32, rows, 1); };
  const Tensor weights = buffers.add(config.train.precision, 1, Layout(config.model).size());
  const Tensor cache = buffers.add(weights.type, config.model.positions, cache_width(config.model));
  const ModelInputs inputs{
      .weights = weights, .tokens = column(), .angles = buffers.add(Type::fp32, rows, config.model.head_size)};
  std::vector<Op> ops = decoding_ops(config.model, inputs, {cache, 1, column(), column(), column(), column(), column()},
                                     buffers.add(weights.type, rows, config.model.vocab))
                            .ops;
  const Tensor digests = buffers.add(Type::int64, rows, 1);
  append(ops, {{"memory/all/weights", Hold{weights}},
               {"memory/all/cache", Hold{cache}},
               {"check/all/digest", Hold{digests}},
               {"check/all/rows", Hold{digests}}});
  if (or_training) append(ops, StepOps(config).all());
  check_faults_apply(faults_, ops);
}

Exit Job::once(const std::function<Exit()>& work) const {
  Exit exit = Exit::done;
  world().run_checked_at_length([&] {
    if (world().index() == 0) exit = work();
  });
  return world().share(exit, 0);
}

void Job::print(const Value& json, const std::string& text) const {
  write_out(options_.json ? to_json(json) + "\n" : printable(text));
}

void write_out(std::string_view bytes) {
  Console::clear();
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0) {
    fail(Exit::failed, "cannot write to standard output: {}", std::generic_category().message(errno));
  }
}

}  // namespace lockstep
