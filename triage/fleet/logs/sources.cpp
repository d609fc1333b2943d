#include "triage/fleet/logs/sources.h"

#include <fcntl.h>
#include <sys/klog.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <system_error>

#include "kernels/support/error.h"

namespace lockstep::fleet {
namespace {

/// Linux numbers its memory devices for ever.
constexpr unsigned kMemoryDevices = 1, kNull = 3, kKmsg = 11;

std::optional<unsigned> memory_device(const std::string& path) {
  struct stat status {};
  const bool is_one =
      stat(path.c_str(), &status) == 0 && S_ISCHR(status.st_mode) && major(status.st_rdev) == kMemoryDevices;
  return is_one ? std::optional(minor(status.st_rdev)) : std::nullopt;
}

}  // namespace

bool is_kernel_device(const std::string& path) { return memory_device(path) == kKmsg; }

std::optional<std::string> read_log_file(const std::string& path, LogReader& reader) {
  const std::string own_path = path == "-" ? "/dev/stdin" : path;
  if (path == "/proc/kmsg") refuse("reading it would take the messages from the system's logger; give /dev/kmsg");
  if (const auto device = memory_device(own_path); device && device != kNull && device != kKmsg)
    refuse("is a device with no end, and no log");
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse("cannot be read: {}", std::generic_category().message(errno));
  const std::unique_ptr<const int, void (*)(const int*)> owner(&descriptor, [](const int* open) { close(*open); });
  // The kernel's device would wait for more.
  const bool is_live = is_kernel_device(own_path);
  if (is_live) fcntl(descriptor, F_SETFL, O_NONBLOCK);
  std::optional<std::string> problem;
  for (std::string chunk(1 << 18, '\0');;) {
    const ssize_t count = read(descriptor, chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno == EAGAIN && is_live)) return problem;
    if (count > 0) {
      reader.read(Text(chunk).substr(0, count));
    } else if (errno == EPIPE && is_live) {
      problem = "lost messages while it was read";
    } else if (errno != EINTR) {
      return "could not be read to its end: " + std::generic_category().message(errno);
    }
  }
}

std::optional<std::string> read_kernel_buffer(LogReader& reader) {
  constexpr int kReadAll = 3, kSize = 10;
  // The stamps take room too.
  std::string text(2 * size_t{1} * std::clamp(klogctl(kSize, nullptr, 0), 1 << 20, 1 << 29), '\0');
  const int size = klogctl(kReadAll, text.data(), static_cast<int>(text.size()));
  if (size < 0) return "may not be read; run as root, or give journalctl -k through -";
  reader.read(Text(text).substr(0, size));
  return std::nullopt;
}

}  // namespace lockstep::fleet
