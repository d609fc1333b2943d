#include "triage/fleet/links/trial.h"

#include "kernels/support/value.h"

#include <fstream>
#include <set>

namespace lockstep::fleet {
namespace {

LinkTrial parse_trial(const Value& value) {
  const auto names = [&](const char* key) {
    std::vector<std::string> all;
    for (const Value& name : items_or_none(value[key])) all.push_back(name.text());
    return all;
  };
  const auto flag = [&](const char* key) { return !value[key].is_null() && value[key].boolean(); };
  const auto number = [&](const char* key) { return value[key].is_null() ? 0 : value[key].integer(); };
  if (value["seconds"].is_null() || !(value["seconds"].real() > 0)) refuse("'seconds' must be above 0");
  LinkTrial trial{value["kind"].is_null() ? "all-reduce" : value["kind"].text(),
                  names("devices"),
                  number("bytes"),
                  value["seconds"].real(),
                  names("wrong"),
                  flag("crowded"),
                  flag("control"),
                  flag("drill"),
                  number("unix_time")};
  const std::set<std::string> distinct(trial.devices.begin(), trial.devices.end());
  if (distinct.size() < 2 || distinct.size() < trial.devices.size())
    refuse("'devices' must name two or more, each once");
  return trial;
}

}  // namespace

std::vector<LinkTrial> read_link_trials(const Path& path) {
  File::open(path);
  std::vector<LinkTrial> trials;
  std::ifstream file(path);
  int64_t number = 0;
  for (std::string line; std::getline(file, line);) {
    const std::string place = fmt::format("{}:{}", path.string(), ++number);
    if (line.find_first_not_of(" \r") == std::string::npos || (file.eof() && number > 1 && !line.ends_with('}')))
      continue;
    const Value value = parse_json(line, place);
    try {
      trials.push_back(parse_trial(value));
    } catch (const Error& error) {
      refuse("{}: is not a trial of links: {}", place, error.what());
    }
  }
  return trials;
}

void append_link_trials(const Path& path, const std::vector<LinkTrial>& trials) {
  std::string lines;
  for (const LinkTrial& t : trials) {
    Value value = Value::map({{"kind", t.kind},
                              {"devices", Value::list_of(t.devices)},
                              {"bytes", t.bytes},
                              {"seconds", t.seconds},
                              {"unix_time", t.unix_time}});
    if (!t.wrong.empty()) value.set("wrong", Value::list_of(t.wrong));
    for (const auto& [key, holds] :
         {std::pair{"crowded", t.is_crowded}, {"control", t.is_control}, {"drill", t.drill}}) {
      if (holds) value.set(key, true);
    }
    lines += to_json(value) + "\n";
  }
  append_lines(path, lines);
}

}  // namespace lockstep::fleet
