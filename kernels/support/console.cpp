#include "kernels/support/console.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

namespace lockstep {
namespace {

constexpr int kUsualColumns = 80;
std::atomic<bool> has_shown = false;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string link_of(const std::string& process, const char* name) {
  std::error_code unknown;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/{}", process, name), unknown);
}

/// A descriptor of the terminal, which stays open, or -1. mpirun gives its ranks a pipe, and copies that to its stderr.
int find_terminal() {
  if (variable("TERM").empty() || variable("TERM") == "dumb") return -1;
  if (isatty(STDERR_FILENO) != 0) return STDERR_FILENO;
  if (!link_of("self", "fd/2").starts_with("pipe:")) return -1;
  const std::string parent = std::to_string(getppid());
  const std::filesystem::path launcher = link_of(parent, "exe");
  if (launcher.filename() != "orterun" && launcher.filename() != "prte") return -1;
  const std::string shown_on = link_of(parent, "fd/2");
  const bool is_terminal = shown_on.starts_with("/dev/pts/") || shown_on.starts_with("/dev/tty");
  return is_terminal ? open(shown_on.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC) : -1;
}

}  // namespace

int Console::columns() const {
  if (!speaks_) return 0;
  static const int terminal = find_terminal();
  winsize size{};
  if (terminal < 0 || ioctl(terminal, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : kUsualColumns;
}

void Console::show(std::string_view line, std::string_view status, Colour colour) const {
  if (!speaks_) return;
  const std::string end = variable("NO_COLOR").empty()
                              ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), status)
                              : std::string(status);
  // A whole line and then a move back up, because a launcher may hold text back until its line ends.
  std::fputs(fmt::format("\r{}{}\x1b[K\n\x1b[A", line, end).c_str(), stderr);
  has_shown = true;
}

void Console::clear() {
  if (has_shown) write_line("");
}

void Console::write_line(std::string_view line) {
  std::fputs(fmt::format("{}{}\n", has_shown.exchange(false) ? "\r\x1b[K" : "", printable(line)).c_str(), stderr);
}

}  // namespace lockstep
