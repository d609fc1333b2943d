// One name for each machine of a fleet, whatever a scan, a log, a run or Slurm has called it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "kernels/devices/device.h"
#include "kernels/support/file.h"

namespace lockstep {

class NodeNames {
 public:
  NodeNames() = default;
  /// From a file, if there is one, whose lines have a node's name in Slurm and then its other names.
  explicit NodeNames(const Path& file);

  /// Notes that a machine is called so, and that Slurm has called it `node` if that is not empty.
  void learn(const std::string& host, const std::string& node = "");
  bool knows(const std::string& host) const;

  /// The name that the machine has for itself, as far as that is known. It may lack its domain.
  std::string own_name(const std::string& host) const;
  /// With its host under that name.
  Device as_launched(Device device) const;
  /// The name that Slurm has for it, or else its shortest that no other machine has.
  std::string node(const std::string& host) const;
  /// Whether `sbatch --exclude` can be expected to accept what `node` gave.
  bool is_node(const std::string& node) const;

 private:
  /// From any name, in lower case.
  std::unordered_map<std::string, std::string> nodes_;
  /// From a node's name.
  std::unordered_map<std::string, std::string> own_names_;
  /// The names with a domain that have been seen, by their first part.
  std::unordered_map<std::string, std::set<std::string>> long_names_;
  /// Those of the file.
  std::set<std::string> listed_;
};

}  // namespace lockstep
