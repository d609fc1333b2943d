// The names of machines, as kernels, logs and Slurm give them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

/// Letters, digits, `-`, `_` and `.`, and no `-` first, so that it is one harmless word on a command line.
bool is_host_name(std::string_view word);
bool is_ip_address(std::string_view host);
/// In lower case and without its domain. An address stays whole.
std::string short_host(std::string_view host);
/// Whether the two are equal but for case, or one is the other with a domain.
bool same_host(std::string_view a, std::string_view b);
/// The names in one of Slurm's host lists, such as `node[01-03,7],login`. Refuses a malformed or huge one.
std::vector<std::string> expand_host_list(std::string_view list);

}  // namespace lockstep
