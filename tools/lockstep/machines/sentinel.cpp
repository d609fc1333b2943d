#include "triage/fleet/logs/sentinel.h"

#include "kernels/devices/hosts.h"
#include "tools/lockstep/assessment.h"

namespace lockstep {
namespace {

class Sentinel : public Command {
 public:
  Help help() const override {
    return {"sentinel", "Rank devices by what kernel logs and past runs say of them",
            "lockstep sentinel /var/log/cluster/*.log runs/*"};
  }

  void declare(Arguments& arguments) override {
    arguments.repeated("SOURCES", request_.sources, "LOG|RUN",
                       "Output of dmesg, syslog, journalctl or a parallel shell, /dev/kmsg, - for stdin, or runs "
                       "(default: this kernel's log)");
    arguments.optional("--host", request_.host, "HOST", "For lines that name none (default: the file's name)");
    arguments.integer("--cores", request_.cores, 1, 1 << 16, "Of a host (default: at least 16)");
  }

  Exit run(Job& job) override {
    fleet::Assessment assessment;
    job.once([&] {
      if (request_.host && !is_host_name(*request_.host)) refuse("--host {}: expected one host's name", *request_.host);
      try {
        if (const auto folder = Fleet::shared_folder()) request_.names = Fleet(*folder).read().names;
      } catch (const Error& error) {
        job.console().say("warning: {}", error.what());
      }
      assessment = fleet::keep_watch(request_);
      return Exit::done;
    });
    return conclude(job, assessment);
  }

 private:
  fleet::SentinelRequest request_;
};

}  // namespace

std::unique_ptr<Command> sentinel_subcommand() { return std::make_unique<Sentinel>(); }

}  // namespace lockstep
