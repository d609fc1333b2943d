#include "checkpoint/run/tensorboard.h"

#include <chrono>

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

std::string varint(uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

// The low three bits of a field's key give its wire type.
std::string integer_field(int number, int64_t value) { return varint(number << 3) + varint(value); }
std::string double_field(int number, double value) { return varint(number << 3 | 1) + bytes_of(value); }
std::string nested_field(int number, const std::string& bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}
std::string float_field(int number, float value) { return varint(number << 3 | 5) + bytes_of(value); }

/// `bytes`, and then their CRC-32C, masked as a TFRecord's is.
std::string with_check(const std::string& bytes) {
  uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82f63b78U);
  }
  return bytes + bytes_of<uint32_t>((~crc >> 15 | ~crc << 17) + 0xa282ead8U);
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
  add_event(0, unix_time_now(), nested_field(kFileVersion, "brain.Event:2"));
  add_event(first_step, unix_time_now(), nested_field(kSessionLog, integer_field(kSessionStatus, kSessionStart)));
}

void EventFile::add(int64_t step, double unix_time, const std::vector<std::pair<std::string, double>>& scalars) {
  std::string summary;
  for (const auto& [tag, value] : scalars)
    summary +=
        nested_field(kSummaryValue, nested_field(kTag, tag) + float_field(kSimpleValue, static_cast<float>(value)));
  add_event(step, unix_time, nested_field(kSummary, summary));
}

void EventFile::add_event(int64_t step, double unix_time, const std::string& content) {
  const std::string event = double_field(kWallTime, unix_time) + integer_field(kStep, step) + content;
  const std::string record = with_check(bytes_of<uint64_t>(event.size())) + with_check(event);
  file_.write(end_, std::as_bytes(std::span(record)));
  end_ += std::ssize(record);
}

}  // namespace lockstep
