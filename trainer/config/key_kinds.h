// The kinds of key that a table is made of. Each reads and writes a field, which must outlive it.
#pragma once

#include <algorithm>

#include "kernels/support/text.h"
#include "trainer/config/keys.h"
#include "trainer/config/schema.h"

namespace lockstep::key {

constexpr int64_t kMostSteps = 1'000'000'000'000;

/// A key whose value is one word, which `parse` turns into an optional.
template <class T, class Parse>
Key scalar(std::string name, Scope scope, T& field, std::string expected, std::function<Value()> schema,
           const Parse& parse) {
  const auto set = [&field, parse](const Value& value, const Path&) {
    const auto parsed = value.kind() == Value::Kind::text ? parse(value.text()) : std::nullopt;
    if (parsed) field = *parsed;
    return parsed.has_value();
  };
  return {std::move(name),
          scope,
          std::move(expected),
          set,
          [&field] {
            if constexpr (std::is_enum_v<T>) {
              return Value(static_cast<int64_t>(field));
            } else {
              return Value(field);
            }
          },
          std::move(schema)};
}

inline Key integer(std::string name, Scope scope, int64_t& field, int64_t least, int64_t most = kMostSteps) {
  const std::string expected = most >= kMostSteps && least >= 0
                                   ? fmt::format("a whole number, {} or more", least)
                                   : fmt::format("a whole number from {} to {}", least, most);
  return scalar(
      std::move(name), scope, field, expected, [=] { return schema::number("integer", least, most); },
      [=](const std::string& text) {
        const auto number = parse_integer(text);
        return number && *number >= least && *number <= most ? number : std::nullopt;
      });
}

inline Key real(std::string name, Scope scope, double& field, double least, double most) {
  return scalar(
      std::move(name), scope, field, fmt::format("a number from {} to {}", least, most),
      [=] { return schema::number("number", least, most); },
      [=](const std::string& text) {
        const auto number = parse_real(text);
        return number && *number >= least && *number <= most ? number : std::nullopt;
      });
}

inline Key boolean(std::string name, Scope scope, bool& field) {
  return scalar(std::move(name), scope, field, "true or false", schema::boolean, &parse_boolean);
}

/// `words` are in the order of the enumerators.
template <class Enum>
Key choice(std::string name, Scope scope, Enum& field, const std::vector<std::string>& words) {
  Key key = scalar(
      std::move(name), scope, field, "one of " + join(words, ", "), [=] { return schema::word_of(words); },
      [=](const std::string& text) {
        const auto found = std::ranges::find(words, lower_case(text));
        return found != words.end() ? std::optional(static_cast<Enum>(found - words.begin())) : std::nullopt;
      });
  key.get = [&field, words] { return Value(words.at(static_cast<size_t>(field))); };
  return key;
}

/// One of them or a list, each once.
template <class Enum>
Key choices(std::string name, Scope scope, std::vector<Enum>& field, const std::vector<std::string>& words) {
  const auto set = [&field, words](const Value& value, const Path& base) {
    field.clear();
    for (const Value& item : value.kind() == Value::Kind::list ? value.items() : std::vector{value}) {
      Enum one{};
      if (!choice("", Scope::launch, one, words).set(item, base) || std::ranges::count(field, one) > 0) return false;
      field.push_back(one);
    }
    return true;
  };
  return {std::move(name),
          scope,
          "one or more of " + join(words, ", "),
          set,
          [&field, words] {
            return Value::list_of(field, [&](Enum one) { return Value(words.at(static_cast<size_t>(one))); });
          },
          [words] { return schema::one_or_list(schema::word_of(words)); }};
}

inline Key count_or_all(std::string name, Scope scope, std::optional<int64_t>& field) {
  const auto either = [] { return schema::any_of({schema::number("integer", 1, {}), schema::word_of({"all"})}); };
  Key key =
      scalar(std::move(name), scope, field, "a whole number, 1 or more, or 'all'", either, [](const std::string& text) {
        using Parsed = std::optional<std::optional<int64_t>>;
        const auto number = parse_integer(text);
        if (lower_case(text) == "all") return Parsed(std::in_place);
        return number >= 1 ? Parsed(std::in_place, number) : std::nullopt;
      });
  key.get = [&field] { return field ? Value(*field) : Value("all"); };
  return key;
}

inline std::string resolved(const std::string& path, const Path& base) {
  if (path.starts_with("builtin:")) return path;
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  // Not normalised as text: through a symbolic link, ".." is not the folder that it seems to be.
  std::error_code error;
  const Path whole = std::filesystem::absolute(base / path);
  const Path folder = std::filesystem::weakly_canonical(whole.parent_path(), error);
  return error ? whole : folder / whole.filename();
}

/// A word or a list of words. `convert` gets each with its position and the folder that relative paths start at.
template <class Convert>
Key words(std::string name, Scope scope, std::vector<std::string>& field, std::string expected, Convert convert) {
  const auto set = [&field, convert](const Value& value, const Path& base) {
    field.clear();
    for (const Value& item : value.kind() == Value::Kind::list ? value.items() : std::vector{value}) {
      if (item.kind() != Value::Kind::text || item.text().empty()) return false;
      field.push_back(convert(item.text(), field.size(), base));
    }
    return true;
  };
  return {std::move(name),
          scope,
          std::move(expected),
          set,
          [&field] { return Value::list_of(field); },
          [] { return schema::one_or_list(schema::text()); }};
}

inline Key paths(std::string name, std::vector<std::string>& field) {
  return words(std::move(name), Scope::content, field, "a path, a glob, a list of them, or builtin:sums",
               [](const std::string& word, size_t, const Path& base) { return resolved(word, base); });
}

inline Key globs(std::string name, std::vector<std::string>& field, Scope scope = Scope::launch) {
  return words(std::move(name), scope, field, "a glob over op addresses, or a list of them",
               [](const std::string& word, size_t, const Path&) { return word; });
}

/// A bare name stays as it is, to be looked up on the PATH.
inline Key program(std::string name, std::vector<std::string>& field) {
  return words(std::move(name), Scope::launch, field, "a program, or a list of a program and its arguments",
               [](const std::string& word, size_t position, const Path& base) {
                 const bool is_path =
                     word.find('/') != std::string::npos || std::filesystem::is_regular_file(base / word);
                 return position == 0 && is_path ? resolved(word, base) : word;
               });
}

inline Key folder(std::string name, std::string& field) {
  const auto set = [&field](const Value& value, const Path& base) {
    if (value.kind() != Value::Kind::text) return false;
    field = value.text().empty() ? "" : resolved(value.text(), base);
    return true;
  };
  return {std::move(name), Scope::content, "a path", set, [&field] { return Value(field); }, schema::text};
}

/// The same, or a name on the Hugging Face hub.
inline Key model(std::string name, std::string& field) {
  Key key = folder(std::move(name), field);
  key.set = [&field, as_path = key.set](const Value& value, const Path& base) {
    if (!as_path(value, base)) return false;
    if (is_hub_name(value.text(), base)) field = std::string(kHubScheme) + value.text();
    return true;
  };
  key.expected = "a path, or a name on the hub";
  return key;
}

}  // namespace lockstep::key
