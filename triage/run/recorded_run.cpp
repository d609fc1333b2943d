#include "triage/run/recorded_run.h"

#include <algorithm>
#include <set>

#include "trainer/step/replay_class.h"

namespace lockstep {
namespace {

/// How far a checkpoint with no ledger is replayed, unless --steps says.
constexpr int64_t kLoneSteps = 8;

void check_class(const RecordedRun& subject, const std::string& recorded, int64_t step) {
  if (recorded == subject.replay_class) return;
  throw SharedError(Exit::inconclusive,
                    fmt::format("step {} was computed in replay class '{}', and this launch is in '{}'; replay it on a "
                                "device of its class, with --steps inside one class",
                                step, recorded, subject.replay_class));
}

void open_lone_checkpoint(RecordedRun& subject) {
  const TriageRequest& request = subject.request;
  const CheckpointHeader& header = subject.lone_checkpoint.emplace(verify_checkpoint(request.target).header);
  if (!request.live) {
    refuse("{}: lies in no run, so there is no record to compare with; add --live to compare devices with each other",
           request.target.string());
  }
  subject.config = from_setup(header.setup, request.target);

  const StepRange asked = request.steps.value_or(StepRange());
  if (asked.last <= header.step)
    refuse("--steps: {} holds step {}, so only later steps can be replayed", request.target.string(), header.step);
  subject.range.first = std::max(asked.first, header.step + 1);
  subject.range.last = asked.last == StepRange::kOpen ? subject.range.first + kLoneSteps - 1 : asked.last;
}

/// The stretch that follows a checkpoint of the run.
StepRange stretch_after(const RecordedRun& subject) {
  const int64_t step = read_header(subject.request.target, false).step;
  const std::vector<int64_t> steps = subject.folder->checkpoint_steps();
  const auto next = std::ranges::upper_bound(steps, step);
  return {step + 1, next == steps.end() ? StepRange::kOpen : *next};
}

/// Triage needs no validation data, but the command that it prints does. Files that are gone are looked for where they
/// would be had they moved with the training data, and train checks that they are the same.
void follow_moved_validation(const DataConfig& before, const DataConfig& now, Report& report) {
  const auto are_there = [](const std::vector<std::string>& patterns) {
    return std::ranges::none_of(patterns, [](const std::string& pattern) {
      return !pattern.starts_with("builtin:") && files_still_there({pattern}).empty();
    });
  };
  if (before.train.empty() || are_there(before.validation)) return;
  const Path from = Path(before.train.front()).parent_path(), to = Path(now.train.front()).parent_path();
  std::vector<std::string> moved(before.validation.size());
  std::ranges::transform(before.validation, moved.begin(), [&](const std::string& pattern) {
    return (to / Path(pattern).lexically_relative(from)).lexically_normal().string();
  });
  if (are_there(moved)) return report.train_overrides.push_back("data.validation=" + to_json(Value::list_of(moved)));
  report.notes.emplace_back("the run's validation data is not where it was, so train will need data.validation=PATH");
}

void open_run(RecordedRun& subject, bool from_checkpoint) {
  // Listed first: a run that is still training records a step before it writes its checkpoint.
  const std::vector<int64_t> checkpoints = subject.folder->checkpoint_steps();
  // A page shows every step.
  const bool is_short = (subject.request.steps || from_checkpoint) && !subject.request.page;
  const Ledger& ledger =
      subject.ledger.emplace(subject.folder->ledger(), is_short ? Ledger::Reading::indexed : Ledger::Reading::whole);
  ledger.require_whole();
  subject.is_inference = ledger.launches().back().is_inference();
  if (!subject.is_job) subject.config = from_setup(ledger.launches().back().setup, subject.folder->ledger());
  subject.oldest_step = subject.is_job && !checkpoints.empty() ? checkpoints.front() : ledger.origin().step;
  const StepRange held{subject.oldest_step + 1, ledger.last_attempted_step()};
  const auto& steps = subject.request.steps;
  subject.is_whole_run = !steps && !from_checkpoint;
  const StepRange asked = steps ? *steps : from_checkpoint ? stretch_after(subject) : StepRange();
  if (asked.last > held.last && !checkpoints.empty() && checkpoints.back() > ledger.last_step()) {
    // Unless a rewind left it behind, this shows that the ledger has lost steps that were asked for.
    subject.unless_pruned(checkpoints.back(), [&] {
      is_on_live_branch(*subject.folder, ledger, checkpoints.back(),
                        read_header(subject.folder->checkpoint(checkpoints.back()), false));
    });
  }
  subject.range = {std::max(asked.first, held.first), std::min(asked.last, held.last)};
  if (steps && subject.range.last < subject.range.first) {
    refuse("--steps: {} has {}", subject.folder->root().string(), describe(merged({held})));
  }
  if (subject.range.last < subject.range.first) return;
  const auto after = std::ranges::lower_bound(checkpoints, subject.range.first);
  if (is_short)
    ledger.require_whole({after == checkpoints.begin() ? subject.range.first : *(after - 1), subject.range.last});
  if (subject.is_job) return;
  // These two belong to the launch that computed the range. The paths of the last launch are likelier to be right.
  const Config computed = from_setup(ledger.launch_of(subject.range.last).setup, subject.folder->ledger());
  subject.config.algorithms = computed.algorithms;
  subject.config.train.head_chunk = computed.train.head_chunk;
}

void open_data(RecordedRun& subject) {
  Config& config = subject.config;
  const std::string recorded = config.contents["data.train"];
  if (!subject.request.data.empty()) {
    const std::vector<double> weights = config.data.weights;
    if (!weights.empty() && weights.size() != subject.request.data.size())
      refuse("--data: the run was trained on a mix of {}; give --data once for each, in their order", weights.size());
    set_key(config, "data.train", Value::list_of(subject.request.data), "--data");
    config.data.weights = weights;
  }
  try {
    subject.data.emplace(config, false);
  } catch (const Error& error) {
    if (error.exit() != Exit::bad_input || !subject.request.data.empty()) throw;
    fail(Exit::inconclusive, "{}; give the data that the run was trained on with --data PATH", error.what());
  }
  const Corpus& corpus = subject.data->corpus();
  if (corpus.fingerprint() != recorded) {
    fail(Exit::inconclusive, "{} has {}, but the run was trained on {}; give that data with --data PATH", corpus.name(),
         corpus.fingerprint(), recorded);
  }
}

}  // namespace

RecordedRun::RecordedRun(const TriageRequest& asked, Group& group, const Backend* backend)
    : request(asked), is_job(backend == nullptr) {
  group.run_checked([&] {
    const bool is_checkpoint = std::filesystem::is_regular_file(request.target);
    folder = is_checkpoint ? RunFolder::around(request.target) : RunFolder::existing(request.target);
    if (folder) {
      open_run(*this, is_checkpoint);
    } else {
      open_lone_checkpoint(*this);
    }
    if (is_job) return;
    is_on_cpus = backend->gpu_stream() == nullptr;
    replay_class = lockstep::replay_class(config, *backend);
    if (lone_checkpoint) check_class(*this, lone_checkpoint->replay_class, lone_checkpoint->step);
    for (int64_t step = range.first; ledger && step <= range.last; ++step)
      check_class(*this, ledger->launch_of(step).replay_class, step);
    if (!is_inference) open_data(*this);
  });
  // A run that is still training grows while the members read it.
  for (const StepRange& theirs : group.gather(range)) range.last = std::min(range.last, theirs.last);
}

std::vector<int64_t> RecordedRun::verified_checkpoints(const std::vector<StepRange>& ranges, Group& group) const {
  if (lone_checkpoint) return {lone_checkpoint->step};
  std::vector<int64_t> present;
  if (is_inference) {
    constexpr int64_t kStretchSteps = 16;
    for (int64_t step = ranges.front().first - 1; step < ranges.back().last; step += kStretchSteps)
      present.push_back(step);
    return present;
  }
  group.run_checked([&] { present = folder->checkpoint_steps(); });
  present = group.share(present, 0);
  for (std::set<int64_t> good;;) {
    std::set<int64_t> needed;
    for (const StepRange& wanted : ranges) {
      auto first = std::ranges::lower_bound(present, wanted.first);
      needed.insert(first == present.begin() ? first : first - 1, std::ranges::upper_bound(present, wanted.last));
    }
    if (std::ranges::includes(good, needed)) return {needed.begin(), needed.end()};
    std::vector<int64_t> abandoned;
    group.run_checked_at_length([&] {
      int64_t turn = 0;
      for (const int64_t step : needed) {
        if (good.contains(step) || turn++ % group.size() != group.index()) continue;
        bool is_live = false;
        unless_pruned(step, [&] {
          is_live =
              is_on_live_branch(*folder, *ledger, step, read_header(folder->checkpoint(step), verifies_checkpoints));
        });
        if (!is_live) abandoned.push_back(step);
      }
    });
    good.insert(needed.begin(), needed.end());
    for (const auto& theirs : group.gather(abandoned)) {
      for (const int64_t step : theirs) std::erase(present, step);
    }
  }
}

OpenCheckpoint RecordedRun::open(int64_t step) const {
  OpenCheckpoint opened = open_checkpoint(folder ? folder->checkpoint(step) : request.target);
  if (opened.state.parameters() != Layout(config.model).size())
    fail(Exit::damaged, "{}: does not have its model's parameters", opened.state.name);
  return opened;
}

bool RecordedRun::unless_pruned(int64_t step, const std::function<void()>& read) const {
  if (folder) return folder->unless_pruned(step, read);
  read();
  return true;
}

void RecordedRun::check_comparable(const StepRecord& recorded, const std::vector<Execution>& replayed) const {
  check_class(*this, ledger->launch_of(recorded.step).replay_class, recorded.step);
  for (const Execution& execution : replayed) {
    if (execution.result.tokens == recorded.microbatches.at(execution.microbatch).result.tokens) continue;
    if (is_inference)
      throw SharedError(Exit::damaged,
                        fmt::format("a request of step {} is not the one that was answered", recorded.step));
    throw SharedError(
        Exit::inconclusive,
        fmt::format(
            "{} gives other tokens for step {}, microbatch {} than the run had; give the run's data with --data PATH",
            data->corpus().name(), recorded.step, execution.microbatch));
  }
}

Report RecordedRun::blank_report() const {
  Report report;
  report.rank = request.rank;
  report.is_job = is_job;
  report.confidence = request.confidence;
  report.drill = request.drill || (ledger ? ledger->is_drill() : lone_checkpoint->drill);
  report.run = folder ? folder->root() : request.target;
  if (!ledger) return report;
  const LaunchRecord& last = ledger->launches().back();
  report.train_arguments = last.arguments;
  // Older launches did not store how many ranks they had.
  if (!is_job && !is_inference && values_of(last.arguments, "--ranks").empty()) {
    const size_t ranks = last.seats.size() + values_of(last.arguments, "--exclude").size();
    report.train_arguments.insert(report.train_arguments.end(), {"--ranks", std::to_string(ranks)});
  }
  if (request.data.empty()) return report;
  for (const std::string& path : config.data.train)
    report.triage_options.insert(report.triage_options.end(), {"--data", path});
  report.train_overrides = {"data.train=" + to_json(parse_json(to_setup(config), "the setup")["keys"]["data.train"])};
  if (!is_job && !is_inference)
    follow_moved_validation(from_setup(last.setup, folder->ledger()).data, config.data, report);
  return report;
}

}  // namespace lockstep
