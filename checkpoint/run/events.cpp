#include "checkpoint/run/events.h"

#include <ctime>

namespace lockstep {
namespace {

Path events_file(const RunFolder& folder) { return folder.root() / "events.jsonl"; }

class EventCollector {
 public:
  explicit EventCollector(std::vector<Value> noted) : noted_(std::move(noted)) {}

  void take(const Frame& frame) {
    take_noted_until(frame.position.offset);
    if (frame.kind == FrameKind::origin) last_step_ = unpack<Origin>(frame.payload).step;
    if (frame.kind == FrameKind::step) last_step_ = unpack<int64_t>(frame.payload);
    if (frame.kind == FrameKind::launch) take(unpack<LaunchRecord>(frame.payload));
    if (frame.kind == FrameKind::note) take(read_note(unpack<StoredNote>(frame.payload)));
    if (frame.kind != FrameKind::branch) return;
    const int64_t from = std::exchange(last_step_, unpack<int64_t>(frame.payload));
    for (auto event = events_.rbegin(); event != events_.rend() && event->after_step >= last_step_; ++event) {
      event->after_step = last_step_;
      if (event->step > last_step_) event->facts.set("abandoned", true);
    }
    // A rewind by hand has noted itself.
    const auto made_it = [&](const Value& v) {
      return v["event"].text() == "rewind" && v["ledger_bytes"].integer() == frame.next.offset;
    };
    if (std::ranges::none_of(noted_, made_it))
      add(last_step_, Value::map({{"event", "rollback"}, {"from_step", from}}));
  }

  std::vector<RunEvent> finish() {
    take_noted_until(INT64_MAX);
    return std::move(events_);
  }

 private:
  void add(int64_t step, Value facts) {
    facts.set("step", step);
    events_.push_back({last_step_, step, std::move(facts)});
  }

  void take(const LaunchRecord& launch) {
    add(last_step_,
        Value::map(
            {{"event", "launch"},
             {"unix_time", launch.unix_time},
             {"version", launch.version},
             {"backend", launch.backend},
             {"drill", launch.drill},
             {"devices", Value::list_of(launch.seats, [](const Seat& seat) { return Value(seat.device.name); })}}));
  }

  void take(const Note& note) {
    if (note.kind != Note::Kind::incident && note.kind != Note::Kind::anomaly) return;
    Value facts = Value::map({{"event", note.kind == Note::Kind::incident ? "incident" : "alarm"}});
    for (const auto& [key, value] : note.facts.members()) {
      if (key != "event") facts.set(key, value);
    }
    add(note.step, facts);
  }

  void take_noted_until(int64_t offset) {
    for (; taken_ < noted_.size() && noted_[taken_]["ledger_bytes"].integer() <= offset; ++taken_)
      add(noted_[taken_]["step"].integer(), noted_[taken_]);
  }

  std::vector<Value> noted_;
  size_t taken_ = 0;
  int64_t last_step_ = 0;
  std::vector<RunEvent> events_;
};

}  // namespace

void note_event(const RunFolder& folder, Value facts) {
  facts.set("unix_time", std::time(nullptr));
  facts.set("ledger_bytes", File::open(folder.ledger()).size());
  append_lines(events_file(folder), to_json(facts) + "\n");
}

std::vector<Value> noted_events(const RunFolder& folder) {
  std::vector<Value> events;
  if (!std::filesystem::is_regular_file(events_file(folder))) return events;
  read_lines(events_file(folder), [&](std::string_view line, int64_t) {
    try {
      const Value event = parse_json(line, "an event");
      for (const char* key : {"step", "unix_time", "ledger_bytes"}) event[key].integer();
      // An undo has cut the ledger, so what lay beyond that came before it.
      for (Value& earlier : event["event"].text() == "undo" ? std::span(events) : std::span<Value>())
        earlier.set("ledger_bytes", std::min(earlier["ledger_bytes"].integer(), event["ledger_bytes"].integer()));
      events.push_back(event);
    } catch (const Error&) {
      return;
    }
  });
  return events;
}

std::vector<RunEvent> events_of(const RunFolder& folder) {
  EventCollector collector(noted_events(folder));
  scan_frames(File::open(folder.ledger()), [&](const Frame& frame) { collector.take(frame); });
  return collector.finish();
}

std::optional<int64_t> first_convicted_step(const RunFolder& folder, const Ledger& ledger) {
  const auto is_conviction = [&](const Value& event) {
    const int64_t step = event["step"].integer();
    return event["wrong_chain"].kind() == Value::Kind::text && event["abandoned"].is_null() &&
           step > ledger.origin().step && step <= ledger.last_step() &&
           event["wrong_chain"].text() == hex(ledger.chain_at(step));
  };
  std::optional<int64_t> first;
  // The ledger is read whole only if it must be. A step that was redone has the same chain if its fault did no harm.
  if (std::ranges::none_of(noted_events(folder), is_conviction)) return first;
  for (const RunEvent& event : events_of(folder)) {
    if (is_conviction(event.facts)) first = std::min(event.step, first.value_or(event.step));
  }
  return first;
}

std::string describe(const RunEvent& event) {
  const Value& facts = event.facts;
  const auto shown = [&](const char* key) {
    return facts[key].kind() == Value::Kind::text ? facts[key].text() : to_json(facts[key]);
  };
  const std::string& kind = facts["event"].text();
  std::string text =
      kind == "launch"  ? fmt::format("on {}, {}{}", counted(std::ssize(items_or_none(facts["devices"])), "device"),
                                      shown("backend"), shown("drill") == "true" ? ", a drill" : "")
      : kind == "alarm" ? fmt::format("at step {}, dismissed by computing it again: {}", event.step, shown("evidence"))
      : kind == "incident"
          ? fmt::format("at step {}, {}: {}", event.step,
                        facts["device"].is_null() ? "no single device" : shown("device"), shown("evidence"))
      : kind == "triage" ? shown("summary")
      : kind == "undo"   ? fmt::format("of the rewind to step {}", event.step)
                         : fmt::format("from step {} to {}", shown("from_step"), event.step);
  if (facts["unix_time"].kind() == Value::Kind::integer)
    text += fmt::format(" ({})", describe_time(facts["unix_time"].integer()));
  if (!facts["abandoned"].is_null()) text += " [that step has since been set aside]";
  std::ranges::replace(text, '\n', ' ');
  return fmt::format("{} {}", kind, text);
}

}  // namespace lockstep
