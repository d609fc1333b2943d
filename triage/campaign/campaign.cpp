#include "triage/campaign/campaign.h"

#include <algorithm>

#include "kernels/support/console.h"
#include "kernels/support/hash.h"
#include "trainer/step/known_answers.h"
#include "triage/campaign/output.h"
#include "triage/campaign/results/trial_log.h"
#include "triage/campaign/trials.h"

namespace lockstep::campaign {
namespace {

/// The members work this long between two meetings, at which their records are stored.
constexpr double kRoundSeconds = 2;
constexpr double kSecondsBetweenLines = 5;

void agree(TrialLog& logbook, const Settings& settings, const std::vector<Scenario>& scenarios) {
  logbook.agree_on("the campaign", settings.identity);
  Digest state = 0;
  for (size_t i = 0; i < scenarios.size(); ++i) {
    const Scenario& scenario = scenarios[i];
    if (i == 0 || scenario.start != scenarios[i - 1].start) state = scenario.start->state.digest();
    Value facts = recipe_of(scenario.config);
    facts.set("state", hex(state));
    const Value setup = parse_json(to_setup(scenario.config), "a config");
    for (const auto& [key, value] : setup["keys"].members()) {
      if (key.starts_with("guard.")) facts.set(key, value);
    }
    if (scenario.work >= Work::choose) {
      Digest items = 0;
      for (const ChoiceItem& item : *scenario.items)
        items = hash_bytes(pack(item.context, item.endings, item.label), items);
      facts.set("items", hex(items));
    }
    logbook.agree_on(scenario.name(), facts);
  }
}

/// The members take the trials in turn, so that all work on one scenario at a time and end together.
void run_trials(const std::vector<const Trial*>& pending, Runner& runner, std::optional<TrialLog>& logbook,
                Group& group) {
  const Console console(group.index() == 0);
  const Stopwatch total;
  Stopwatch since_line;
  size_t next = group.index();
  for (int64_t done = 0; done < std::ssize(pending);) {
    std::vector<std::string> lines;
    std::exception_ptr failure;
    try {
      for (const Stopwatch round; next < pending.size() && round.seconds() < kRoundSeconds; next += group.size())
        lines.push_back(to_json(runner.run(*pending[next])));
    } catch (const Error&) {
      failure = std::current_exception();
    }
    group.sleeping_barrier();
    const auto all = group.gather(lines);
    for (const auto& theirs : all) done += std::ssize(theirs);
    group.run_checked([&] {
      for (const auto& theirs : all) {
        if (logbook) logbook->append(theirs);
      }
      if (failure) std::rethrow_exception(failure);
    });
    if (since_line.seconds() < kSecondsBetweenLines) continue;
    since_line = {};
    console.say("{} of {} trials; about {} left", done, pending.size(),
                describe_duration(total.seconds() * static_cast<double>(std::ssize(pending) - done) /
                                  static_cast<double>(done)));
  }
}

Result run_one(const std::string& name, const std::vector<Trial>& trials, Runner& runner) {
  const auto trial = std::ranges::find(trials, name, &Trial::name);
  if (trial == trials.end())
    refuse("--trial {}: this campaign has none of that name; its first is {}", name, trials.front().name);
  const Value record = runner.run(*trial);
  return {record, to_json(record, 2) + "\n"};
}

}  // namespace

Result run_campaign(const Settings& settings, const Path& folder, const std::optional<std::string>& only, Group& group,
                    Backend& backend, const std::vector<std::string>& worker) {
  std::optional<TrialLog> logbook;
  group.run_checked([&] {
    if (const auto why = why_no_instruction_trials(); why && settings.instruction.trials > 0)
      refuse("{}: instruction.trials: {}; set it to 0", settings.source, *why);
    if (settings.gpu.trials > 0 && backend.gpu_stream() == nullptr)
      refuse("{}: gpu.trials needs a GPU, or the emulator that the tests build, and {} is neither", settings.source,
             group.self().device.name);
    if (group.index() == 0) logbook.emplace(folder).agree_on("the campaign", settings.identity);
  });
  const std::vector<Scenario> scenarios = open_scenarios(settings, folder, group, backend);
  if (const auto failing = failing_gpus(backend, scenarios.front().config, group); !failing.empty())
    throw SharedError(Exit::hardware, join(failing, "; "));
  const std::vector<Trial> trials = list_trials(settings, scenarios);
  Runner runner(settings, scenarios, backend, worker);
  Result result;
  std::vector<int64_t> missing;
  group.run_checked_at_length([&] {
    if (!logbook) return;
    agree(*logbook, settings, scenarios);
    if (only) result = run_one(*only, trials, runner);
    for (int64_t i = 0; i < std::ssize(trials); ++i) {
      if ((*logbook)[trials[i].name].is_null()) missing.push_back(i);
    }
  });
  if (only) return result;

  std::vector<const Trial*> pending;
  for (const int64_t i : group.share(missing, 0)) pending.push_back(&trials.at(i));
  Console(group.index() == 0)
      .say("{}: {} in {}, {} of them done before, on {}", folder.string(), counted(std::ssize(trials), "trial"),
           counted(std::ssize(scenarios), "scenario"), trials.size() - pending.size(), counted(group.size(), "rank"));
  run_trials(pending, runner, logbook, group);
  group.run_checked_at_length([&] {
    if (!logbook) return;
    Records records;
    for (const Trial& trial : trials) records.push_back(&(*logbook)[trial.name]);
    result = write_output(settings, scenarios, records, folder);
  });
  return result;
}

}  // namespace lockstep::campaign
