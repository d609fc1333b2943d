#include "tools/lockstep/consent.h"

#include <iostream>

namespace lockstep {

Consent ask_before_running(const Job& job, bool is_given) {
  return [&job, is_given](const std::vector<std::string>& commands) {
    job.once([&] {
      job.console().say("a replay runs this as you, several times, up to and within its training loop:");
      for (const std::string& command : commands) job.console().say("  {}", command);
      if (is_given) return Exit::done;
      job.console().say("run it? [y/N]");
      std::string answer;
      std::getline(std::cin, answer);
      if (lower_case(answer) != "y" && lower_case(answer) != "yes") refuse("nothing was run; answer y, or give --yes");
      return Exit::done;
    });
  };
}

}  // namespace lockstep
