// Reading numbers, names and step ranges as people type them, and writing them back.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace lockstep {

/// Steps `first` to `last`, both included.
struct StepRange {
  static constexpr int64_t kOpen = std::numeric_limits<int64_t>::max();
  int64_t first = 0;
  int64_t last = kOpen;

  bool contains(int64_t step) const { return first <= step && step <= last; }
  bool operator==(const StepRange&) const = default;
  auto fields() { return std::tie(first, last); }
};

/// Accepts 10_000, +5 and 1e4. A leading zero is refused, because YAML readers disagree on whether it means octal.
std::optional<int64_t> parse_integer(std::string_view text);
/// Accepts finite numbers only.
std::optional<double> parse_real(std::string_view text);
std::optional<bool> parse_boolean(std::string_view text);
/// Accepts `37`, `37:50`, `37:` and `:50`.
std::optional<StepRange> parse_step_range(std::string_view text);
/// Seconds, from such as `30s`, `10m`, `1.5h` or `2d`.
std::optional<double> parse_duration(std::string_view text);
/// Rounded, in the same form.
std::string describe_duration(double seconds);

/// Such as 2026-03-03 11:02 UTC.
std::string describe_time(int64_t unix_time);

/// Such as 1.42 GiB.
std::string describe_bytes(double bytes);

/// Sorts ranges and joins those that touch.
std::vector<StepRange> merged(std::vector<StepRange> ranges);
/// Adds a step to merged ranges.
void extend(std::vector<StepRange>& ranges, int64_t step);
/// Of merged ranges.
bool covers(const std::vector<StepRange>& ranges, int64_t step);
std::vector<StepRange> without(const std::vector<StepRange>& ranges, const std::vector<StepRange>& holes);
std::string describe(const std::vector<StepRange>& ranges);

std::string lower_case(std::string_view text);
std::string hex(uint64_t digest);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// "1 step", "2 steps".
std::string counted(int64_t count, std::string_view one, std::string_view many = {});
/// `text` as one shell word.
std::string shell_word(std::string_view text);
/// `text` with control characters other than newline spelled out, so that a name cannot drive the terminal.
std::string printable(std::string_view text);

/// "; did you mean 'x'?" for the nearest candidate, or nothing if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);
/// Shell-style matching in which `*` also crosses `/`.
bool matches_glob(const std::string& pattern, const std::string& text);

}  // namespace lockstep
