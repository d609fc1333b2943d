// Small steps through a line of a log. None of them fails: what is not there is empty.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace lockstep::fleet {

using Text = std::string_view;
constexpr size_t kNowhere = Text::npos;

inline bool has(Text text, Text mark) { return text.find(mark) != kNowhere; }
inline bool has_any(Text text, std::initializer_list<Text> marks) {
  return std::ranges::any_of(marks, [&](Text mark) { return has(text, mark); });
}
inline Text after(Text text, Text mark) {
  const size_t at = text.find(mark);
  return at == kNowhere ? Text() : text.substr(at + mark.size());
}
inline Text until(Text text, Text stops) { return text.substr(0, text.find_first_of(stops)); }
inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_digits(Text text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

inline Text trimmed(Text text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Takes the next word off `text`.
inline Text take_word(Text& text) {
  text = trimmed(text);
  const Text word = text.substr(0, std::ranges::find_if(text, is_blank) - text.begin());
  text.remove_prefix(word.size());
  return word;
}

/// The one that `text` begins with.
inline std::optional<int64_t> leading_number(Text text) {
  int64_t number = 0;
  const bool is_read = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return is_read && number >= 0 ? std::optional(number) : std::nullopt;
}

/// Whether `text` begins like `shape`, in which 9 stands for any digit and x for any hexadecimal one.
inline bool begins_like(Text text, Text shape) {
  return text.size() >= shape.size() && std::ranges::equal(text.substr(0, shape.size()), shape, [](char c, char s) {
           return s == '9' ? is_digit(c) : s == 'x' ? std::isxdigit(static_cast<unsigned char>(c)) != 0 : c == s;
         });
}

}  // namespace lockstep::fleet
