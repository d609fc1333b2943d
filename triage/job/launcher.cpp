#include "triage/job/launcher.h"

#include <system_error>

#include "kernels/support/text.h"

namespace lockstep {
namespace {

Subprocess::Environment environment_for(const Value& setup) {
  Subprocess::Environment variables = Subprocess::own_environment();
  for (const auto& [name, value] : setup["environment"].members()) {
    const std::string own = variables[name];
    variables.erase(name);
    if (!value.is_null()) variables[name] = value.text() + (name == "PYTHONPATH" && !own.empty() ? ":" + own : "");
  }
  return variables;
}

}  // namespace

Value job_setup(const LaunchRecord& launch) {
  try {
    Value setup = parse_json(launch.setup, "its text")["job"];
    job_command(setup);
    for (const char* key : {"on_gpu", "is_sharded", "has_launcher"}) setup[key].boolean();
    for (const char* key : {"threads", "script"}) setup[key].integer();
    return setup;
  } catch (const Error& error) {
    fail(Exit::damaged, "the ledger's account of a launch is malformed: {}", error.what());
  }
}

std::string job_command(const Value& setup) {
  std::string command = fmt::format("cd {} &&", shell_word(setup["folder"].text()));
  for (const auto& [name, value] : setup["environment"].members()) {
    if (!value.is_null()) command += fmt::format(" {}={}", shell_word(name), shell_word(value.text()));
  }
  command += " " + shell_word(setup["python"].text());
  for (const Value& word : setup["words"].items()) command += " " + shell_word(word.text());
  return command;
}

Launcher::Launcher(const Value& setup, Path log) try
    : process_({setup["python"].text(), "-m", "lockstep.replay"}, environment_for(setup), setup["folder"].text(),
               std::move(log)) {
} catch (const std::system_error& error) {
  fail(Exit::inconclusive, "cannot start {} in {}: {}; a replay needs the job's Python and folder where they were",
       setup["python"].text(), setup["folder"].text(), error.what());
}

Value Launcher::ask(const Value& request) {
  if (const auto answer = process_.ask(request)) return *answer;
  return Value::map(
      {{"error", "the job's Python ended before it had answered. Its output ends:\n" + process_.end_of_output()}});
}

}  // namespace lockstep
