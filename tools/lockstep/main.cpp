// The `lockstep` command: joins the launch, runs one subcommand, and turns an error into one message and an exit code.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "kernels/numbers/portable.h"
#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

void report(const Error& error, bool json) {
  Console(true).say("error: {}", error.what());
  if (!json) return;
  Value object = Value::map({{"error", error.what()}, {"exit", static_cast<int>(error.exit())}});
  if (error.exit() == Exit::damaged) object.set("verdict", "damaged");
  std::puts(to_json(object).c_str());
  std::fflush(stdout);
}

Exit run_command(const Launch& launch, Group& world, int argc, const char* const* argv) {
  const auto commands = all_commands();
  CommonOptions options;
  Invocation invocation;
  world.run_checked([&] { invocation = parse_command_line(argc, argv, commands, options); });
  launch.watch(options.timeout_seconds);
  Job job(launch, world, options);
  if (invocation.command != nullptr) return invocation.command->run(job);
  return job.once([&] {
    write_out(invocation.text);
    return Exit::done;
  });
}

Exit run(int argc, const char* const* argv) {
  const bool json = std::count(argv, argv + argc, std::string_view("--json")) > 0;
  const Launch launch([json](const Error& error) { report(error, json); });
  const auto world = launch.world(cpu_seats(launch.placements()));
  Exit exit = Exit::failed;
  try {
    exit = run_command(launch, *world, argc, argv);
  } catch (const SharedError& error) {
    if (world->index() == 0) report(error, json);
    exit = error.exit();
  } catch (const Error& error) {
    // An error that only this rank has met must end the job: the others may be waiting for it.
    launch.abort(error);
  } catch (const std::bad_alloc&) {
    launch.abort({Exit::failed, "out of memory on " + world->self().device.name});
  } catch (const std::exception& error) {
    launch.abort({Exit::failed, error.what()});
  }
  // mpirun kills the job when the first rank exits with a code, so none may before all is printed.
  world->sleeping_barrier();
  return exit;
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  // Otherwise the ledger could get a closed standard descriptor, and the progress lines with it. Using one still fails.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // A file size limit then gives an error with a file's name, and not a core dump.
  std::signal(SIGXFSZ, SIG_IGN);
  lockstep::portable::set_floating_point_environment();
  try {
    return static_cast<int>(lockstep::run(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return static_cast<int>(lockstep::Exit::failed);
  }
}
