// simulator FIRST COUNT plays that many seeds, and shrinks each that fails. With one seed it shows what Lockstep says.
// It exits with 1 if any promise was broken. docs/testing.md has the promises.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "kernels/numbers/portable.h"
#include "kernels/support/hash.h"
#include "tests/simulator/oracle.h"

namespace lockstep::simulator {
namespace {

std::atomic<int64_t> playing = 0;

void end_hang(int) {
  std::array<char, 64> line{};
  const auto size = std::snprintf(line.data(), line.size(), "seed %ld: hangs or crashes\n", playing.load());
  _exit(write(STDOUT_FILENO, line.data(), size) < 0 ? 2 : 1);
}

Outcome play_in_time(const Scenario& scenario, const Files& files) {
  alarm(300);
  return play(scenario, files);
}

/// Drops faults, and then events, for as long as the same promise is broken.
Scenario shrink(Scenario scenario, const std::string& violation, const Files& files) {
  const std::string promise = violation.substr(0, violation.find(':'));
  const auto drop_from = [&](auto list) {
    for (size_t i = 0; i < (scenario.*list).size();) {
      Scenario smaller = scenario;
      (smaller.*list).erase((smaller.*list).begin() + i);
      const bool still_fails = std::ranges::any_of(play_in_time(smaller, files).violations,
                                                   [&](const std::string& v) { return v.starts_with(promise); });
      still_fails ? void(scenario = smaller) : void(++i);
    }
  };
  drop_from(&Scenario::faults);
  drop_from(&Scenario::events);
  return scenario;
}

int run(int64_t first, int64_t count) {
  const Files files;
  const ScratchFolder state;
  setenv("XDG_STATE_HOME", state.path().c_str(), 1);
  if (count > 1 && std::freopen("/dev/null", "w", stderr) == nullptr) return 2;
  std::map<std::string, int64_t> counts = {{"scenarios", count}, {"violations", 0}};
  Digest transcript = 0;
  for (int64_t seed = first; seed < first + count; ++seed) {
    const Scenario scenario = draw(playing = seed);
    if (count == 1) fmt::print("{}", describe(scenario));
    const Outcome outcome = play_in_time(scenario, files);
    transcript = hash_bytes(pack(outcome.transcript), transcript);
    for (const std::string& label : outcome.labels) ++counts[label];
    if (outcome.violations.empty()) continue;
    ++counts["violations"];
    fmt::print("seed {}: {}\n", seed, outcome.violations.front());
    if (count > 1) fmt::print("{}", describe(shrink(scenario, outcome.violations.front(), files)));
    std::fflush(stdout);
  }
  for (const auto& [label, number] : counts) fmt::print("{:>6}  {}\n", number, label);
  fmt::print("transcript {}\n", hex(transcript));
  return counts["violations"] > 0 ? 1 : 0;
}

}  // namespace
}  // namespace lockstep::simulator

int main(int argc, char** argv) {
  using namespace lockstep;
  portable::set_floating_point_environment();
  for (const int signal : {SIGALRM, SIGSEGV, SIGABRT}) std::signal(signal, simulator::end_hang);
  try {
    const auto first = parse_integer(argc == 3 ? argv[1] : ""), count = parse_integer(argc == 3 ? argv[2] : "");
    if (!first || !count) refuse("usage: simulator FIRST COUNT");
    return simulator::run(*first, *count);
  } catch (const std::exception& error) {
    std::printf("seed %ld: %s\n", simulator::playing.load(), error.what());
    return 2;
  }
}
