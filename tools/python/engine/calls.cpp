// What the Python package asks of the engine, as one C function that takes and returns JSON.
#include <ctime>

#include "checkpoint/run/device_history.h"
#include "kernels/support/text.h"
#include "trainer/judge/rounds.h"
#include "trainer/store/job_writer.h"

namespace lockstep {
namespace {

std::unique_ptr<JobWriter> writer;
std::optional<Rounds> rounds;

std::vector<Seat> seats_of(const std::vector<Value>& ranks) {
  std::vector<Seat> seats;
  for (const Value& rank : ranks) {
    seats.push_back({narrow<int>(seats.size()), {rank["device"]["name"].text(), rank["device"]["hardware"].text()}});
    if (rank["class"].text() == ranks.front()["class"].text()) continue;
    refuse("the ranks would not get the same bits: rank 0 has '{}', and rank {} has '{}'",
           ranks.front()["class"].text(), seats.back().rank, rank["class"].text());
  }
  return seats;
}

/// Where the job stands, for a snapshot.
Value position() {
  const auto pair = [](const Replica& r) { return Value::list({r.state, r.weights}); };
  return Value::map({{"step", writer->step()},
                     {"last_step", writer->last_step()},
                     {"parts", writer->parts().string()},
                     {"replicas", Value::list_of(writer->state().ranks, pair)}});
}

Value open(const Value& call) {
  const std::vector<Value>& ranks = call["ranks"].items();
  const Value& setup = call["setup"];
  JobWriter::Start start{.launch = {}, .tensors = {}, .state = {}};
  start.launch.unix_time = std::time(nullptr);
  start.launch.version = LOCKSTEP_VERSION;
  start.launch.replay_class = ranks.at(0)["class"].text();
  start.launch.backend = LaunchRecord::kJobBackend;
  start.launch.seats = seats_of(ranks);
  start.launch.setup = to_json(Value::map({{"job", setup}}));
  for (const Value& word : setup["words"].items()) start.launch.arguments.push_back(word.text());
  for (const Value& name : call["names"].items()) start.tensors.push_back(name.text());
  const Value replicas = Value::list_of(ranks, [](const Value& rank) { return rank["replica"]; });
  start.state = JobState::of(replicas.items(), setup["is_sharded"].boolean());
  start.keep = call["keep"].integer();
  start.input_bytes = call["input_bytes"].integer();
  writer = std::make_unique<JobWriter>(call["folder"].text(), start);
  Value answer = position();
  answer.set("is_resumed", writer->is_resumed());
  answer.set("notes", Value::list_of(writer->notes()));
  return answer;
}

Value record(const Value& call) {
  const JobWriter::Recorded recorded = writer->record(call["ranks"].items());
  Value answer = position();
  merge(answer, Value::map({{"note", printable(recorded.note)},
                            {"stops", recorded.stops},
                            {"wants_snapshot", recorded.wants_snapshot}}));
  return answer;
}

Value finish_snapshot(const Value& call) {
  std::vector<SnapshotPart> parts;
  for (int rank = 0; const Value& files : call["files"].items()) {
    if (files.is_null()) {
      std::filesystem::remove_all(writer->parts());
      return Value::map({{"note", fmt::format("warning: the state of rank {} changed after step {}, so no snapshot was "
                                              "taken; run lockstep triage after the next step",
                                              rank, writer->step())}});
    }
    for (const Value& file : files.items())
      parts.push_back({file["name"].text(), file["bytes"].integer(), static_cast<Digest>(file["hash"].integer())});
    ++rank;
  }
  writer->finish_snapshot(parts);
  return Value::map({{"note", ""}});
}

void add_round(const Value& call) {
  std::vector<std::vector<Digest>> events;
  std::vector<std::vector<std::string>> addresses;
  for (const Value& rank : call["ranks"].items()) {
    std::ranges::transform(rank["events"].items(), std::back_inserter(events.emplace_back()), &Value::integer);
    std::ranges::transform(rank["addresses"].items(), std::back_inserter(addresses.emplace_back()), &Value::text);
  }
  rounds->add(events, addresses);
}

Value end_scan() {
  const auto [verdict, findings, reasons] = rounds->outcome();
  const std::string work = fmt::format("{} of the model on {}", counted(rounds->count(), "round"),
                                       counted(std::ssize(rounds->seats()), "device"));
  std::string text = verdict == Verdict::clean          ? "CLEAN  every device got the same bits\n"
                     : verdict == Verdict::unrepeatable ? "UNREPEATABLE  the model does not repeat itself\n"
                     : findings.empty()                 ? "INCONCLUSIVE  the evidence neither convicts nor clears\n"
                                                        : "";
  for (const Finding& finding : findings) text += describe(finding);
  for (const std::string& reason : reasons) text += report_line("why", reason);
  text += report_line("checked", work);
  try {
    if (const std::optional<Path> folder = Fleet::shared_folder()) {
      for (const Finding& finding : findings) {
        Fleet(*folder).append({.kind = finding.is_suspect ? DeviceEvent::Kind::suspicion : DeviceEvent::Kind::fault,
                               .device = finding.seat->device,
                               .reason = fmt::format("{}, first at {}", finding.evidence, finding.op),
                               .source = "model scan"});
      }
    }
  } catch (const Error& error) {
    text += report_line("warning", fmt::format("{}; the device history will not know of this", error.what()));
  }
  const Value json = Value::map({{"verdict", name_of(verdict)},
                                 {"findings", Value::list_of(findings, [](const Finding& f) { return to_value(f); })},
                                 {"reasons", Value::list_of(reasons)},
                                 {"rounds", rounds->count()}});
  return Value::map({{"exit", static_cast<int>(exit_for(verdict))}, {"json", json}, {"text", printable(text)}});
}

Value serve(const Value& call) {
  const std::string& function = call["function"].text();
  if (function == "open") return open(call);
  if (function == "record") return record(call);
  if (function == "finish_snapshot") return finish_snapshot(call);
  if (function == "end_scan") return end_scan();
  if (function == "finish_part") {
    const SnapshotPart part = finish_part(call["path"].text());
    return Value::map({{"name", part.name}, {"bytes", part.bytes}, {"hash", part.hash}});
  }
  if (function == "duration") {
    const std::optional<double> seconds = parse_duration(call["text"].text());
    if (!seconds) refuse("--duration {}: expected a time, such as 30s or 10m", call["text"].text());
    return Value::map({{"seconds", seconds}});
  }
  if (function == "check_resumed") {
    writer->check_resumed(JobState::of(call["replicas"].items(), writer->state().is_sharded));
  } else if (function == "begin_scan") {
    rounds.emplace(seats_of(call["ranks"].items()));
  } else if (function == "add_round") {
    add_round(call);
  } else {
    require(function == "close", "the package calls a function that the engine has");
    writer.reset();
  }
  return Value::map();
}

}  // namespace
}  // namespace lockstep

/// The answer lasts until this thread's next call. It has `error` if the call failed.
extern "C" [[gnu::visibility("default")]] const char* lockstep_call(const char* call) {
  using lockstep::Value;
  thread_local std::string answer;
  try {
    answer = to_json(lockstep::serve(lockstep::parse_json(call, "a call of the engine")));
  } catch (const std::exception& error) {
    answer = to_json(Value::map({{"error", error.what()}}));
  }
  return answer.c_str();
}
