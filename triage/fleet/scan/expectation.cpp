#include "triage/fleet/scan/expectation.h"

#include "trainer/config/key_kinds.h"
#include "trainer/config/reader.h"

namespace lockstep::fleet {
namespace {

template <class Number>
void check(Shortfalls& out, const Seat& seat, std::string_view what, const Value& found, Number least) {
  if (least == 0) return;
  if (found.is_null()) {
    out.unknown.push_back(fmt::format("{}: {} cannot be told", seat.device.name, what));
  } else if (found.real() < static_cast<double>(least)) {
    out.findings.push_back({.seat = seat,
                            .step = -1,
                            .site = Site::transport,
                            .guard = Guard::telemetry,
                            .evidence = fmt::format("{}: has {}, and should have {}", what, found.real(), least)});
  }
}

void check_links(Shortfalls& out, const Seat& seat, const Value& gpu, const Expectation& expected) {
  const Value& pcie = gpu["pcie"];
  // An idle link says nothing of what it would do under load, unless it is already enough.
  const auto unless_resting = [&](const char* key, double least) {
    const std::string& state = pcie["state"].text();
    return state == "unknown" || (state == "idle" && pcie[key].real() < least) ? Value() : pcie[key];
  };
  check(out, seat, "pcie_width", unless_resting("width", static_cast<double>(expected.pcie_width)),
        expected.pcie_width);
  check(out, seat, "pcie_gt_per_s", unless_resting("gt_per_s", expected.pcie_gt_per_s), expected.pcie_gt_per_s);
  int64_t active = 0;
  for (const Value& link : items_or_none(gpu["nvlinks"])) {
    if (!link["active"].boolean()) continue;
    ++active;
    check(out, seat, fmt::format("nvlink_gb_per_s of link {}", link["link"].integer()), link["gb_per_s"],
          expected.nvlink_gb_per_s);
  }
  if (active == 0) check(out, seat, "nvlink_gb_per_s", Value(), expected.nvlink_gb_per_s);
  check(out, seat, "nvlinks", gpu["nvlinks"].is_null() ? Value() : Value(active), expected.nvlinks);
}

}  // namespace

Expectation read_expectation(const Path& path) {
  using namespace key;
  using enum Scope;
  Expectation e;
  const Value file = read_yaml_file(path);
  if (file.kind() != Value::Kind::map)
    refuse("{}:{}: must be a mapping such as {{gpus: 8, nvlinks: 18}}", path.string(), std::max(file.line, 1));
  std::map<std::string, std::string> places;
  KeyReader({integer("cores", launch, e.cores, 0), integer("gpus", launch, e.gpus, 0),
             integer("nvlinks", launch, e.nvlinks, 0), integer("pcie_width", launch, e.pcie_width, 0, 32),
             integer("infiniband_ports", launch, e.infiniband_ports, 0),
             real("nvlink_gb_per_s", launch, e.nvlink_gb_per_s, 0, 1e9),
             real("pcie_gt_per_s", launch, e.pcie_gt_per_s, 0, 1e9),
             real("infiniband_gbit_per_s", launch, e.infiniband_gbit_per_s, 0, 1e9),
             real("copy_gb_per_s", launch, e.copy_gb_per_s, 0, 1e9)},
            places)
      .set_all(file, "", path);
  return e;
}

Shortfalls compare(const Expectation& expected, const Value& telemetry) {
  Shortfalls out;
  const Seat host{-1, {telemetry["host"].text()}};
  const Value& gpus = telemetry["gpus"];
  check(out, host, "cores", telemetry["cores"], expected.cores);
  check(out, host, "gpus", gpus.is_null() ? Value() : Value(gpus.items().size()), expected.gpus);
  if (items_or_none(gpus).empty()) {
    for (const double of_gpus : {static_cast<double>(expected.nvlinks + expected.pcie_width),
                                 expected.nvlink_gb_per_s + expected.pcie_gt_per_s})
      check(out, host, "the links of GPUs, since none is seen,", Value(), of_gpus);
  }
  for (const Value& gpu : items_or_none(gpus)) check_links(out, seat_of_gpu(telemetry, gpu), gpu, expected);
  // Ports beyond those expected may be for storage, and slower.
  const auto fast = std::ranges::count_if(telemetry["infiniband"].items(), [&](const Value& port) {
    return !port["active"].is_null() && port["active"].boolean() && !port["gbit_per_s"].is_null() &&
           port["gbit_per_s"].real() >= expected.infiniband_gbit_per_s;
  });
  check(out, host, fmt::format("active infiniband_ports of {} Gb/s or more", expected.infiniband_gbit_per_s), fast,
        std::max<int64_t>(expected.infiniband_ports, expected.infiniband_gbit_per_s > 0 ? 1 : 0));
  return out;
}

}  // namespace lockstep::fleet
