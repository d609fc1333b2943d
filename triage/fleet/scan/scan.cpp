#include "triage/fleet/scan/scan.h"

#include <algorithm>
#include <ctime>
#include <set>

#include "kernels/inventory/facts.h"
#include "trainer/workload/vote.h"
#include "triage/fleet/scan/recipe_vote.h"

namespace lockstep::fleet {
namespace {

const TestResult* first_failed(const DeviceResult& device) {
  const auto found = std::ranges::find_if(device.tests, [](const TestResult& t) { return t.failures > 0; });
  return found != device.tests.end() ? &*found : nullptr;
}

/// Devices that are all wrong in the same bits are more likely to run other software than to be broken.
bool all_fail_alike(const std::vector<DeviceResult>& devices) {
  return devices.size() > 1 && std::ranges::all_of(devices, [&](const DeviceResult& d) {
           const TestResult* failed = first_failed(d);
           if (failed == nullptr) return false;
           const bool has_sound_core =
               !d.failing_cores.empty() && d.failing_cores.size() < d.cores.size() && failed->failures > 1;
           return !has_sound_core && failed->evidence == first_failed(devices.front())->evidence;
         });
}

class Judge {
 public:
  Judge(const ScanRequest& request, const std::vector<Seat>& seats, const std::vector<DeviceResult>& devices)
      : request_(request), seats_(seats), devices_(devices) {}

  Assessment run() {
    const bool blames_software = all_fail_alike(devices_);
    if (blames_software)
      out_.reasons.push_back("every device fails alike, which points to the software: " +
                             first_failed(devices_.front())->evidence);
    Value listed = Value::list();
    for (size_t i = 0; i < seats_.size(); ++i) {
      const size_t before = out_.reasons.size() + out_.findings.size();
      listed.push(list_tests(seats_[i], devices_[i]));
      if (!blames_software) judge_tests(seats_[i], devices_[i]);
      if (!blames_software) measure(seats_[i], devices_[i]);
      if (!blames_software && before == out_.reasons.size() + out_.findings.size())
        out_.events.push_back({.kind = DeviceEvent::Kind::scan, .device = out_.measurements.back().device});
    }
    std::set<std::string> hosts;
    for (size_t i = 0; i < seats_.size(); ++i) {
      if (hosts.insert(seats_[i].device.host()).second) judge_host(seats_[i].device.host(), devices_[i]);
    }
    out_.facts = Value::map({{"devices", listed}, {"seed", request_.seed}});
    out_.summary = fmt::format("{} passed {}", counted(std::ssize(seats_), "device"), counted(tries_, "test"));
    return out_;
  }

 private:
  Value list_tests(const Seat& seat, const DeviceResult& device) {
    Value tests = Value::list();
    for (const TestResult& t : device.tests) {
      tries_ += t.tries;
      const bool has_run = t.obstacle.empty() && t.tries > 0;
      if (!has_run)
        out_.reasons.push_back(fmt::format("{}: {} could not run: {}", seat.device.name, t.name, t.obstacle));
      tests.push(Value::map({{"test", t.name},
                             {"status", t.failures > 0 ? "failed"
                                        : has_run      ? "passed"
                                                       : "not run"},
                             {"tries", t.tries},
                             {"failures", t.failures}}));
    }
    return Value::map({{"device", seat.device.name},
                       {"rank", seat.rank},
                       {"cores", Value::list_of(device.cores)},
                       {"copy_gb_per_s", device.gb_per_s},
                       {"tests", tests}});
  }

  void judge_tests(Seat seat, const DeviceResult& device) {
    const double least = request_.expectation ? request_.expectation->copy_gb_per_s : 0;
    if (device.gb_per_s > 0 && device.gb_per_s < least) {
      add_suspect({.seat = seat,
                   .step = -1,
                   .site = Site::transport,
                   .guard = Guard::telemetry,
                   .evidence = fmt::format("copy_gb_per_s: has {:.3g}, and should have {}", device.gb_per_s, least)});
    }
    const TestResult* failed = first_failed(device);
    if (failed == nullptr) return;
    int64_t failures = 0;
    for (const TestResult& t : device.tests) failures += t.failures;
    if (device.failing_cores.size() == 1 && device.cores.size() > 1 && failures > 1 && failed->name != "memory")
      seat.device = seat.device.on_cores({device.failing_cores.front()});
    Finding finding{.seat = seat,
                    .step = -1,
                    .site = site_of(failed->op),
                    .guard = Guard::probe,
                    .op = failed->op,
                    .evidence = fmt::format("{} of {} in the test '{}' failed; the first: {}", failed->failures,
                                            counted(failed->tries, "try", "tries"), failed->name, failed->evidence),
                    .occurrences = failures};
    for (size_t i = 0; i < seats_.size(); ++i) {
      if (first_failed(devices_[i]) == nullptr) finding.add_witness(seats_[i].device.name);
    }
    // Ranks that are not bound all visit the one bad core.
    if (std::ranges::any_of(out_.findings,
                            [&](const Finding& f) { return f.guard == Guard::probe && same_culprit(f, finding); }))
      return;
    out_.findings.push_back(finding);
    out_.finding_facts.push_back(Value::map({{"telemetry", parse_json(device.telemetry, "telemetry")}}));
    out_.events.push_back(
        {.kind = DeviceEvent::Kind::fault, .device = seat.device, .reason = finding.evidence, .source = "scan"});
    if (failures > 1)
      out_.events.push_back(
          {.kind = DeviceEvent::Kind::quarantine, .device = seat.device, .reason = finding.evidence, .source = "scan"});
  }

  static Site site_of(const Address& op) {
    return op.phase() == "memory"   ? Site::memory
           : op.phase() == "update" ? Site::update
           : op.phase() == "reduce" ? Site::transport
                                    : Site::compute;
  }

  void add_suspect(const Finding& finding, const Value& facts = Value::map()) {
    out_.findings.push_back(finding);
    out_.finding_facts.push_back(facts);
    out_.events.push_back({.kind = DeviceEvent::Kind::suspicion,
                           .device = finding.seat->device,
                           .reason = finding.evidence,
                           .source = "telemetry"});
  }

  void measure(const Seat& seat, const DeviceResult& device) {
    const std::vector<Measurements> read = measurements_in(parse_json(device.telemetry, "telemetry"));
    const auto own =
        std::ranges::find(read, seat.device.hardware, [](const Measurements& m) { return m.device.hardware; });
    Measurements measured =
        own != read.end() ? *own : Measurements{seat.device, device.model, device.firmware, {{std::time(nullptr)}}};
    // A launch numbers only its own GPUs, so the host's number for one is the better name.
    if (measured.device.pci_address.empty()) measured.device.pci_address = seat.device.pci_address;
    Observation& now = measured.readings.front();
    now[Metric::scan_hours] = device.seconds / 3600;
    now[Metric::scan_mismatches] = 0;
    for (const TestResult& t : device.tests) now[Metric::scan_mismatches] += static_cast<double>(t.failures);
    out_.measurements.push_back(measured);
  }

  /// A scan of some of a node's GPUs does not pass the node.
  void count_gpus(const std::string& host, const Value& telemetry, int64_t on_offer) {
    const int64_t present = std::max<int64_t>(on_offer, std::ssize(items_or_none(telemetry["gpus"])));
    const int64_t scanned =
        std::ranges::count_if(seats_, [&](const Seat& s) { return s.device.has_uuid() && s.device.host() == host; });
    if (present > 0) out_.events.push_back({.kind = DeviceEvent::Kind::seen, .device = {host}, .gpus = present});
    if (scanned >= present) return;
    const std::string text =
        fmt::format("{} of the {} of {}, so the node has not passed", present - scanned, counted(present, "GPU"), host);
    if (scanned < std::max(on_offer, request_.expectation ? std::min(present, request_.expectation->gpus) : 0)) {
      out_.reasons.push_back(
          fmt::format("{}; start a rank for each, as in mpirun -np {} lockstep scan", text, present));
    } else {
      out_.details += report_line("not scanned", text);
    }
  }

  void judge_host(const std::string& host, const DeviceResult& device) {
    const Value telemetry = parse_json(device.telemetry, "telemetry");
    count_gpus(host, telemetry, device.gpus_on_offer);
    const Shortfalls shortfalls = compare(request_.expectation.value_or(Expectation()), telemetry);
    for (const auto& some : {problems_in(telemetry), shortfalls.findings}) {
      for (const Finding& finding : some) add_suspect(finding, Value::map({{"telemetry", telemetry}}));
    }
    out_.reasons.insert(out_.reasons.end(), shortfalls.unknown.begin(), shortfalls.unknown.end());
  }

  const ScanRequest& request_;
  const std::vector<Seat>& seats_;
  const std::vector<DeviceResult>& devices_;
  Assessment out_;
  int64_t tries_ = 0;
};

/// Blocks that no GPU of a kind has shown may simply not be that kind's.
void excuse_unknown_blocks(std::vector<DeviceResult>& devices) {
  std::set<std::string> known;
  for (const DeviceResult& device : devices) {
    if (device.has_known_blocks) known.insert(device.kind);
  }
  for (DeviceResult& device : devices) {
    const auto test = std::ranges::find(device.tests, "blocks", &TestResult::name);
    if (test == device.tests.end() || test->failures == 0 || known.contains(device.kind)) continue;
    *test = {test->name,
             0,
             0,
             "",
             "",
             fmt::format("no {} here computes hopper or ampere math, so a fault cannot be told from a design ({})",
                         device.kind, test->evidence)};
  }
}

}  // namespace

void check_answers(std::vector<DeviceResult>& devices) {
  std::vector<Ballot> ballots;
  for (const DeviceResult& device : devices) {
    for (const Digest answer : device.answers) ballots.push_back({static_cast<int>(ballots.size()), answer});
  }
  const std::optional<Digest> truth = majority(ballots, std::ssize(ballots));
  for (DeviceResult& device : devices) {
    if (ballots.size() < 2 || (truth && std::ranges::count(device.answers, *truth) == std::ssize(device.answers)))
      continue;
    // It was tested against its last answers. What it failed against wrong ones says nothing of it.
    const bool had_truth = !device.answers.empty() && device.answers.back() == truth;
    for (TestResult& test : device.tests) {
      if (!had_truth && test.name != "memory" && test.name != "recipe")
        test = {test.name, 0, 0, "", "", "its answers are in doubt"};
    }
    device.tests.push_back(
        {"answers", 1, 0, "", "", "its host's cores get other answers from the reference back end than others do"});
  }
}

Assessment scan(const ScanRequest& request, Group& group, Backend& backend) {
  const double seconds = request.recipe ? request.seconds / 2 : request.seconds;
  const Stopwatch watch;
  Pacer pacer(request.is_background);
  const auto votes =
      request.recipe ? vote_on_recipe(*request.recipe, seconds, pacer, group, backend) : std::vector<TestResult>();
  DeviceResult own = test_device(request, seconds, backend, group.self());
  if (!votes.empty()) own.tests.push_back(votes[group.index()]);
  const Value facts = device_facts(group.self().device, backend);
  own.model = text_or_empty(facts["model"]);
  own.firmware = text_or_empty(facts[facts["vbios"].is_null() ? "microcode" : "vbios"]);
  own.seconds = watch.seconds() * (request.is_background ? kBackgroundShare : 1);
  own.gpus_on_offer = request.gpus_on_offer;
  group.sleeping_barrier();
  std::vector<DeviceResult> devices = group.gather(own);
  check_answers(devices);
  excuse_unknown_blocks(devices);
  return Judge(request, group.seats(), devices).run();
}

}  // namespace lockstep::fleet
