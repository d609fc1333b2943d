#include "triage/fleet/logs/crashes.h"

namespace lockstep::fleet {
namespace {

constexpr double kFamilyError = 0.01;
constexpr size_t kLeastPrograms = 3;
/// A log does not say how many a host has, so it is taken to have at least these.
constexpr int64_t kUsualCores = 16;
constexpr int64_t kUsualGpus = 8;
constexpr int64_t kMostEntries = 1 << 20;
constexpr size_t kMostProgramsOfAHost = 2048, kMostProcesses = 1 << 16;

/// For each count, the chance that at least so many of some independent events happen.
std::vector<double> chances_of_at_least(const std::vector<double>& chances) {
  std::vector<double> exactly = {1};
  for (const double chance : chances) {
    exactly.push_back(0);
    for (size_t count = exactly.size() - 1; count > 0; --count)
      exactly[count] = exactly[count] * (1 - chance) + exactly[count - 1] * chance;
    exactly[0] *= 1 - chance;
  }
  for (size_t count = exactly.size() - 1; count > 0; --count) exactly[count - 1] += exactly[count];
  return exactly;
}

}  // namespace

bool CrashClusters::Cluster::stands_out() const { return programs.size() >= kLeastPrograms && chance <= kFamilyError; }

bool CrashClusters::add(const PlacedEvent& crash, const std::string& key) {
  if (entries_ >= kMostEntries) return false;
  const std::string host = crash.device.host(), process = host + " " + crash.process;
  Pool& pool = pools_[{host, crash.core.has_value()}];
  std::string program = crash.program;
  if (const auto tied = by_process_.find(process); tied != by_process_.end()) program = tied->second;
  if (const auto tied = pool.by_place.find(crash.place); tied != pool.by_place.end()) program = tied->second;
  if (pool.by_program.size() >= kMostProgramsOfAHost && !pool.by_program.contains(program)) return false;
  // The crashes of one process lie close together in a log.
  if (by_process_.size() >= kMostProcesses) by_process_.clear();
  if (!crash.process.empty()) by_process_.try_emplace(process, program);
  if (!crash.place.empty()) entries_ += pool.by_place.try_emplace(crash.place, program).second ? 1 : 0;
  entries_ += pool.by_program[program].insert(&*pool.keys.insert(key).first).second ? 1 : 0;
  pool.size = std::max({pool.size, std::ssize(pool.keys), crash.core.value_or(0) + int64_t{1},
                        crash.core ? cores_.value_or(kUsualCores) : kUsualGpus});
  return true;
}

/// A program that crashed on k of a host's n cores, or GPUs, had a chance of k/n to meet any one. So one that crashes
/// everywhere is no evidence, and one that crashes a thousand times in one place counts once.
std::map<std::string, CrashClusters::Cluster> CrashClusters::clusters() const {
  double devices = 0;
  for (const auto& [host, pool] : pools_) devices += static_cast<double>(pool.size);
  std::map<std::string, Cluster> all;
  for (const auto& [host, pool] : pools_) {
    std::vector<double> chances;
    std::map<std::string, Cluster> own;
    for (const auto& [program, met] : pool.by_program) {
      chances.push_back(static_cast<double>(met.size()) / static_cast<double>(pool.size));
      for (const std::string* key : met) own[*key].programs.insert(program);
    }
    const std::vector<double> tails = chances_of_at_least(chances);
    for (auto& [key, cluster] : own) cluster.chance = std::min(1.0, devices * tails[cluster.programs.size()]);
    all.merge(own);
  }
  return all;
}

}  // namespace lockstep::fleet
