// Where the bytes of a kernel log come from: a file, a pipe, /dev/kmsg or this kernel's buffer.
#pragma once

#include "triage/fleet/logs/kernel_log.h"

namespace lockstep::fleet {

/// Whether it is the running kernel's own device, whose lines are this host's.
bool is_kernel_device(const std::string& path);

/// Reads a path, or `-`, to its present end. Returns why not all of it could be read, if so. Refuses one that has no
/// end.
std::optional<std::string> read_log_file(const std::string& path, LogReader& reader);
std::optional<std::string> read_kernel_buffer(LogReader& reader);

}  // namespace lockstep::fleet
