#include "tests/simulator/scenario.h"

#include <algorithm>
#include <array>
#include <random>

#include "kernels/support/format.h"

namespace lockstep::simulator {
namespace {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}
  int below(int64_t count) { return static_cast<int>(random_() % count); }
  bool one_in(int count) { return below(count) == 0; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

 private:
  std::mt19937_64 random_;
};

Fault draw_fault(Dice& dice, bool has_copy) {
  Fault fault;
  fault.op = dice.among({"forward/0/mlp.up",
                         "forward/0/attention.qkv",
                         "forward/head/logits",
                         "backward/0/mlp.up.weight",
                         "backward/0/attention.out.weight",
                         "backward/embed/tokens",
                         "reduce/all/send",
                         "reduce/all/receive",
                         "update/all/adamw",
                         "update/all/adamw",
                         has_copy ? "update/all/cast" : "update/all/adamw",
                         "update/all/norm",
                         "update/all/gather",
                         "memory/all/weights",
                         "memory/all/moments",
                         "check/all/digest",
                         "check/all/send",
                         "check/all/receive",
                         "gather/0/mlp.up.weight",
                         "gather/head/logits.weight",
                         "scatter/0/mlp.down.weight",
                         "scatter/embed/tokens",
                         "reduce/all/add",
                         "reduce/all/squares",
                         "check/all/gather",
                         "check/all/scatter",
                         "validation",
                         kInitialisation});
  fault.effect =
      dice.among({Effect::flip, Effect::flip, Effect::flip, Effect::stuck1, Effect::zero, Effect::nan, Effect::random});
  // In 16 bits the last of these leaves the range.
  fault.bits = {dice.among({0, 3, 6, 12, 14})};
  if (!has_copy && dice.one_in(3)) fault.bits = {dice.among({22, 30})};
  fault.element = fault.op == "update/all/norm" || fault.op == "reduce/all/add" || fault.op == "reduce/all/squares" ||
                          fault.op.starts_with("check/")
                      ? 0
                      : dice.below(180);
  // An element that each shard has, or that comes from any sender.
  if (fault.op.starts_with("scatter/") ||
      (fault.op.find("/all/") != std::string::npos && fault.element > 0 && dice.one_in(2)))
    fault.element.reset();
  if (fault.op == "update/all/norm" || fault.op == "reduce/all/squares") fault.bits = {50};
  fault.stride = dice.among({0, 0, 7, 4099});
  fault.seed = dice.below(1 << 30);
  const int64_t step = fault.op == "validation" ? kValidation : 1 + dice.below(kSteps) + (dice.one_in(8) ? kTriage : 0);
  fault.steps = {step, step == kValidation || dice.one_in(2) ? step : StepRange::kOpen};
  if (fault.op == "validation") fault.op = "forward/head/logits";
  if (dice.one_in(3)) fault.count = 1;
  if (fault.count > 1 && dice.one_in(2)) fault.probability = dice.among({0.1, 0.4});
  return fault;
}

std::vector<std::string> draw_settings(Dice& dice) {
  std::vector<std::string> settings = {
      fmt::format("guard.action={}", dice.among({"heal", "heal", "heal", "heal", "heal", "stop", "record"})),
      fmt::format("guard.shadow={}", dice.among({0.0, 0.02, 0.3, 1.0, 1.0})),
      fmt::format("optimizer.shard={}", dice.one_in(3)), fmt::format("guard.statistics={}", dice.one_in(2))};
  for (const char* rare :
       {"guard.audit_steps=3", "guard.abft.ops=*/mlp.*", "train.validate_every=4", "checkpoint.keep=1"}) {
    if (dice.one_in(8)) settings.emplace_back(rare);
  }
  return settings;
}

/// Mostly all of them, and else some from anywhere on.
std::vector<int> draw_devices(Dice& dice, int all) {
  const bool takes_all = !dice.one_in(3);
  std::vector<int> devices(takes_all ? all : 1 + dice.below(all));
  for (int next = takes_all ? 0 : dice.below(all); int& device : devices) device = next++ % all;
  return devices;
}

}  // namespace

std::string device_name(int number) { return fmt::format("host{}/cpu0", number); }

Scenario draw(uint64_t seed) {
  Dice dice(seed);
  Scenario scenario;
  scenario.devices = 1 + dice.below(9);
  const std::string precision = dice.among({"fp32", "bf16", "fp16"});
  scenario.recipe = {"train.precision=" + precision, fmt::format("train.microbatches={}", dice.among({1, 3, 4, 6, 9}))};
  if (precision == "fp16")
    scenario.recipe.push_back(fmt::format("train.loss_scale={}", dice.among({1024, 1024, 1 << 19})));
  if (precision != "fp16" && dice.one_in(10)) scenario.recipe.emplace_back("optimizer.lr=1e6");

  for (int count = dice.among({0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3}); count > 0; --count) {
    const bool is_alike = !scenario.faults.empty() && dice.one_in(scenario.devices > 4 ? 3 : 8);
    Fault fault = is_alike ? scenario.faults.back() : draw_fault(dice, precision != "fp32");
    // Faults in one step are those that can mislead each other's witnesses.
    if (!is_alike && !scenario.faults.empty() && dice.one_in(3)) fault.steps = scenario.faults.back().steps;
    fault.device = device_name(dice.below(scenario.devices));
    scenario.faults.push_back(fault);
  }
  if (dice.one_in(25)) scenario.has_other_data = dice.below(scenario.devices);

  const auto is_about_shards = [](const Fault& f) {
    return f.op.find("gather") != std::string::npos || f.op.find("scatter") != std::string::npos;
  };
  const bool shards_mostly = dice.one_in(3) || std::ranges::any_of(scenario.faults, is_about_shards);
  using enum Event::Kind;
  const auto add = [&](Event::Kind kind, int64_t number) {
    Event& event =
        scenario.events.emplace_back(Event{kind, draw_devices(dice, scenario.devices), draw_settings(dice), number});
    if (dice.one_in(shards_mostly ? 6 : 1)) return;
    const int shards = 1 + dice.below(std::ssize(event.devices));
    event.settings.push_back(fmt::format("train.shard_ranks={}", shards > 1 ? shards : std::ssize(event.devices)));
    if (kind == triage)
      event.residence = dice.among({Residence::whole, Residence::sharded, Residence::sharded, Residence::streamed});
  };
  if (dice.one_in(3)) add(train, 1 + dice.below(2 * kSteps));
  add(train, 0);
  if (dice.one_in(4)) {
    add(dice.among({rewind, fork}), dice.below(kSteps));
    add(train, 0);
  }
  add(dice.one_in(6) ? live : triage, dice.one_in(4) ? 1 + dice.below(kSteps) : 1);
  if (dice.one_in(2)) add(repair, 0);
  return scenario;
}

std::string describe(const Scenario& scenario) {
  constexpr std::array kKinds = {"train", "rewind", "fork", "triage", "live", "repair"};
  constexpr std::array kEffects = {"flip", "stuck0", "stuck1", "zero", "random", "nan", "scale"};
  std::string text = fmt::format("  {}, {}\n", counted(scenario.devices, "device"), join(scenario.recipe, " "));
  if (scenario.has_other_data) text += fmt::format("  {} has other data\n", device_name(*scenario.has_other_data));
  for (const Fault& f : scenario.faults) {
    text += fmt::format("  {} {} {} bit {} element {} stride {} steps {}:{} probability {}{}\n", f.device, f.op,
                        kEffects.at(static_cast<size_t>(f.effect)), f.bits[0], f.element.value_or(-1), f.stride,
                        f.steps.first, f.steps.last == StepRange::kOpen ? "" : std::to_string(f.steps.last),
                        f.probability, f.count == 1 ? " once" : "");
  }
  for (const Event& event : scenario.events) {
    std::string devices;
    for (const int device : event.devices) devices += std::to_string(device);
    text += fmt::format("  {} {} on {}, residence {}: {}\n", kKinds.at(static_cast<size_t>(event.kind)), event.number,
                        devices, static_cast<int>(event.residence), join(event.settings, " "));
  }
  return text;
}

}  // namespace lockstep::simulator
