// The commands that Lockstep suggests. Each runs as it is printed, from any folder.
#pragma once

#include <vector>

#include "kernels/support/file.h"

namespace lockstep {

/// `lockstep`, or this program's path if the PATH leads to no such program or to another.
std::string program_word();
/// As one absolute shell word.
std::string path_word(const Path& path);
/// Such as `lockstep triage /data/runs/a`.
std::string command_on(std::string_view subcommand, const Path& run);

/// Goes on with `run`, on as many ranks as the launch that had these stored `arguments`, and without what that left
/// out. Spares stand in for the devices that `more` excludes, if too few are left.
std::string train_command(const Path& run, const std::vector<std::string>& arguments,
                          const std::vector<std::string>& more = {});
/// What follows each `option` among stored arguments.
std::vector<std::string> values_of(const std::vector<std::string>& arguments, std::string_view option);

}  // namespace lockstep
