#include "checkpoint/run/tensorboard.h"

#include <boost/crc.hpp>
#include <chrono>
#include <fstream>
#include <protozero/pbf_writer.hpp>

namespace lockstep {
namespace {

// Field numbers, from TensorBoard's event.proto and summary.proto.
constexpr int kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7;
constexpr int kSummaryValue = 1, kTag = 1, kSimpleValue = 2;
constexpr int kSessionStatus = 1, kSessionStart = 1;

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// `bytes`, and then their CRC-32C, masked as a TFRecord's is.
std::string with_check(const std::string& bytes) {
  const uint32_t crc = boost::crc<32, 0x1edc6f41, ~0U, ~0U, true, true>(bytes.data(), bytes.size());
  return bytes + bytes_of<uint32_t>((crc >> 15 | crc << 17) + 0xa282ead8U);
}

/// TensorBoard reads the files in the order of their names, which a count keeps although clocks differ between hosts.
Path next_file_in(const Path& folder) {
  constexpr std::string_view kPrefix = "events.out.tfevents.";
  make_folder(folder);
  int64_t last = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kPrefix)) last = std::max<int64_t>(last, std::atoi(&name[kPrefix.size()]));
  }
  return folder / fmt::format("{}{:06}.lockstep", kPrefix, last + 1);
}

/// Where its first summary of a later step begins, if it has one.
std::optional<int64_t> first_event_after(const Path& path, int64_t step) {
  constexpr size_t kCheckBytes = 4, kLongestEvent = 1 << 16;
  std::ifstream file(path, std::ios::binary);
  std::string event;
  for (int64_t offset = 0;;) {
    uint64_t size = 0;
    if (!file.read(reinterpret_cast<char*>(&size), sizeof size) || size > kLongestEvent) return std::nullopt;
    event.resize(size + 2 * kCheckBytes);
    if (!file.read(event.data(), std::ssize(event))) return std::nullopt;
    try {
      // As `add_event` writes them: a key and the time, a key and the step, and the key of the content.
      const char *at = event.data() + std::min(event.size(), kCheckBytes + 1 + sizeof(double) + 1),
                 *end = event.data() + event.size();
      const auto own = static_cast<int64_t>(protozero::decode_varint(&at, end));
      if (own > step && protozero::decode_varint(&at, end) >> 3 == kSummary) return offset;
    } catch (const protozero::exception&) {
      return std::nullopt;
    }
    offset += static_cast<int64_t>(sizeof size + event.size());
  }
}

}  // namespace

void cut_event_files_after(const Path& folder, int64_t step) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".lockstep") continue;
    if (const auto offset = first_event_after(entry.path(), step)) File::edit(entry.path()).truncate(*offset);
  }
  const EventFile restart(folder, step + 1);
}

double unix_time_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

EventFile::EventFile(const Path& folder, int64_t first_step) : file_(File::create(next_file_in(folder))) {
  add_event(0, unix_time_now(), kFileVersion, "brain.Event:2");
  std::string start;
  protozero::pbf_writer(start).add_enum(kSessionStatus, kSessionStart);
  add_event(first_step, unix_time_now(), kSessionLog, start);
}

void EventFile::add(int64_t step, double unix_time, const std::vector<std::pair<std::string, double>>& scalars) {
  std::string summary;
  protozero::pbf_writer values(summary);
  for (const auto& [tag, number] : scalars) {
    protozero::pbf_writer value(values, kSummaryValue);
    value.add_string(kTag, tag);
    value.add_float(kSimpleValue, static_cast<float>(number));
  }
  add_event(step, unix_time, kSummary, summary);
}

void EventFile::add_event(int64_t step, double unix_time, int field, const std::string& content) {
  std::string event;
  protozero::pbf_writer writer(event);
  writer.add_double(kWallTime, unix_time);
  writer.add_int64(kStep, step);
  writer.add_bytes(field, content);
  const std::string record = with_check(bytes_of<uint64_t>(event.size())) + with_check(event);
  file_.write(end_, std::as_bytes(std::span(record)));
  end_ += std::ssize(record);
}

}  // namespace lockstep
