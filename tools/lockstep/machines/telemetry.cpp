#include <algorithm>

#include "kernels/devices/hosts.h"
#include "tools/lockstep/assessment.h"
#include "triage/fleet/scan/expectation.h"
#include "triage/fleet/telemetry/prometheus.h"

namespace lockstep {
namespace {

std::string lines_of(const Value& value, const std::string& indent) {
  std::string text;
  for (const auto& [key, member] : value.members()) {
    const bool has_maps =
        member.kind() == Value::Kind::list && !member.items().empty() && member.items()[0].kind() == Value::Kind::map;
    std::string shown = has_maps ? "" : to_json(member);
    for (size_t at = 0; (at = shown.find("null", at)) != std::string::npos && member.kind() != Value::Kind::text;)
      shown.replace(at, 4, "unknown");
    std::erase(shown, '"');
    text += fmt::format("{}{:<20}{}\n", indent, key, shown);
    for (const Value& item : has_maps ? member.items() : std::vector<Value>()) text += lines_of(item, indent + "  ");
  }
  return text;
}

std::string summary_of(const Value& telemetry) {
  const int64_t gpus = std::ssize(items_or_none(telemetry["gpus"]));
  const int64_t ports = std::ssize(items_or_none(telemetry["infiniband"]));
  if (gpus + ports == 0) return "no GPU or InfiniBand port was found to read; --expect says what there should be";
  return fmt::format("nothing that can be read of {} and {} is degraded", counted(gpus, "GPU"),
                     counted(ports, "InfiniBand port"));
}

class Telemetry : public Command {
 public:
  Help help() const override {
    return {"telemetry", "Read this host's GPUs and links, and say which have less than they should",
            "lockstep telemetry --prometheus /var/lib/node_exporter/lockstep.prom"};
  }

  void declare(Arguments& arguments) override {
    arguments.optional("--expect", expect_, "NODE.yaml", "What the node should have");
    arguments.optional("--prometheus", metrics_, "FILE", "Also write it as metrics");
    arguments.optional("--sysfs", sysfs_, "FOLDER", "Where the host's /sys is");
  }

  Exit run(Job& job) override {
    fleet::Assessment out;
    job.once([&] {
      if (sysfs_ && !std::filesystem::is_directory(*sysfs_)) refuse("--sysfs {}: is not a folder", *sysfs_);
      const Value telemetry = fleet::read_telemetry(sysfs_.value_or("/sys"));
      const fleet::Shortfalls short_of =
          compare(expect_ ? fleet::read_expectation(*expect_) : fleet::Expectation(), telemetry);
      out.findings = fleet::problems_in(telemetry);
      out.findings.insert(out.findings.end(), short_of.findings.begin(), short_of.findings.end());
      out.reasons = fleet::unread_in(telemetry);
      out.reasons.insert(out.reasons.end(), short_of.unknown.begin(), short_of.unknown.end());
      out.measurements = fleet::measurements_in(telemetry);
      out.summary = summary_of(telemetry);
      out.details = lines_of(telemetry, "  ");
      out.facts.set("telemetry", telemetry);
      out.suspect_all("telemetry");
      if (metrics_)
        write_atomically(*metrics_, fleet::prometheus_text(telemetry, out.findings, history_of(job.host())));
      return Exit::done;
    });
    return conclude(job, out);
  }

 private:
  static std::vector<Standing> history_of(const std::string& host) {
    std::vector<Standing> all =
        Fleet::shared_folder() ? Fleet(*Fleet::shared_folder()).history() : std::vector<Standing>();
    std::erase_if(all, [&](const Standing& s) {
      return !same_host(s.device.host(), host) || s.is_removed || (s.gpus > 0 && s.suspicions.empty());
    });
    return all;
  }

  std::optional<std::string> expect_, metrics_, sysfs_;
};

}  // namespace

std::unique_ptr<Command> telemetry_subcommand() { return std::make_unique<Telemetry>(); }

}  // namespace lockstep
