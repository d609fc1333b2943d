#include "triage/campaign/results/trial_log.h"

#include <algorithm>

namespace lockstep::campaign {
namespace {

RunFolder made(const Path& folder) {
  if (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder))
    refuse("--out {}: is a file, and must be a folder", folder.string());
  make_folder(folder);
  return RunFolder(folder);
}

}  // namespace

TrialLog::TrialLog(const Path& folder) : lock_(made(folder).lock()), file_(File::edit(folder / "trials.jsonl")) {
  std::string text(file_.size(), '\0');
  file_.read(0, std::as_writable_bytes(std::span(text)));
  size_t start = 0;
  for (size_t end = 0, line = 1; (end = text.find('\n', start)) != std::string::npos; start = end + 1, ++line) {
    const std::string place = fmt::format("{}:{}", file_.path().string(), line);
    Value record = parse_json(std::string_view(text).substr(start, end - start), place);
    if (record.kind() != Value::Kind::map || record["trial"].kind() != Value::Kind::text)
      refuse("{}: is not a trial's record", place);
    const std::string name = record["trial"].text();
    records_[name] = std::move(record);
  }
  if (start < text.size()) file_.truncate(static_cast<int64_t>(start));
  agree_on("format", Value::map({{"version", kLogbookFormatVersion}}));
}

void TrialLog::agree_on(const std::string& name, const Value& facts) {
  const Value& before = (*this)["facts:" + name];
  const bool has_trials =
      std::ranges::any_of(records_, [](const auto& entry) { return !entry.first.starts_with("facts:"); });
  if (before.is_null() || (!has_trials && to_json(before["facts"]) != to_json(facts)))
    return append({to_json(Value::map({{"trial", "facts:" + name}, {"facts", facts}}))});
  for (const auto& [key, value] : facts.members()) {
    const Value& was = before["facts"][key];
    if (was.is_null() || to_json(was) == to_json(value)) continue;
    refuse("{}: holds trials with another {} of {} ({}, now {}); choose a new --out", file_.path().string(), key, name,
           to_json(was), to_json(value));
  }
}

const Value& TrialLog::operator[](const std::string& trial) const {
  static const Value kNone;
  const auto found = records_.find(trial);
  return found != records_.end() ? found->second : kNone;
}

void TrialLog::append(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    Value record = parse_json(line, "a trial");
    const std::string name = record["trial"].text();
    records_[name] = std::move(record);
    text += line + "\n";
  }
  file_.write(file_.size(), std::as_bytes(std::span(text)));
}

}  // namespace lockstep::campaign
