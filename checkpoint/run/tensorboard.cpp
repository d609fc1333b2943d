#include "checkpoint/run/tensorboard.h"

#include <boost/crc.hpp>
#include <chrono>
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

}  // namespace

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
