#include "checkpoint/run/measurements.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <unordered_map>

#include "kernels/devices/hosts.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

/// The time, the device's name and hardware, its model and its firmware. The metrics follow, and later versions may add
/// to those.
constexpr size_t kLeadingColumns = 5;
constexpr int64_t kQuietSeconds = int64_t{6} * 3600;
constexpr int64_t kTailBytes = 1 << 15;

/// A spreadsheet would run a cell that begins like a formula.
std::string table_cell(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == '"'; }, ' ');
  return text.find_first_of("=+-@") == 0 ? "'" + text : text;
}

class TableReader {
 public:
  void read(const Path& path, int64_t first_byte = 0) {
    read_lines(
        path,
        [&](std::string_view line, int64_t number) {
          if (line.ends_with('\r')) line.remove_suffix(1);
          const bool is_cut = first_byte > 0 && number == 1;
          if (!is_cut && !line.empty() && !line.starts_with("unix_time") && !add(line))
            refuse("{}:{}: is not a row of measurements", path.string(), number);
        },
        first_byte);
  }

  const Observation* last_of(const Device& device) const {
    const auto found = indexes_.find(table_cell(device.has_uuid() ? device.hardware : device.name));
    return found == indexes_.end() ? nullptr : &all_[found->second].readings.back();
  }

  std::vector<Measurements> take() {
    for (Measurements& own : all_) {
      if (!std::ranges::is_sorted(own.readings, {}, &Observation::unix_time))
        std::ranges::stable_sort(own.readings, {}, &Observation::unix_time);
    }
    return std::move(all_);
  }

 private:
  template <class Number>
  static bool parse(std::string_view cell, Number& number) {
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
    return error == std::errc() && end == cell.data() + cell.size() && number >= -1000 && number < 1e18;
  }

  bool add(std::string_view line) {
    std::array<std::string_view, kLeadingColumns + kMetricNames.size()> cells;
    size_t count = 0;
    for (size_t start = 0; start <= line.size() && count < cells.size(); start += cells[count++].size() + 1)
      cells[count] = line.substr(start, line.find('\t', start) - start);
    Observation reading;
    if (count < kLeadingColumns || !parse(cells[0], reading.unix_time)) return false;
    for (size_t i = kLeadingColumns; i < count; ++i) {
      if (!cells[i].empty() && !parse(cells[i], reading.values[i - kLeadingColumns])) return false;
    }
    key_ = cells[cells[2].starts_with("GPU-") ? 2 : 1];
    const size_t index = indexes_.try_emplace(key_, all_.size()).first->second;
    if (index == all_.size()) {
      all_.emplace_back();
      described_at_.push_back(INT64_MIN);
    }
    Measurements& own = all_[index];
    own.readings.push_back(reading);
    // A log knows less of a device than a scan does.
    if (reading.unix_time < described_at_[index] || (cells[3].empty() && !own.model.empty())) return true;
    described_at_[index] = reading.unix_time;
    own.device.name = cells[1];
    own.device.hardware = cells[2];
    own.model = cells[3];
    own.firmware = cells[4];
    return true;
  }

  std::vector<Measurements> all_;
  std::vector<int64_t> described_at_;
  std::unordered_map<std::string, size_t> indexes_;
  std::string key_;
};

/// Telemetry may be read every minute.
bool adds_nothing(const Observation& reading, const Observation* last) {
  const auto is_still = [&](Metric metric) {
    return std::isnan(reading[metric]) || reading[metric] == (*last)[metric];
  };
  return last != nullptr && std::isnan(reading[Metric::scan_hours]) && std::isnan(reading[Metric::logged_errors]) &&
         std::abs(reading.unix_time - last->unix_time) < kQuietSeconds && is_still(Metric::corrected_errors) &&
         is_still(Metric::link_errors) && is_still(Metric::remapped_rows) &&
         (std::isnan(reading[Metric::celsius]) || !std::isnan((*last)[Metric::celsius]));
}

}  // namespace

void append_measurements(const Path& fleet, const std::vector<Measurements>& some) {
  std::map<std::string, std::vector<const Measurements*>> by_host;
  for (const Measurements& own : some) {
    if (is_host_name(own.device.host())) by_host[short_host(own.device.host())].push_back(&own);
  }
  const std::string header =
      "unix_time\tdevice\thardware\tmodel\tfirmware\t" + join({kMetricNames.begin(), kMetricNames.end()}, "\t") + "\n";
  for (const auto& [host, devices] : by_host) {
    const Path path = fleet / "measurements" / (host + ".tsv");
    make_folder(path.parent_path());
    TableReader tail;
    if (std::filesystem::exists(path)) tail.read(path, std::max<int64_t>(0, File::open(path).size() - kTailBytes));
    std::string lines;
    for (const Measurements* own : devices) {
      const std::string described = join({table_cell(own->device.name), table_cell(own->device.hardware),
                                          table_cell(own->model), table_cell(own->firmware)},
                                         "\t");
      for (const Observation& reading : own->readings) {
        if (adds_nothing(reading, tail.last_of(own->device))) continue;
        lines += fmt::format("{}\t{}", reading.unix_time, described);
        for (const double value : reading.values)
          lines += value >= -1000 && value < 1e18 ? fmt::format("\t{:.15g}", value) : "\t";
        lines += '\n';
      }
    }
    if (!lines.empty()) append_lines(path, lines, header);
  }
}

std::vector<Measurements> read_measurements(const Path& fleet) {
  std::vector<Path> paths;
  std::error_code none;
  for (const auto& entry : std::filesystem::directory_iterator(fleet / "measurements", none)) {
    if (entry.path().extension() == ".tsv") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  TableReader reader;
  for (const Path& path : paths) reader.read(path);
  return reader.take();
}

}  // namespace lockstep
