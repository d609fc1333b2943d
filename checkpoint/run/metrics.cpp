#include "checkpoint/run/metrics.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace lockstep {
namespace {

Path rows_of(const Path& run) { return run / "metrics.jsonl"; }

std::optional<int64_t> step_of_row(std::string_view row) {
  constexpr std::string_view kOpening = "{\"step\":";
  int64_t step = 0;
  if (!row.starts_with(kOpening) || !row.ends_with("}\n")) return std::nullopt;
  const auto parsed = std::from_chars(&row[kOpening.size()], &row.back(), step);
  return parsed.ec == std::errc() ? std::optional(step) : std::nullopt;
}

/// Drops a torn row and those after `step`, which `dropped` gets. Returns the step of the last one that is left, or 0.
int64_t cut_metrics_after(const Path& run, int64_t step, std::string* dropped = nullptr) {
  const File file = File::edit(rows_of(run));
  // Read from the end in ever larger pieces, since a file system may not be able to map it.
  for (int64_t size = 1 << 14;; size *= 4) {
    const int64_t first = std::max<int64_t>(0, file.size() - size);
    std::string tail(file.size() - first, '\0');
    file.read(first, std::as_writable_bytes(std::span(tail)));
    std::optional<int64_t> last;
    std::string_view rows = tail;
    while (!rows.empty() && !last) {
      const size_t start = rows.substr(0, rows.size() - 1).rfind('\n') + 1;
      if (const auto found = step_of_row(rows.substr(start)); found && *found <= step) last = found;
      if (!last) rows = rows.substr(0, start);
    }
    if (!last && first > 0) continue;
    if (dropped != nullptr) *dropped = tail.substr(rows.size());
    file.truncate(first + std::ssize(rows));
    return last.value_or(0);
  }
}

std::vector<std::pair<std::string, double>> scalars_of(const Value& row) {
  std::vector<std::pair<std::string, double>> scalars;
  for (const auto& [name, value] : row.members()) {
    if (value.kind() == Value::Kind::real && name != "unix_time") scalars.emplace_back(name, value.real());
  }
  return scalars;
}

}  // namespace

std::string rewind_metrics(const Path& run, int64_t step) {
  std::string dropped;
  if (std::filesystem::exists(rows_of(run))) cut_metrics_after(run, step, &dropped);
  if (std::filesystem::is_directory(run / "tensorboard")) cut_event_files_after(run / "tensorboard", step);
  return dropped;
}

void restore_metrics(const Path& run, const Path& rows) {
  std::optional<EventFile> events;
  std::string text;
  read_lines(rows, [&](std::string_view line, int64_t) {
    const std::optional<int64_t> step = step_of_row(std::string(line) + "\n");
    if (!step) return;
    const Value row = parse_json(line, rows.string());
    if (!events) events.emplace(run / "tensorboard", *step);
    events->add(*step, row["unix_time"].real(), scalars_of(row));
    text.append(line) += '\n';
  });
  append_lines(rows_of(run), text);
}

Metrics::Metrics(Path run, const Ledger& ledger, int64_t tokens_per_step)
    : run_(std::move(run)), tokens_per_step_(tokens_per_step), rows_(File::edit(rows_of(run_))) {
  cut_after(ledger.last_step());
  last_step_ = std::max(last_step_, ledger.origin().step);
  std::map<int64_t, Value> validations;
  for (const Note& note : ledger.notes(Note::Kind::validation, {last_step_})) validations[note.step] = note.facts;
  while (last_step_ < ledger.last_step()) {
    add_step(ledger.step(last_step_ + 1), std::nullopt);
    if (!validations.contains(last_step_)) continue;
    const Value& note = validations[last_step_];
    if (!note["loss"].is_null()) add_validation(last_step_, note["loss"].real());
  }
  if (validations.contains(last_step_)) validated_step_ = last_step_;
}

void Metrics::cut_after(int64_t step) {
  rows_ = File::edit(rows_of(run_));
  last_step_ = cut_metrics_after(run_, step);
  end_ = rows_.size();
  if (validated_step_ > step) validated_step_ = -1;
  events_.reset();
  since_step_.reset();
}

void Metrics::add_step(const StepRecord& record) {
  const std::optional<Stopwatch> since = std::exchange(since_step_, Stopwatch());
  add_step(record, since ? std::optional(since->seconds()) : std::nullopt);
}

void Metrics::add_step(const StepRecord& record, std::optional<double> seconds) {
  const auto unless_skipped = [&](double value) { return record.skipped ? Value() : Value(value); };
  last_step_ = record.step;
  add_row(record.step,
          {{"loss", unless_skipped(record.loss)},
           {"grad_norm", unless_skipped(record.grad_norm)},
           {"lr", record.learning_rate},
           {"loss_scale", static_cast<double>(record.loss_scale)},
           {"tokens_per_second", seconds ? Value(static_cast<double>(tokens_per_step_) / *seconds) : Value()},
           {"skipped", record.skipped}});
}

void Metrics::add_validation(int64_t step, double loss) {
  if (step == last_step_ && std::exchange(validated_step_, step) != step) add_row(step, {{"validation_loss", loss}});
}

void Metrics::add_row(int64_t step, const std::vector<Value::Member>& fields) {
  const double now = unix_time_now();
  Value row = Value::map({{"step", step}, {"unix_time", now}});
  for (const auto& [name, value] : fields) row.set(name, value);
  const std::string line = to_json(row) + "\n";
  rows_.write(end_, std::as_bytes(std::span(line)));
  end_ += std::ssize(line);
  if (!events_) events_.emplace(run_ / "tensorboard", row["validation_loss"].is_null() ? step : step + 1);
  events_->add(step, now, scalars_of(row));
}

}  // namespace lockstep
