// What this build is.
#pragma once

#include <string>

namespace lockstep {

/// With the commit, if that is known: 0.1.0+1a2b3c4d5e6f.
std::string version();
/// The same with its formats, back ends and libraries: as JSON, and as lines.
std::string versions();
std::string describe_version();

}  // namespace lockstep
