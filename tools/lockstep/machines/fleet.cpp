#include "checkpoint/run/device_history.h"

#include <algorithm>
#include <ctime>
#include <set>

#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

constexpr double kUsualOverdueSeconds = 7 * 86400;

/// Proof before suspicion, and drills last.
auto badness(const Standing& s) {
  return std::tuple(!s.drill, s.quarantined, s.faults, s.is_suspected(), s.suspicions.size());
}

std::vector<std::string> reasons_of(const Standing& s) {
  std::vector<std::string> reasons;
  if (s.quarantined || s.faults > 0) reasons.push_back(s.reason);
  for (const auto& [source, reason] : s.suspicions) reasons.push_back(fmt::format("{}: {}", source, reason));
  return reasons;
}

/// Names come from logs, and the list goes on a command line.
bool is_host_name(const std::string& host) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '.' || c == '_';
  };
  return !host.empty() && host[0] != '-' && std::ranges::all_of(host, is_plain);
}

class FleetCommand : public Command {
 public:
  Help help() const override {
    return {"fleet", "Rank the devices in LOCKSTEP_FLEET, and list those that are due for a scan",
            "sbatch --exclude=\"$(lockstep fleet --hosts bad)\" job.sh"};
  }

  void declare(Arguments& arguments) override {
    arguments.duration("--overdue", overdue_seconds_, "How old a scan may be (default: 7d)");
    arguments.optional("--hosts", hosts_, "good|bad|overdue", "Print only these hosts, with commas between");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      const std::optional<Path> folder = Fleet::shared_folder();
      if (!folder) refuse("fleet: set LOCKSTEP_FLEET to the folder that jobs share");
      if (!std::filesystem::is_directory(*folder)) refuse("LOCKSTEP_FLEET={}: no such folder", folder->string());
      std::vector<Standing> all = Fleet(*folder).history();
      std::ranges::stable_sort(all, std::greater(), badness);
      for (const Standing& standing : all) add(standing);
      std::erase_if(lists_["good"], [&](const std::string& host) { return lists_["bad"].contains(host); });
      if (hosts_ && !lists_.contains(*hosts_)) refuse("--hosts {}: expected good, bad or overdue", *hosts_);
      Value hosts = Value::map();
      for (const auto& [name, list] : lists_) hosts.set(name, Value::list_of(list));
      const std::string text =
          hosts_ ? join({lists_[*hosts_].begin(), lists_[*hosts_].end()}, ",") + "\n"
                 : fmt::format("{} known; {} with something against them, {} overdue for a scan\n{}{}",
                               counted(std::ssize(all), "device"), ranked_.items().size(), overdue_.items().size(),
                               ranked_text_, overdue_text_);
      job.print(Value::map({{"ranking", ranked_}, {"overdue", overdue_}, {"hosts", hosts}}), text);
      return Exit::done;
    });
  }

 private:
  void add(const Standing& s) {
    const std::string host = s.device.host();
    const std::string label = describe(s.device);
    const auto list_in = [&](const char* list) {
      if (is_host_name(host)) lists_[list].insert(host);
    };
    list_in("good");
    if (const auto reasons = reasons_of(s); !reasons.empty()) {
      Value value = to_value(s);
      value.set("reasons", Value::list_of(reasons));
      ranked_text_ += fmt::format("{:<13}{}{}: {}\n", value["status"].text(), label, s.drill ? ", by a drill" : "",
                                  join(reasons, "; "));
      ranked_.push(value);
      if (!s.drill && (s.quarantined || s.faults > 0 || s.is_suspected())) list_in("bad");
    }
    const auto age = static_cast<double>(std::time(nullptr) - s.scanned_at);
    const bool computes = is_device_word(s.device.name) || s.device.has_uuid();
    if (!computes || s.quarantined || age <= overdue_seconds_.value_or(kUsualOverdueSeconds)) return;
    overdue_.push(
        Value::map({{"device", s.device.name}, {"scanned_at", s.scanned_at > 0 ? Value(s.scanned_at) : Value()}}));
    overdue_text_ +=
        fmt::format("{:<13}{}: {}\n", "overdue", label,
                    s.scanned_at > 0 ? "last scanned " + describe_duration(age) + " ago" : "never scanned");
    list_in("overdue");
  }

  std::optional<double> overdue_seconds_;
  std::optional<std::string> hosts_;
  Value ranked_ = Value::list(), overdue_ = Value::list();
  std::string ranked_text_, overdue_text_;
  std::map<std::string, std::set<std::string>> lists_ = {{"good", {}}, {"bad", {}}, {"overdue", {}}};
};

}  // namespace

std::unique_ptr<Command> fleet_subcommand() { return std::make_unique<FleetCommand>(); }

}  // namespace lockstep
