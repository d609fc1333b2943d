#include "triage/fleet/logs/stamps.h"

#include <array>
#include <chrono>

#include "kernels/devices/hosts.h"

namespace lockstep::fleet {
namespace {

constexpr int64_t kDaySeconds = 86400;
/// A header has no more words than this before its program's name.
constexpr int kMostHeaderWords = 10;
/// The syslog daemons put a point where dmesg has this comma.
constexpr Text kDmesgIsoTime = "9999-99-99T99:99:99,999999";

/// What the words of a stamp have said so far.
struct Date {
  int64_t year = 0, month = 0, day = 0;
  std::optional<int64_t> second{};

  /// False for a word that is no part of a date.
  bool take(Text word) {
    constexpr Text kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
    const auto number = [&](size_t at) { return leading_number(word.substr(at)).value_or(0); };
    if (begins_like(word, "9999-99-99") || begins_like(word, "9999/99/99")) {
      year = number(0), month = number(5), day = number(8);
      if (word.size() > 11) take(word.substr(11));
    } else if (begins_like(word, "99:99:99")) {
      second = (number(0) * 60 + number(3)) * 60 + number(6);
    } else if (const size_t at = word.size() == 3 ? kMonths.find(word) : kNowhere; at != kNowhere && at % 3 == 0) {
      month = static_cast<int64_t>(at / 3 + 1);
    } else if (is_digits(word) && word.size() <= 4) {
      (word.size() == 4 ? year : day) = number(0);
    } else {
      return false;
    }
    return true;
  }

  std::optional<int64_t> unix_time(int64_t now) const {
    using namespace std::chrono;
    if (!second || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
    const auto in = [&](int64_t some) {
      const year_month_day date{std::chrono::year(static_cast<int>(some)), std::chrono::month(month),
                                std::chrono::day(day)};
      return sys_days(date).time_since_epoch().count() * kDaySeconds + *second;
    };
    if (year != 0) return in(year);
    const int present = static_cast<int>(year_month_day(sys_days(days(now / kDaySeconds))).year());
    return in(present) <= now + kDaySeconds ? in(present) : in(present - 1);
  }
};

/// The kernel gives six decimals, and other programs that stamp their lines so give three.
bool is_seconds(Text text) {
  const size_t point = text.find('.');
  return point != kNowhere && text.size() == point + 7 && is_digits(text.substr(0, point)) &&
         is_digits(text.substr(point + 1));
}

/// Of what stands between brackets.
bool take_stamp(Text inside, KernelMessage& message, bool is_first) {
  constexpr double kYear2001 = 1e9;
  inside = trimmed(inside);
  if (const Text seconds = until(inside, " "); is_seconds(seconds)) {
    double value = 0;
    std::from_chars(seconds.data(), seconds.data() + seconds.size(), value);
    if (value < kYear2001) message.uptime_seconds = value;
    if (value >= kYear2001 && value < 10 * kYear2001) message.unix_time = static_cast<int64_t>(value);
    return true;
  }
  if (inside.empty()) return false;
  // A difference of times, as under -d and -H.
  if (inside[0] == '+' || inside[0] == '<') return is_seconds(until(trimmed(inside.substr(1)), ">"));
  // The task or CPU that printed it.
  if (!is_first && (inside[0] == 'T' || inside[0] == 'C') && is_digits(inside.substr(1))) return true;
  if (!is_digit(inside[0]) && inside.size() <= 13 &&
      begins_like(inside.substr(std::max<size_t>(inside.size(), 7) - 7), "9 99:99"))
    return true;
  // Under -T the names of days and months are in the user's language.
  Date date;
  for (Text rest = until(inside, "<"); !trimmed(rest).empty();) date.take(take_word(rest));
  const bool is_date = date.second && date.year != 0 && (!is_digit(inside[0]) || !is_first);
  if (is_date && !message.unix_time) message.unix_time = date.unix_time(0);
  return is_date;
}

/// A priority is 8 times the facility, which is 0 for the kernel, and the level.
bool take_priority(Text& text, bool& is_kernels) {
  const Text digits = text.starts_with('<') ? until(text.substr(1, 4), ">") : "";
  if (!is_digits(digits) || !text.substr(1 + digits.size()).starts_with('>')) return false;
  is_kernels = leading_number(digits) < 8;
  text.remove_prefix(digits.size() + 2);
  return true;
}

bool is_level(Text word) {
  constexpr std::array<Text, 10> kLevels = {"emerg", "alert",   "crit",   "err",  "error",
                                            "warn",  "warning", "notice", "info", "debug"};
  return std::ranges::find(kLevels, word) != kLevels.end();
}

/// Such as `kern  :warn  : `.
bool take_decoded_level(Text& text, bool& is_kernels) {
  const Text head = text.substr(0, 20), facility = until(head, ":"), rest = after(head, ":"), level = until(rest, ":");
  if (!has(rest, ":") || !is_level(trimmed(level)) || (facility.size() != 6 && facility != "kern")) return false;
  is_kernels = trimmed(facility) == "kern";
  text.remove_prefix(facility.size() + level.size() + 2);
  return true;
}

/// Such as `4,1234,412200000,-;`.
bool take_record_head(KernelMessage& message, bool& is_kernels) {
  Text rest = until(message.text.substr(0, 100), ";");
  const size_t size = rest.size();
  std::array<int64_t, 3> numbers{};
  for (int64_t& number : numbers) {
    if (!is_digits(until(rest, ","))) return false;
    number = leading_number(rest).value_or(0);
    rest = after(rest, ",");
  }
  if (!message.text.substr(size).starts_with(';')) return false;
  is_kernels = numbers[0] < 8;
  message.uptime_seconds = static_cast<double>(numbers[2]) / 1e6;
  message.text.remove_prefix(size + 1);
  return true;
}

bool is_zone(Text word) {
  return begins_like(word, "+99") || begins_like(word, "-99") ||
         (word.size() <= 5 && std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; }));
}

/// After `<4>1 `: the time, the host, the program, two ids, and data in brackets.
void take_rfc5424_header(KernelMessage& message, bool& is_kernels) {
  Text& text = message.text;
  Date date;
  date.take(take_word(text));
  message.unix_time = date.year != 0 ? date.unix_time(0) : std::nullopt;
  if (const Text host = take_word(text); is_host_name(host) || is_ip_address(host)) message.host = host;
  const Text program = take_word(text);
  is_kernels = program == "kernel" || (is_kernels && program == "-");
  take_word(text);
  take_word(text);
  text = trimmed(text);
  if (text.starts_with('-')) take_word(text);
  while (text.starts_with('[')) text = after(text, "]");
  text = trimmed(text);
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
}

}  // namespace

bool take_dmesg_stamps(KernelMessage& message, bool& is_kernels) {
  Text& text = message.text;
  text = trimmed(text);
  if (text.empty()) return false;
  bool has_stamp = text[0] == '<'      ? take_priority(text, is_kernels)
                   : is_digit(text[0]) ? take_record_head(message, is_kernels)
                                       : text[0] != '[' && take_decoded_level(text, is_kernels);
  text = trimmed(text);
  if (begins_like(text, kDmesgIsoTime)) {
    Date date;
    date.take(take_word(text));
    message.unix_time = date.unix_time(0);
    has_stamp = true;
  }
  for (text = trimmed(text); text.starts_with('['); text = trimmed(text)) {
    const size_t end = text.substr(0, 64).find(']');
    if (end == kNowhere || !take_stamp(text.substr(1, end - 1), message, !has_stamp)) break;
    text.remove_prefix(end + (text.substr(end).starts_with("]:") ? 2 : 1));
    has_stamp = true;
  }
  return has_stamp;
}

bool take_syslog_header(KernelMessage& message, bool& is_kernels, int64_t now) {
  Text rest = trimmed(message.text);
  bool is_kernels_facility = true;
  if (take_priority(rest, is_kernels_facility) && rest.starts_with("1 ")) {
    message.text = rest.substr(2);
    take_rfc5424_header(message, is_kernels = is_kernels_facility);
    return true;
  }
  if (begins_like(rest, kDmesgIsoTime)) return false;
  KernelMessage stamped{.text = rest, .host = {}};
  bool has_time = rest.starts_with('[') && take_dmesg_stamps(stamped, is_kernels_facility);
  const bool is_monotonic = has_time;
  if (has_time) rest = stamped.text;
  Date date;
  bool has_weekday = false, may_have_zone = false;
  for (int count = 0; count < kMostHeaderWords; ++count) {
    const Text word = take_word(rest);
    if (word.empty()) return false;
    if (word.ends_with(':')) {
      const Text program = until(word, "[:");
      // Only a program's number, after a host, tells its line in the journal from one of dmesg's.
      const bool has_number = count == 1 && !stamped.host.empty() && is_digits(until(after(word, "["), "]"));
      if (is_monotonic && program != "kernel" && (!has_number || has(rest, "segfault at "))) return false;
      if (!has_time && (program != "kernel" || count > 0)) return false;
      is_kernels = program == "kernel";
      message = {rest, stamped.host, false, date.second ? date.unix_time(now) : stamped.unix_time,
                 stamped.uptime_seconds};
      return true;
    }
    if (!has_time) {
      const bool is_unix_time = is_seconds(word) && take_stamp(word, stamped, true);
      if (!is_unix_time && !date.take(word) && (count > 1 || word.size() > 8)) return false;
      has_weekday |= count == 0 && !is_digit(word[0]) && date.month == 0;
      has_time = date.second || is_unix_time;
      may_have_zone = date.year != 0;
      continue;
    }
    // After the time may come a year or a zone, then the host, and such as kern.warn before or after that.
    const bool is_zone_here =
        std::exchange(may_have_zone, false) && is_zone(word) && (has_weekday || word == "UTC" || word[0] < 'A');
    if (is_zone_here || is_level(after(word, ".")) || is_level(word)) continue;
    if (date.year == 0 && has_weekday && begins_like(word, "2099") && word.size() == 4) {
      date.take(word);
    } else if (stamped.host.empty() && (is_host_name(word) || is_ip_address(word))) {
      stamped.host = word;
    }
  }
  return false;
}

}  // namespace lockstep::fleet
