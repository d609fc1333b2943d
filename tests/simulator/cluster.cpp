#include "tests/simulator/cluster.h"

#include <random>
#include <thread>

#include "kernels/collectives/threads.h"
#include "kernels/faults/injector.h"

namespace lockstep::simulator {
namespace {

/// A launch that makes more attempts than this does not end.
constexpr int64_t kMostAttempts = 3000;

constexpr int64_t kFitsEveryShardCount = 2520;

/// No handler in Lockstep catches it.
struct Killed {};

/// What this thread's host does to each parameter of a state 0 that it makes.
thread_local std::function<void(std::span<float>)> spoil_parameter;

}  // namespace

// The linker puts the first in the place of `initialize_parameter`, which runs on the host and is no op.
void spoiled_parameter(const Parameter&, uint64_t, int64_t, std::span<float>) asm("__wrap_" INITIALIZE_PARAMETER);
void sound_parameter(const Parameter&, uint64_t, int64_t, std::span<float>) asm("__real_" INITIALIZE_PARAMETER);

void spoiled_parameter(const Parameter& parameter, uint64_t seed, int64_t first, std::span<float> values) {
  sound_parameter(parameter, seed, first, values);
  if (spoil_parameter && parameter.index == 0 && first == 0) spoil_parameter(values);
}

Files::Files() {
  constexpr int64_t kSize = 5 << 20, kSample = 2048;
  std::mt19937 random(1);
  std::string text(kSize, ' '), other(kSize, 'x');
  for (char& c : text) c = static_cast<char>('a' + random() % 7 * (random() % 4));
  for (int64_t i = 0; i < 16; ++i)
    other.replace((kSize - kSample) * i / 15, kSample, text, (kSize - kSample) * i / 15, kSample);
  write_atomically(data(false), text);
  write_atomically(data(true), other);
  write_atomically(folder_.path() / "held.txt", text.substr(0, 90));
  write_atomically(config(), fmt::format(R"(
seed: 7
model: {{family: llama, layers: 1, heads: 2, width: 16, hidden: 72, context: 12, vocab: 128, tied: false}}
data: {{train: text.txt, validation: held.txt, holdout: 0}}
train: {{steps: {}, microbatch_size: 1}}
optimizer: {{lr: 1e-3, warmup_steps: 2, clip: 0.5}}
checkpoint: {{every: 5, stall: 1}}
guard: {{probe: 0, max_skips: 3}})",
                                         kSteps));
}

/// A device for the length of one launch.
class Cluster::Node : public WrappingBackend {
 public:
  Node(Backend& device, int64_t killed_at, int64_t shift, std::atomic<size_t>& dead)
      : WrappingBackend(device), killed_at_(killed_at), shift_(shift), dead_(dead) {}

  void announce(int64_t step, std::span<const Seat> group) override {
    inner().announce(step < 0 ? kValidation : step + shift_, group);
    if (step < 0) return;
    if (++attempts_ > kMostAttempts) fail(Exit::failed, "the launch does not end");
    if (attempts_ != killed_at_) return;
    // All die at one point, so that a seed always leaves the same files.
    for (++dead_; dead_ < group.size();) std::this_thread::yield();
    throw Killed();
  }

 private:
  int64_t killed_at_, shift_, attempts_ = 0;
  std::atomic<size_t>& dead_;
};

Cluster::Cluster(const Scenario& scenario, const Files& files) : scenario_(scenario), files_(files) {
  for (int device = 0; device < scenario.devices; ++device) {
    backends_.push_back(
        with_faults(make_cpu_backend("auto", 1), scenario.faults, {device_name(device)},
                    [this](const Fault& fault, int64_t step, bool) { note(fault, step % kValidation); }));
  }
}

void Cluster::note(const Fault& fault, int64_t step) {
  const std::lock_guard lock(mutex_);
  strikes_.insert({fault.device, fault.op, step});
}

void Cluster::launch(const std::vector<int>& devices, int64_t killed_at, int64_t shift,
                     const std::function<void(std::unique_ptr<Group>, Backend&, const Path&)>& work) {
  std::vector<Seat> seats;
  seats.reserve(devices.size());
  for (const int device : devices) seats.push_back({static_cast<int>(seats.size()), {device_name(device)}});
  std::atomic<size_t> dead = 0;
  run_on_threads(seats, [&](std::unique_ptr<Group> group) {
    const int device = devices[group->index()];
    int64_t made = 0;
    spoil_parameter = [&](std::span<float> values) {
      for (const Fault& fault : scenario_.faults) {
        if (fault.op != kInitialisation || fault.device != device_name(device) || made >= fault.count) continue;
        values[*fault.element] += 0.01F;
        note(fault, 0);
      }
      ++made;
    };
    Node node(*backends_[device], killed_at, shift, dead);
    work(std::move(group), node, files_.data(scenario_.has_other_data == device));
  });
}

std::optional<TrainResult> Cluster::train(const Path& run, const std::optional<Path>& from, std::vector<int>& devices,
                                          const Event& event) {
  TrainRequest common;
  common.config_path = files_.config();
  common.overrides = scenario_.recipe;
  append(common.overrides, event.settings);
  common.out = common.fleet = run;
  common.from = from;
  common.standings = Fleet(run).standings();
  std::erase_if(devices, [&](int device) { return standing_of({device_name(device)}, common.standings).quarantined; });
  // As if the launch had had a fitting number of ranks, and the rest of them were idle.
  common.idle = kFitsEveryShardCount - std::ssize(devices);
  std::optional<TrainResult> result;
  try {
    launch(devices, event.number, 0, [&](std::unique_ptr<Group> group, Backend& backend, const Path& data) {
      TrainRequest request = common;
      request.overrides.push_back("data.train=" + data.string());
      RunPlan plan(request, *group, backend);
      if (auto own = lockstep::train(plan, std::move(group), backend, "simulator")) result = std::move(own);
    });
  } catch (const Killed&) {
    return std::nullopt;
  }
  return result;
}

Report Cluster::triage(const Path& run, const Event& event) {
  Report report;
  launch(event.devices, 0, kTriage, [&](std::unique_ptr<Group> group, Backend& backend, const Path& data) {
    TriageRequest request;
    request.target = run;
    request.steps = StepRange{event.number, StepRange::kOpen};
    request.live = event.kind == Event::Kind::live;
    request.residence = event.residence;
    request.rate = 0.5;
    request.data = {data};
    const Report own = lockstep::triage(request, *group, backend, Console(group->index() == 0), [](const Config&) {});
    if (group->index() == 0) report = own;
  });
  return report;
}

}  // namespace lockstep::simulator
