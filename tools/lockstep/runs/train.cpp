#include <algorithm>

#include "kernels/collectives/signals.h"
#include "kernels/devices/hosts.h"
#include "tools/lockstep/assessment.h"
#include "tools/lockstep/profile.h"
#include "trainer/run/footprint.h"
#include "trainer/run/train.h"
#include "trainer/store/team.h"
#include "triage/report/report.h"

namespace lockstep {
namespace {

Value incidents_of(const TrainResult& result) {
  std::vector<Value> incidents;
  incidents.reserve(result.earlier_incidents.size() + result.findings.size());
  for (const Note& note : result.earlier_incidents) incidents.push_back(note.facts);
  for (const Finding& finding : result.findings) incidents.push_back(to_value(finding));
  std::ranges::stable_sort(incidents, {}, [](const Value& incident) { return incident["step"].integer(); });
  return Value::list(incidents);
}

Value to_json_result(const TrainResult& result, const RunPlan& plan, const Value& incidents) {
  return Value::map({{"step", result.step},
                     {"state", hex(result.state)},
                     {"train_loss", result.train_loss},
                     {"validation_loss", result.validation_loss},
                     {"tokens_per_second", result.tokens_per_second},
                     {"incidents", incidents},
                     {"quarantined", Value::list_of(result.quarantined, [](const Device& d) { return Value(d.name); })},
                     {"unaudited", to_value(result.unaudited)},
                     {"verified", result.verified},
                     {"taken_on_trust", to_value(result.taken_on_trust)},
                     {"validation_verified", result.is_validation_verified},
                     {"skipped_steps", result.skipped_steps},
                     {"statistical_alarms", result.statistical_alarms},
                     {"postponed_checkpoints", result.postponed_checkpoints},
                     {"probes", result.probes},
                     {"probe_seconds", result.probe_seconds},
                     {"reason", null_if_empty(result.reason)},
                     {"run", plan.folder.root().string()},
                     {"drill", plan.request.drill}});
}

std::string next_steps(const TrainResult& result, const RunPlan& plan) {
  const Path& run = plan.folder.root();
  const bool heals = plan.config.guard.action == GuardAction::heal;
  const auto again = [&](const std::vector<Finding>& without) {
    std::vector<std::string> more = excluding(without);
    if (const auto step = plan.request.until) more.insert(more.end(), {"--until", std::to_string(*step)});
    if (const auto seconds = plan.request.time_limit_seconds)
      more.insert(more.end(), {"--time-limit", fmt::format("{}s", *seconds)});
    return train_command(run, plan.request.arguments(), more);
  };
  std::vector<std::string> commands;
  const bool is_sound = heals || result.findings.empty();
  if ((is_sound && result.exit == Exit::interrupted) ||
      (heals && (result.exit == Exit::done || !result.quarantined.empty()))) {
    if (result.exit != Exit::done) commands = {again({})};
    if (result.exit == Exit::done && !result.unaudited.empty())
      commands = {fmt::format("{} --steps {}:{}", command_on("triage", run), result.unaudited.front().first,
                              result.unaudited.back().last)};
  } else if (result.exit != Exit::done || !result.findings.empty()) {
    // A device that was caught once may have gone wrong unseen before, so triage comes first.
    commands = {command_on("triage", run)};
    if (result.exit == Exit::inconclusive)
      commands.push_back(fmt::format("{} {}", command_on("rewind", run), result.stopped_at - 1));
    if (result.exit == Exit::hardware) commands.push_back(again(by_culprit(result.findings)));
  }
  std::string text;
  for (const std::string& command : commands) text += report_line(text.empty() ? "next" : "", command);
  return text;
}

std::string to_text(const TrainResult& result, const RunPlan& plan) {
  std::string text;
  for (const Finding& finding : by_culprit(result.findings)) text += describe(finding);
  const bool is_verdict = result.exit == Exit::reproducible || result.exit == Exit::inconclusive;
  if (is_verdict)
    text += (result.exit == Exit::reproducible ? "REPRODUCIBLE  " : "INCONCLUSIVE  ") + result.reason + "\n";
  text += fmt::format("{}  at step {}, state {}\n", result.exit == Exit::done ? "DONE" : "STOPPED", result.step,
                      hex(result.state));
  if (!is_verdict && !result.reason.empty()) text += report_line("why", result.reason);
  if (result.exit == Exit::done && !result.findings.empty() && plan.config.guard.action == GuardAction::heal)
    text += report_line("healed", "each fault above was repaired");
  for (const Device& device : result.quarantined) text += report_line("quarantined", describe(device));
  if (!result.unaudited.empty())
    text += report_line("unaudited", describe(result.unaudited) + ", which a faulty device may have spoiled");
  if ((!result.findings.empty() || is_verdict) && !result.taken_on_trust.empty())
    text += report_line("on trust", describe(result.taken_on_trust) + ", on which no two devices are known to agree");
  if (result.train_loss) {
    text += report_line(
        "loss", fmt::format("{:.4f} in training", *result.train_loss) +
                    (result.validation_loss ? fmt::format(", {:.4f} in validation", *result.validation_loss) : ""));
  }
  if (result.tokens_per_second) text += report_line("speed", fmt::format("{:.0f} tokens/s", *result.tokens_per_second));
  return text + (plan.request.drill ? drill_line() : "") + next_steps(result, plan);
}

class Train : public Command {
 public:
  Help help() const override {
    return {"train", "Train from a config, or go on with a run",
            "mpirun -np 4 lockstep train configs/quick.yaml train.steps=500 --out runs/a", true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("CONFIG", request_.config_path, "A YAML config, or a run to go on with under its stored config");
    arguments.repeated("OVERRIDES", request_.overrides, "KEY=VALUE", "Config keys to change");
    arguments.optional("--out", out_, "RUN", "The run's folder (default: runs/ and the config's name)");
    arguments.integer("--until", request_.until, 0, StepRange::kOpen, "Stop after this step, with a checkpoint");
    arguments.repeated("--exclude", request_.excluded, "DEVICE",
                       "Leave devices or hosts idle, such as node7/cpu3 or node[1-4]; may be repeated");
    arguments.integer("--spares", spares_, 0, 1 << 30, "Keep the last N ranks ready to take an evicted device's work");
    arguments.optional("--from", from_, "CHECKPOINT", "Start a new run from another run's whole state");
    arguments.flag("--new-replay-class", request_.new_replay_class,
                   "Go on with a tensor-core run on other GPUs or another cuBLAS");
    arguments.duration("--time-limit", request_.time_limit_seconds,
                       "Checkpoint and exit with 75 before this much time has passed");
    arguments.flag("--profile", profiles_, "Print the time and GFLOP/s of each op");
    arguments.flag("--dry-run", is_dry_, "Print the memory, traffic and storage that the run would take, and stop");
    arguments.integer("--ranks", planned_ranks_, 1, 1 << 20,
                      "With --dry-run: plan for this many GPUs, and not for this launch");
  }

  Exit run(Job& job) override {
    job.take_devices(Job::Quarantine::is_left_to_caller);
    Group& world = job.world();
    read_stored_setup(job);
    request_.out = out_                    ? Path(*out_)
                   : request_.stored_setup ? Path(request_.config_path)
                                           : "runs" / Path(request_.config_path).stem();
    request_.ranks = world.size();
    request_.from = from_;
    request_.timeout_seconds = job.timeout_seconds();
    request_.abort = [&job](const Error& error) { job.launch().abort(error); };
    request_.drill = job.is_drill();
    request_.spares = spares_.value_or(0);
    world.run_checked([&] { check_arguments(job); });
    if (is_dry_) return dry_run(job);
    signals::begin_noting();
    read_quarantine(job);
    const bool idle = is_excluded(world.self()) || is_quarantined(world.self());
    std::optional<RunPlan> plan;
    std::optional<TrainResult> result;
    std::optional<Profiler> profiler;
    world.run_split([&] {
      auto group = world.split(idle ? 1 : 0);
      if (idle) return;
      Backend& backend = job.start_backend(*group);
      plan.emplace(request_, *group, backend);
      group->run_checked([&] { job.check_faults(plan->config); });
      announce(*plan, *group, backend);
      result = train(*plan, std::move(group), profiles_ ? profiler.emplace(backend) : backend, version());
    });
    Value incidents = Value::list();
    world.run_checked([&] {
      if (result) incidents = incidents_of(*result);
    });
    attach_telemetry(job, incidents);
    world.run_checked([&] {
      if (!result) return;
      for (const Seat& seat : world.seats()) {
        if (is_quarantined(seat)) result->quarantined.push_back(seat.device);
      }
      Value json = to_json_result(*result, *plan, incidents);
      if (profiler) json.set("profile", to_value(*profiler));
      const std::string touched = what_else_they_touched(result->findings, json, job.console());
      job.print(json, (profiler ? describe(*profiler) : "") + to_text(*result, *plan) + touched);
    });
    return std::ranges::max(world.gather(result ? result->exit : Exit::done));
  }

 private:
  /// Only one rank need see the run's folder.
  void read_stored_setup(const Job& job) {
    job.once([&] {
      if (std::error_code none; !std::filesystem::is_directory(request_.config_path, none)) return Exit::done;
      const Ledger ledger(RunFolder::existing(request_.config_path).ledger(), Ledger::Reading::indexed);
      const LaunchRecord& last = ledger.launches().back();
      if (last.is_inference())
        refuse("{}: holds a run of lockstep infer, and no config to train with", request_.config_path);
      if (ledger.origin().has_parent() && out_ && !from_ && !RunFolder(*out_).holds_run()) {
        refuse("{}: started from another run's checkpoint, so a new run with its config needs --from",
               request_.config_path);
      }
      request_.stored_setup = last.setup;
      if (const auto left_out = values_of(last.arguments, "--exclude"); !left_out.empty() && request_.excluded.empty())
        job.console().say("warning: the last launch left out {}, and this one has no --exclude", join(left_out, ", "));
      return Exit::done;
    });
    request_.stored_setup = job.world().share(request_.stored_setup, 0);
  }

  Exit dry_run(Job& job) const {
    Backend& backend = job.start_backend(job.world());
    return job.once([&] {
      const Config config = planned_config(request_);
      int64_t ranks = 0;
      int64_t here = 0;
      for (const Seat& seat : job.world().seats()) {
        ranks += is_excluded(seat) ? 0 : 1;
        here += !is_excluded(seat) && seat.device.host() == job.host() ? 1 : 0;
      }
      const int64_t launched = planned_ranks_.value_or(job.world().size());
      ranks = planned_ranks_.value_or(ranks);
      check_shard_ranks(config, launched - request_.spares, ranks - request_.spares);
      const Footprint footprint(config, sharding_of(config, narrow<int>(ranks), 0), ranks,
                                planned_ranks_ || backend.gpu_stream() != nullptr, &backend);
      const auto why =
          planned_ranks_ ? std::nullopt : why_it_cannot_fit(footprint, config, here, true, backend.free_gpu_bytes());
      Value json = to_value(footprint);
      json.set("fits", planned_ranks_ ? Value() : Value(!why));
      json.set("reason", why);
      job.print(json, describe(footprint) + (why ? report_line("does not fit", *why) : ""));
      return Exit::done;
    });
  }

  bool is_excluded(const Seat& seat) const {
    return std::ranges::any_of(request_.excluded, [&](const std::string& word) { return means(word, seat); });
  }

  static bool means(const std::string& word, const Seat& seat) {
    return names_device(word, seat.device) || same_host(word, seat.device.host());
  }

  bool is_quarantined(const Seat& seat) const { return standing_of(seat.device, request_.standings).quarantined; }

  /// The rank that would write reads the list.
  void read_quarantine(const Job& job) {
    Group& world = job.world();
    const std::vector<Seat>& seats = world.seats();
    const auto reader =
        static_cast<int>(std::ranges::find_if(seats, [&](const Seat& s) { return !is_excluded(s); }) - seats.begin());
    request_.fleet = world.share(Fleet::shared_folder().value_or(request_.out).string(), reader);
    world.run_checked([&] {
      if (world.index() == reader) request_.standings = Fleet(request_.fleet).standings();
    });
    request_.standings = world.share(request_.standings, reader);
    int64_t left = 0;
    for (const Seat& seat : seats) {
      const Standing standing = standing_of(seat.device, request_.standings);
      if (standing.quarantined)
        job.console().say("{} stays idle: it is quarantined{}: {}", describe(seat.device),
                          standing.drill ? ", by a drill" : "", standing.reason);
      left += standing.quarantined || is_excluded(seat) ? 0 : 1;
    }
    job.warn_of_quarantine(request_.standings,
                           [&](const Seat& seat) { return !is_excluded(seat) && !is_quarantined(seat); });
    if (left == 0) {
      throw SharedError(
          Exit::hardware,
          fmt::format("{}: quarantines every device of this launch; use other hardware, or lockstep quarantine lift",
                      Fleet(request_.fleet).file().string()));
    }
    request_.idle = std::ssize(seats) - left;
    // A spare is there to stand in for a quarantined device, whenever that was quarantined.
    request_.spares_left = std::max<int64_t>(0, request_.spares - std::ranges::count_if(seats, [&](const Seat& s) {
                                                  return is_quarantined(s) && !is_excluded(s);
                                                }));
  }

  void check_arguments(const Job& job) {
    if (request_.out.empty()) refuse("--out must name a folder");
    if (planned_ranks_ && !is_dry_) refuse("--ranks goes with --dry-run; mpirun -np starts the ranks of a real run");
    const std::vector<Seat>& seats = job.world().seats();
    for (const std::string& list : std::exchange(request_.excluded, {})) {
      // A list of cores has commas of its own.
      const bool is_one = list.find("cores:") != std::string::npos || list.empty();
      const std::vector<std::string> words = is_one ? std::vector{list} : expand_host_list(list);
      const auto is_here = [&](const std::string& word) {
        return std::ranges::any_of(seats, [&](const Seat& seat) { return means(word, seat); });
      };
      for (const std::string& word : words) {
        if (!is_device_word(word) && !is_here(word) && (word == list || !is_host_name(word)))
          refuse("--exclude {}: expected a device, such as cpu2 or {}, a host of this launch, or a host list", list,
                 seats.back().device.name);
        if (is_device_word(word) || is_here(word)) request_.excluded.push_back(word);
      }
      if (std::ranges::none_of(words, is_here))
        job.console().say("warning: --exclude {}: no device of this launch has that name", list);
    }
    if (std::ranges::all_of(seats, [&](const Seat& seat) { return is_excluded(seat); }))
      refuse("--exclude leaves no device to train on; add ranks, or go on on another machine");
    if (request_.spares >= std::ranges::count_if(seats, [&](const Seat& seat) { return !is_excluded(seat); }))
      refuse("--spares {}: leaves no device to train on; spares are among the ranks that mpirun starts",
             request_.spares);
  }

  static void announce(const RunPlan& plan, const Group& group, const Backend& backend) {
    const Config& config = plan.config;
    const int64_t spares = plan.request.spares_left;
    const int64_t shards = std::min<int64_t>(config.train.shard_ranks, group.size());
    Console(group.index() == kWriter)
        .say("{}: {} in {}, {} a step, on {}{}{} ({})", plan.folder.root().string(),
             counted(Layout(config.model).size(), "parameter"), name_of(config.train.precision),
             counted(config.train.microbatches, "microbatch", "microbatches"), counted(group.size() - spares, "device"),
             spares > 0 ? " and " + counted(spares, "spare") : "", shards > 1 ? ", in " + counted(shards, "shard") : "",
             backend.name());
  }

  TrainRequest request_;
  std::optional<std::string> out_;
  std::optional<std::string> from_;
  std::optional<int64_t> spares_;
  std::optional<int64_t> planned_ranks_;
  bool profiles_ = false;
  bool is_dry_ = false;
};

}  // namespace

std::unique_ptr<Command> train_subcommand() { return std::make_unique<Train>(); }

}  // namespace lockstep
