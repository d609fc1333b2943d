#include "kernels/devices/hosts.h"

#include <algorithm>
#include <charconv>

#include "kernels/support/error.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr size_t kMostListedHosts = 1 << 17;
constexpr size_t kLongestHostName = 255;

[[noreturn]] void refuse_list(std::string_view list, std::string_view cause) {
  refuse("{}: is not a host list such as node[01-04,9]: {}", list.substr(0, 80), cause);
}

/// Those of such as `01-03,7`, with their leading zeros.
std::vector<std::string> numbers_in(std::string_view ranges, std::string_view list) {
  std::vector<std::string> numbers;
  for (size_t start = 0, end = 0; start <= ranges.size(); start = end + 1) {
    end = std::min(ranges.find(',', start), ranges.size());
    const std::string_view range = ranges.substr(start, end - start), low = range.substr(0, range.find('-'));
    const auto number = [&](std::string_view digits) {
      uint32_t value = 0;
      const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
      if (error != std::errc() || stop != digits.data() + digits.size()) refuse_list(list, "a range lacks a number");
      return int64_t{value};
    };
    const int64_t first = number(low), last = low.size() == range.size() ? first : number(range.substr(low.size() + 1));
    if (last < first) refuse_list(list, "a range runs backward");
    if (numbers.size() + (last - first) >= kMostListedHosts) refuse_list(list, "it has too many names");
    for (int64_t value = first; value <= last; ++value) numbers.push_back(fmt::format("{:0{}}", value, low.size()));
  }
  return numbers;
}

}  // namespace

bool is_host_name(std::string_view word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_'; };
  return !word.empty() && word.size() <= kLongestHostName && word[0] != '-' && word[0] != '.' &&
         std::ranges::all_of(word, is_plain);
}

bool is_ip_address(std::string_view host) {
  return host.find(':') != std::string_view::npos ||
         (host.find('.') != std::string_view::npos && host.find_first_not_of("0123456789.") == std::string_view::npos);
}

std::string short_host(std::string_view host) {
  return lower_case(is_ip_address(host) ? host : host.substr(0, host.find('.')));
}

bool same_host(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  const auto alike = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  return std::ranges::equal(a, b.substr(0, a.size()), alike) &&
         (a.size() == b.size() || (b[a.size()] == '.' && !is_ip_address(b)));
}

std::vector<std::string> expand_host_list(std::string_view list) {
  std::vector<std::string> all, stems = {""};
  for (size_t at = 0; at <= list.size(); ++at) {
    if (at == list.size() || list[at] == ',') {
      if (!stems.front().empty()) all.insert(all.end(), stems.begin(), stems.end());
      stems = {""};
      continue;
    }
    const bool is_range = list[at] == '[';
    const size_t end = is_range ? list.find(']', at) : std::min(list.find_first_of("[,", at), list.size()) - 1;
    if (end == std::string_view::npos) refuse_list(list, "a [ is not closed");
    const std::vector<std::string> parts = is_range ? numbers_in(list.substr(at + 1, end - at - 1), list)
                                                    : std::vector{std::string(list.substr(at, end - at + 1))};
    if (all.size() + stems.size() * parts.size() > kMostListedHosts) refuse_list(list, "it has too many names");
    if (stems.back().size() + parts.back().size() > kLongestHostName) refuse_list(list, "a name is too long");
    std::vector<std::string> longer;
    for (const std::string& stem : stems) {
      for (const std::string& part : parts) longer.push_back(stem + part);
    }
    stems = std::move(longer);
    at = end;
  }
  return all;
}

}  // namespace lockstep
