#include "triage/campaign/workloads/settings.h"

#include <algorithm>

#include "trainer/config/key_kinds.h"
#include "trainer/config/reader.h"

namespace lockstep::campaign {
namespace {

const std::vector<std::string> kWorks = {"train", "evaluate", "generate", "choose", "answer"};
const std::vector<std::string> kTargets = {"activations", "gradients", "weights", "optimizer", "cache"};
constexpr int64_t kMostTrials = 10'000'000;

Key bits_key(const std::string& name, Damage& damage) {
  Key key = key::choice(name, Scope::recipe, damage.bits, {"all", "exponent"});
  key.expected = "all, exponent, a bit from 0 to 63, or a list of bits";
  key.set = [&damage, as_word = key.set](const Value& value, const Path& base) {
    damage.chosen.clear();
    if (as_word(value, base)) return true;
    for (const Value& item : value.kind() == Value::Kind::list ? value.items() : std::vector{value}) {
      if (!key::integer("", Scope::recipe, damage.chosen.emplace_back(), 0, 63).set(item, base)) return false;
    }
    return !damage.chosen.empty();
  };
  // Campaigns from before the other two keys stored only this one, so it stands for all three.
  key.get = [&damage, as_word = key.get] {
    const Value bits = damage.chosen.empty() ? as_word() : Value::list_of(damage.chosen);
    return damage.width == 1 && damage.effect == Effect::flip
               ? bits
               : Value::map({{"of", bits}, {"width", damage.width}, {"effect", static_cast<int>(damage.effect)}});
  };
  return key;
}

std::vector<Key> keys_of(Settings& s) {
  using namespace key;
  using enum Scope;
  return {integer("seed", recipe, s.seed, 0, std::numeric_limits<int64_t>::max()),
          choices("precisions", launch, s.precisions, {"fp32", "bf16", "fp16"}),
          choices("tasks", launch, s.tasks, kWorks),
          integer("inputs", recipe, s.inputs, 1, 1 << 16),
          integer("tokens", recipe, s.tokens, 0, 1 << 20),
          integer("new_tokens", recipe, s.new_tokens, 1, 1 << 10),
          real("tolerance", recipe, s.tolerance, 0, 1e6),
          choices("targets", recipe, s.targets, kTargets),
          globs("ops", s.ops, recipe),
          integer("tensor.trials", launch, s.tensor.trials, 0, kMostTrials),
          bits_key("tensor.bits", s.tensor.damage),
          integer("tensor.width", launch, s.tensor.damage.width, 1, 16),
          choice("tensor.effect", launch, s.tensor.damage.effect, {"flip", "stuck0", "stuck1"}),
          integer("gpu.trials", launch, s.gpu.trials, 0, kMostTrials),
          bits_key("gpu.bits", s.gpu.damage),
          integer("gpu.width", launch, s.gpu.damage.width, 1, 16),
          choice("gpu.effect", launch, s.gpu.damage.effect, {"flip", "stuck0", "stuck1"}),
          choices("gpu.classes", recipe, s.gpu.classes, {kInstructionClasses.begin(), kInstructionClasses.end()}),
          globs("gpu.kernel", s.gpu.kernel, recipe),
          integer("gpu.lane", recipe, s.gpu.lane, 0, 31),
          boolean("gpu.permanent", recipe, s.gpu.permanent),
          choice("gpu.math", recipe, s.gpu.math, {"portable", "tensor-core", "hopper", "ampere"}),
          integer("instruction.trials", launch, s.instruction.trials, 0, kMostTrials),
          integer("instruction.classes", launch, s.instruction.classes, 0, 1000),
          integer("instruction.per_class", recipe, s.instruction.per_class, 1, 10'000),
          integer("long_term.trials", launch, s.long_term.trials, 0, kMostTrials),
          integer("long_term.steps", recipe, s.long_term.steps, 1, 1'000'000),
          choice("long_term.bits", recipe, s.long_term.bits, {"all", "exponent"}),
          integer("coverage.trials", launch, s.coverage.trials, 0, kMostTrials),
          integer("coverage.steps", recipe, s.coverage.steps, 1, 1'000'000),
          real("coverage.recurrence", recipe, s.coverage.recurrence, 0, 1),
          integer("protection.trials", launch, s.protection.trials, 0, kMostTrials),
          real("protection.budget", launch, s.protection.budget, 1e-4, 100)};
}

ModelSettings read_model(const std::string& name, const Value& value, const Path& file) {
  ModelSettings model{name, fmt::format("{}:{}", file.string(), value.line)};
  const auto is_plain = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_plain))
    refuse("{}: the model's name '{}' may have only letters, digits, - and _", model.place, name);
  if (value.kind() != Value::Kind::map)
    refuse("{}: model '{}' must be a mapping with recipe or from", model.place, name);
  std::map<std::string, std::string> places;
  KeyReader({key::folder("recipe", model.recipe), key::model("from", model.from), key::paths("data", model.data),
             key::folder("items", model.items),
             key::words("set", Scope::launch, model.overrides, "a list of KEY=VALUE",
                        [](const std::string& word, size_t, const Path&) { return word; })},
            places)
      .set_all(value, "", file);
  if (model.recipe.empty() == model.from.empty())
    refuse("{}: model '{}' needs either recipe (a training config) or from (a run, checkpoint or folder)", model.place,
           name);
  return model;
}

void check(const Settings& s, const std::map<std::string, std::string>& places) {
  const auto place = [&](const std::string& key) { return places.contains(key) ? places.at(key) : s.source; };
  if (s.models.empty()) refuse("{}: names no model; add such as models: {{mine: {{from: runs/a}}}}", s.source);
  if (s.tasks.empty()) refuse("{}: 'tasks' is empty", place("tasks"));
  if (s.gpu.math == Math::tensor_core)
    refuse("{}: that math is all cuBLASLt's, whose kernels cannot be rewritten; use hopper or ampere",
           place("gpu.math"));
  if (s.gpu.kernel.size() != 1) refuse("{}: 'gpu.kernel' is one glob", place("gpu.kernel"));
  for (const ModelSettings& model : s.models) {
    if (model.items.empty() && std::ranges::max(s.tasks) >= Work::choose)
      refuse("{}: model '{}' needs 'items' for the tasks choose and answer", model.place, model.name);
  }
  if (s.gpu.trials + s.tensor.trials + s.instruction.trials + s.long_term.trials + s.coverage.trials == 0)
    refuse(
        "{}: asks for no trial; set tensor.trials, instruction.trials, gpu.trials, long_term.trials or coverage.trials",
        s.source);
  for (const auto& [key, trials] : {std::pair{"long_term.trials", s.long_term.trials},
                                    {"coverage.trials", s.coverage.trials},
                                    {"protection.trials", s.protection.trials}}) {
    if (trials > 0 && std::ranges::count(s.tasks, Work::train) == 0)
      refuse("{}: '{}' needs the task train", place(key), key);
  }
  if (s.protection.trials > 0 && s.tensor.trials == 0)
    refuse("{}: protection is proposed from tensor.trials, which is 0", place("protection.trials"));
}

}  // namespace

std::string_view name_of(Work work) { return kWorks.at(static_cast<size_t>(work)); }
std::string_view name_of(Target target) { return kTargets.at(static_cast<size_t>(target)); }

Settings read_settings(const std::string& path, const std::vector<std::string>& overrides) {
  Settings settings;
  settings.source = path;
  const Value file = read_yaml_file(path);
  if (file.kind() != Value::Kind::map || file["models"].kind() != Value::Kind::map)
    refuse("{}:{}: a campaign is a mapping with 'models:', as in configs/campaign-inference.yaml", path,
           std::max(file.line, 1));
  Value rest = Value::map();
  for (const auto& [name, value] : file.members()) {
    if (name != "models") rest.set(name, value);
  }
  for (const auto& [name, value] : file["models"].members()) settings.models.push_back(read_model(name, value, path));
  std::map<std::string, std::string> places;
  KeyReader(keys_of(settings), places).set_all(rest, "", path);
  KeyReader(keys_of(settings), places).set_arguments(overrides);
  check(settings, places);
  settings.identity = Value::map();
  for (const Key& key : keys_of(settings)) {
    if (key.scope == Scope::recipe) settings.identity.set(key.name, key.get());
  }
  return settings;
}

}  // namespace lockstep::campaign
