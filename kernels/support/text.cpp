#include "kernels/support/text.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ctime>
#include <numeric>

#include "kernels/support/format.h"

namespace lockstep {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Drops a leading plus and underscores between digits.
std::string plain_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool groups =
        text[i] == '_' && i > 0 && i + 1 < text.size() && is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (!groups) plain += text[i];
  }
  return plain;
}

bool has_leading_zero(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  return number.size() > 1 && number[0] == '0' && is_digit(number[1]);
}

template <class T>
std::optional<T> parse_whole_text(const std::string& text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<int64_t> parse_integer(std::string_view text) {
  const std::string plain = plain_number(text);
  if (has_leading_zero(plain)) return std::nullopt;
  if (const auto value = parse_whole_text<int64_t>(plain)) return value;
  // Only with an exponent: "2.000" may be somebody's two thousand.
  if (plain.find_first_of("eE") == std::string::npos) return std::nullopt;
  const auto real = parse_real(plain);
  if (!real || std::abs(*real) > 0x1p53 || *real != std::trunc(*real)) return std::nullopt;
  return static_cast<int64_t>(*real);
}

std::optional<double> parse_real(std::string_view text) {
  const auto value = parse_whole_text<double>(plain_number(text));
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::optional<StepRange> parse_step_range(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const size_t colon = text.find(':');
  const std::string_view left = text.substr(0, colon);
  const std::string_view right = colon == std::string_view::npos ? left : text.substr(colon + 1);
  const auto first = left.empty() ? 0 : parse_integer(left);
  const auto last = right.empty() ? StepRange::kOpen : parse_integer(right);
  if (!first || !last || *first < 0 || *last < *first) return std::nullopt;
  return StepRange{*first, *last};
}

std::optional<double> parse_duration(std::string_view text) {
  constexpr std::array kSeconds = {1.0, 60.0, 3600.0, 86400.0};
  const size_t unit = text.empty() ? std::string::npos : std::string_view("smhd").find(lower_case(text).back());
  const auto count = unit == std::string::npos ? std::nullopt : parse_real(text.substr(0, text.size() - 1));
  return count && *count >= 0 ? std::optional(*count * kSeconds.at(unit)) : std::nullopt;
}

std::string describe_time(int64_t unix_time) {
  std::tm t{};
  if (const std::time_t time = unix_time; gmtime_r(&time, &t) == nullptr) return "an unknown date";
  return fmt::format("{}-{:02}-{:02} {:02}:{:02} UTC", t.tm_year + int64_t{1900}, t.tm_mon + 1, t.tm_mday, t.tm_hour,
                     t.tm_min);
}

std::string describe_bytes(double bytes) {
  const char* unit = "bytes";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB", "PiB"}) {
    if (bytes < 999.5) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{:.3g} {}", bytes, unit);
}

std::string describe_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.2g}s", seconds < 99 ? seconds : 99);
  if (seconds < 3600) return fmt::format("{:.0f}m", seconds / 60);
  if (seconds < 100 * 3600) return fmt::format("{:.1f}h", seconds / 3600);
  return fmt::format("{:.1f}d", seconds / 86400);
}

std::vector<StepRange> merged(std::vector<StepRange> ranges) {
  std::ranges::sort(ranges, {}, &StepRange::first);
  std::vector<StepRange> result;
  for (const StepRange& range : ranges) {
    if (range.last < range.first) continue;
    if (!result.empty() && range.first - 1 <= result.back().last) {
      result.back().last = std::max(result.back().last, range.last);
    } else {
      result.push_back(range);
    }
  }
  return result;
}

bool covers(const std::vector<StepRange>& ranges, int64_t step) {
  const auto range = std::ranges::lower_bound(ranges, step, {}, &StepRange::last);
  return range != ranges.end() && range->contains(step);
}

std::vector<StepRange> without(const std::vector<StepRange>& ranges, const std::vector<StepRange>& holes) {
  std::vector<StepRange> rest;
  for (StepRange range : ranges) {
    for (const StepRange& hole : holes) {
      if (hole.last < range.first || hole.first > range.last) continue;
      rest.push_back({range.first, hole.first - 1});
      range.first = hole.last + 1;
    }
    rest.push_back(range);
  }
  return merged(rest);
}

void extend(std::vector<StepRange>& ranges, int64_t step) {
  const auto near = std::ranges::lower_bound(ranges, step - 1, {}, &StepRange::last);
  if (near == ranges.end() || near->first > step + 1) return void(ranges.insert(near, {step, step}));
  *near = {std::min(near->first, step), std::max(near->last, step)};
  if (near + 1 == ranges.end() || near[1].first > step + 1) return;
  near->last = near[1].last;
  ranges.erase(near + 1);
}

std::string describe(const std::vector<StepRange>& ranges) {
  if (ranges.empty()) return "no steps";
  std::vector<std::string> parts;
  parts.reserve(ranges.size());
  for (const auto& [first, last] : ranges) {
    parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  const bool one = ranges.size() == 1 && ranges[0].first == ranges[0].last;
  return (one ? "step " : "steps ") + join(parts, ", ");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string hex(uint64_t digest) { return fmt::format("{:016x}", digest); }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i == 0 ? "" : separator).append(parts[i]);
  return text;
}

std::string counted(int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=/.,:@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
    std::string word = "$'";
    for (const unsigned char c : text)
      word += plain(c) ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
    return word + "'";
  }
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    shown += (byte < 0x20 && c != '\n') || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string lower = lower_case(word.substr(0, 200));
  const std::string* best = nullptr;
  size_t least = std::max<size_t>(2, lower.size() / 4) + 1;
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(lower, candidate);
    if (distance < least) {
      least = distance;
      best = &candidate;
    }
  }
  return best != nullptr ? fmt::format("; did you mean '{}'?", *best) : "";
}

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace lockstep
