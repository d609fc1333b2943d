#include "kernels/collectives/signals.h"
#include "tools/lockstep/assessment.h"
#include "trainer/serving/requests.h"
#include "trainer/serving/server.h"
#include "trainer/step/known_blocks.h"
#include "triage/report/report.h"

namespace lockstep {
namespace {

class JsonLines : public Client {
 public:
  JsonLines(const std::string& path, const Config& config, int64_t context)
      : lines_(path), codec_(config), context_(context) {}

  std::optional<std::vector<Request>> take(int64_t room, bool is_idle) override {
    constexpr double kWaitSeconds = 0.2;
    is_interrupted_ = (signals::take() & ~signals::kCheckpoint) != 0;
    if (is_interrupted_ || lines_.has_ended()) return std::nullopt;
    std::vector<Request> requests;
    // Bad lines count too, so that a flood of them does not hold up the answers.
    for (; room > 0; --room) {
      const std::optional<std::string> line = lines_.next(std::exchange(is_idle, false) ? kWaitSeconds : 0);
      if (!line) break;
      Request request;
      try {
        parse_request(*line, codec_, context_, request);
        requests.push_back(std::move(request));
      } catch (const Error& error) {
        if (error.exit() != Exit::bad_input) throw;
        ++refused_;
        fail(request, fmt::format("{}: {}", lines_.place(), error.what()));
      }
    }
    return requests;
  }

  void answer(const Answered& answer, const Seat& seat, bool is_verified) override {
    const Request& request = answer.request;
    const bool has_text = codec_.gives_bytes(request) || can_decode();
    write(request, Value::map({{"tokens", Value::list_of(answer.tokens)},
                               {"text", has_text ? Value(codec_.decode(request.prompt, answer.tokens)) : Value()},
                               {"device", seat.device.name},
                               {"verified", is_verified}}));
  }

  void fail(const Request& request, const std::string& why) override { write(request, Value::map({{"error", why}})); }

  /// Token ids need no tokenizer, so one that cannot be started only costs the answers their text.
  bool can_decode() {
    try {
      if (!can_decode_) codec_.start();
      can_decode_ = can_decode_.value_or(codec_.has_tokenizer());
    } catch (const Error& error) {
      Console(true).say("warning: {}; answers have no text", error.what());
      can_decode_ = false;
    }
    return *can_decode_;
  }

  int64_t refused() const { return refused_; }
  bool is_interrupted() const { return is_interrupted_; }
  std::string place() const { return lines_.place(); }

 private:
  static void write(const Request& request, const Value& rest) {
    Value line = Value::map({{"id", parse_json(request.id, "an id")}});
    merge(line, rest);
    write_out(to_json(line) + "\n");
  }

  LineReader lines_;
  TextCodec codec_;
  int64_t context_;
  std::optional<bool> can_decode_;
  int64_t refused_ = 0;
  bool is_interrupted_ = false;
};

class Infer : public Command {
 public:
  Help help() const override {
    return {"infer", "Answer requests, as JSON lines, with guards and a ledger",
            "mpirun -np 2 lockstep infer openai-community/gpt2 guard.shadow=1 --requests in.jsonl --out runs/i", true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("MODEL", target_, "A run, a checkpoint, a Hugging Face folder, or a name on the hub");
    arguments.repeated("OVERRIDES", overrides_, "KEY=VALUE", "Settings, such as guard.shadow=1");
    arguments.required("--requests", requests_, "A file of JSON lines, or - for standard input");
    arguments.required("--out", out_, "The run's folder, for the ledger");
  }

  Exit run(Job& job) override {
    job.take_devices(Job::Quarantine::idles);
    Group& world = job.world();
    Backend& backend = job.start_backend(world);
    std::optional<SavedModel> saved;
    ServerRequest request{{}, out_, Fleet::shared_folder().value_or(out_), version(), job.is_drill()};
    std::optional<JsonLines> client;
    world.run_checked_at_length([&] {
      if (out_.empty()) refuse("--out must name a folder");
      request.settings = read_server_settings(saved.emplace(target_, job.console()).config, overrides_);
      job.check_decoding_faults(saved->config);
      client.emplace(world.index() == 0 ? requests_ : "/dev/null", saved->config, request.settings.sizes.context);
      if (world.index() == 0) client->can_decode();
    });
    require_right_blocks(backend, saved->config.train.math, world);
    job.console().say("{}: {} in {}, on {} ({})", out_, counted(saved->state.parameters, "parameter"),
                      name_of(saved->config.train.precision), counted(world.size(), "device"), backend.name());
    signals::begin_noting();
    const Served served = serve(*saved, request, *client, world, backend);
    return job.once([&] { return conclude(job, served, *client); });
  }

 private:
  /// On stderr, since stdout has the answers.
  Exit conclude(const Job& job, const Served& served, const JsonLines& client) const {
    std::string text;
    for (const Finding& finding : served.findings) {
      text += describe(finding);
      const int64_t unchecked = served.unchecked.at(finding.seat->device.name);
      if (unchecked == 0) continue;
      text += report_line("caution",
                          fmt::format("it gave out {} that no other device checked", counted(unchecked, "answer"))) +
              report_line("next", command_on("triage", out_) + "  # on other devices");
    }
    if (!served.findings.empty() && job.is_drill()) text += drill_line();
    const bool is_cut = client.is_interrupted() || !served.has_devices;
    if (is_cut) text += fmt::format("STOPPED  {} was the last line read\n", client.place());
    const double speed = static_cast<double>(served.tokens) / served.seconds;
    const int64_t errors = served.failed + client.refused();
    text += fmt::format("{}  {}, {} of them verified, and {}; {} at {:.1f} a second", is_cut ? "GAVE" : "DONE",
                        counted(served.answers, "answer"), served.verified, counted(errors, "error"),
                        counted(served.tokens, "token"), speed);
    if (served.departures > 0)
      text += fmt::format("; {} from the usual activations", counted(served.departures, "departure"));
    Value json =
        Value::map({{"answers", served.answers},
                    {"verified", served.verified},
                    {"errors", errors},
                    {"tokens", served.tokens},
                    {"tokens_per_second", speed},
                    {"departures", served.departures},
                    {"drill", job.is_drill()},
                    {"incidents", Value::list_of(served.findings, [](const Finding& f) { return to_value(f); })}});
    if (const std::string touched = what_else_they_touched(served.findings, json, job.console()); !touched.empty())
      text = touched + text;
    job.console().say("{}", job.wants_json() ? to_json(json) : text);
    return !served.has_devices    ? Exit::hardware
           : served.unsettled > 0 ? Exit::inconclusive
           : is_cut               ? Exit::interrupted
                                  : Exit::done;
  }

  std::string target_;
  std::vector<std::string> overrides_;
  std::string requests_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> infer_subcommand() { return std::make_unique<Infer>(); }

}  // namespace lockstep
