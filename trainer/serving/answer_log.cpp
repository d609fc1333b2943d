#include "trainer/serving/answer_log.h"

#include <ctime>

#include "trainer/step/replay_class.h"

namespace lockstep {
namespace {

Value layers_of(const Divergent& departure) {
  Value layers = Value::map();
  for (const auto& [layer, factor] : departure.by_layer) layers.set(layer, factor);
  return layers;
}

}  // namespace

AnswerLog::AnswerLog(const SavedModel& model, const ServerRequest& request, const Inference& workload, Group& group,
                     const Backend& backend)
    : request_(request), group_(group), replica_(workload.replica()), hook_(request.settings.on_event) {
  group.run_checked_at_length([&] {
    if (group.index() != 0) return;
    hook_.check("guard.on_event");
    Value setup = parse_json(to_setup(model.config), "a config");
    setup.set("inference", Value::map({{"model", model.origin}, {"context", request.settings.sizes.context}}));
    if (request.run) {
      open({std::time(nullptr),
            request.version,
            replay_class(model.config, backend),
            LaunchRecord::kInferenceBackend + backend.name(),
            request.drill,
            group.seats(),
            to_json(setup),
            {},
            workload.addresses()},
           model.config);
    }
    if (request.fleet) standings_ = Fleet(*request.fleet).history();
    if (request.fleet && request.run && request.fleet != request.run)
      Fleet(*request.fleet).note_launch(*request.run, group.seats());
  });
  last_step_ = group.share(last_step_, 0);
  standings_ = group.share(standings_, 0);
}

void AnswerLog::open(const LaunchRecord& launch, const Config& config) {
  const RunFolder folder(*request_.run);
  const std::string name = folder.root();
  if (std::filesystem::exists(name) && !std::filesystem::is_directory(name))
    refuse("{}: is a file, and a run is a folder", name);
  make_folder(name);
  lock_.emplace(folder.lock());
  if (!folder.holds_run()) {
    chain_ = first_chain(0, replica_.state);
    return void(ledger_.emplace(folder.ledger(), Origin{kNumericsVersion, 0, replica_.state, {}}, launch));
  }
  const Ledger earlier(folder.ledger(), Ledger::Reading::indexed);
  earlier.require_whole();
  if (!earlier.launches().back().is_inference()) refuse("{}: holds a training run; choose another --out", name);
  const Config before = from_setup(earlier.launches().back().setup, name);
  if (earlier.origin().state != replica_.state || !recipe_differences(before, config, "model.").empty() ||
      !recipe_differences(before, config, "train.").empty())
    refuse("{}: holds the answers of other weights, or in another precision or math; choose another --out", name);
  last_step_ = earlier.last_step();
  chain_ = earlier.chain_at(last_step_);
  ledger_.emplace(folder.ledger(), earlier).append(launch);
}

void AnswerLog::write(const std::function<void(LedgerWriter&)>& work) {
  group_.run_checked([&] {
    if (!ledger_) return;
    lock_->require_held();
    work(*ledger_);
  });
}

void AnswerLog::append(const StepRecord& attempt) {
  constexpr double kSyncSeconds = 5;
  write([&](LedgerWriter& ledger) {
    const StepRecord record = completed(attempt, {std::vector(attempt.ranks.size(), replica_)}, replica_.state, chain_);
    ledger.append(record);
    chain_ = record.chain;
    if (since_sync_.seconds() < kSyncSeconds) return;
    ledger.sync();
    since_sync_ = {};
  });
}

void AnswerLog::note_fault(const Finding& fault, bool quarantines, const Divergent* departure) {
  const Console console(group_.index() == 0);
  const Device& device = fault.seat->device;
  const std::string message = fmt::format("{}: {}", device.name, fault.evidence);
  console.say("alarm: step {}{}: {}", fault.step,
              fault.request.empty() || fault.request == "null" ? "" : ", request " + fault.request, message);
  console.say("{} {}", device.name,
              quarantines ? "is quarantined, after its second fault" : "is watched: all its answers are now checked");
  write([&](LedgerWriter& ledger) {
    Value facts = to_value(fault);
    if (departure != nullptr) facts.set("layers", layers_of(*departure));
    ledger.append(Note{fault.step, Note::Kind::incident, facts});
    ledger.sync();
  });
  if (group_.index() != 0) return;
  const std::string run = request_.run ? std::filesystem::absolute(*request_.run).lexically_normal() : "";
  std::vector<DeviceEvent> events = {
      {.device = device,
       .reason = fmt::format("{} fault in inference: {}", name_of(fault.site), fault.evidence),
       .run = run,
       .step = fault.step,
       .drill = request_.drill}};
  if (quarantines) events.emplace_back(DeviceEvent(events.front())).kind = DeviceEvent::Kind::quarantine;
  try {
    if (request_.fleet) Fleet(*request_.fleet).append(events);
  } catch (const Error& error) {
    console.say("warning: {}; later launches will not know of this", error.what());
  }
  for (const DeviceEvent& event : events) {
    Value value = Value::map({{"event", event.kind == DeviceEvent::Kind::fault ? "fault" : "quarantine"},
                              {"drill", request_.drill},
                              {"message", (request_.drill ? "DRILL: " : "") + message},
                              {"run", run},
                              {"unix_time", std::time(nullptr)}});
    merge(value, to_value(fault));
    hook_.send(value);
  }
}

void AnswerLog::note_departure(int64_t step, const Request& request, const Divergent& departure, bool is_verified) {
  write([&](LedgerWriter& ledger) {
    const std::string evidence =
        fmt::format("request {}: {} is {:.3g} times outside its usual sizes, and {} gets the same bits", request.id,
                    departure.op, departure.factor, is_verified ? "a second device" : "a second try");
    ledger.append(Note{step, Note::Kind::anomaly,
                       Value::map({{"guard", name_of(Guard::divergence)},
                                   {"request", parse_json(request.id, "an id")},
                                   {"op", departure.op},
                                   {"layers", layers_of(departure)},
                                   {"evidence", evidence}})});
  });
}

void AnswerLog::close() {
  write([&](LedgerWriter& ledger) {
    ledger.sync();
    Ledger(RunFolder(*request_.run).ledger(), Ledger::Reading::indexed).store_index();
  });
}

}  // namespace lockstep
