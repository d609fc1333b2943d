// What a campaign's config asks for. docs/campaigns.md describes each key.
#pragma once

#include "kernels/faults/fault.h"
#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep::campaign {

enum class Work : uint8_t { train, evaluate, generate, choose, answer };
enum class Target : uint8_t { activations, gradients, weights, optimizer, cache };
enum class Bits : uint8_t { all, exponent };
std::string_view name_of(Work work);
std::string_view name_of(Target target);

/// What a fault does to a value.
struct Damage {
  Bits bits = Bits::all;
  /// If there are any, the bits are drawn from these.
  std::vector<int64_t> chosen{};
  /// How many bits at once.
  int64_t width = 1;
  Effect effect = Effect::flip;
};

struct ModelSettings {
  std::string name;
  /// FILE:LINE.
  std::string place;
  /// One of these: a training config to run first, or a run, checkpoint or Hugging Face folder.
  std::string recipe{}, from{};
  std::vector<std::string> data{};
  /// Multiple-choice items, for the tasks choose and answer.
  std::string items{};
  /// KEY=VALUE.
  std::vector<std::string> overrides{};
};

/// Each count of trials is shared equally among the scenarios that it applies to.
struct Settings {
  std::string source;
  int64_t seed = 0;
  std::vector<ModelSettings> models;
  std::vector<Type> precisions;
  std::vector<Work> tasks = {Work::evaluate};
  int64_t inputs = 4;
  int64_t tokens = 0;
  int64_t new_tokens = 8;
  double tolerance = 0.01;
  std::vector<Target> targets;
  std::vector<std::string> ops;

  struct {
    int64_t trials = 0;
    Damage damage;
  } tensor;
  struct {
    int64_t trials = 0;
    Damage damage;
    std::vector<InstructionClass> classes;
    std::vector<std::string> kernel = {"*"};
    /// Drawn if it is negative.
    int64_t lane = -1;
    bool permanent = false;
    Math math = Math::portable;
  } gpu;
  struct {
    int64_t trials = 0;
    int64_t classes = 10;
    int64_t per_class = 5;
  } instruction;
  struct {
    int64_t trials = 0;
    int64_t steps = 50;
    Bits bits = Bits::exponent;
  } long_term;
  struct {
    int64_t trials = 0;
    int64_t steps = 4;
    double recurrence = 0;
  } coverage;
  struct {
    int64_t trials = 0;
    double budget = 0.05;
  } protection;

  /// The keys that decide what a trial does, and so must be the same when a campaign goes on.
  Value identity;
};

Settings read_settings(const std::string& path, const std::vector<std::string>& overrides);

}  // namespace lockstep::campaign
