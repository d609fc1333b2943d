// Tells a core or GPU on which unrelated programs crash from a program that crashes wherever it runs.
#pragma once

#include <set>

#include "triage/fleet/logs/kernel_log.h"

namespace lockstep::fleet {

class CrashClusters {
 public:
  struct Cluster {
    std::set<std::string> programs;
    /// That chance alone brought so many down on any one of the devices.
    double chance = 1;

    bool stands_out() const;
  };

  /// `cores` is how many a host has, if that is known.
  explicit CrashClusters(std::optional<int64_t> cores) : cores_(cores) {}
  /// The crash must name its program, and its core or GPU, which `key` stands for. False if there is no room for it.
  bool add(const PlacedEvent& crash, const std::string& key);
  /// By key.
  std::map<std::string, Cluster> clusters() const;

 private:
  /// The cores, or the GPUs, of one host.
  struct Pool {
    int64_t size = 0;
    std::set<std::string> keys;
    std::map<std::string, std::set<const std::string*>> by_program;
    /// The first program that crashed there.
    std::map<std::string, std::string> by_place;
  };

  std::optional<int64_t> cores_;
  std::map<std::pair<std::string, bool>, Pool> pools_;
  std::map<std::string, std::string> by_process_;
  int64_t entries_ = 0;
};

}  // namespace lockstep::fleet
