#include "triage/campaign/instruction/gpu.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "kernels/faults/instructions.h"

namespace lockstep::campaign {
namespace {

/// A trial hangs if it takes this many times the reference's time, and this much more, which is for compiling.
constexpr double kGpuHangFactor = 10;
constexpr double kGpuHangSeconds = 5;

/// Products that are not prepared run on our own kernels.
class OwnKernels : public WrappingBackend {
 public:
  using WrappingBackend::WrappingBackend;
  ProbedProducts prepare(const std::vector<Op>& /*ops*/) override { return {}; }
};

class Worker {
 public:
  Worker(const Settings& settings, std::vector<Scenario> scenarios, Backend& backend)
      : settings_(settings), scenarios_(std::move(scenarios)), backend_(backend), injector_(backend_) {
    for (Scenario& scenario : scenarios_) {
      scenario.config.train.math = settings.gpu.math;
      check_math(scenario.config);
    }
  }

  /// Draws evenly: a class, one of its executions in the whole specimen, a register and bits.
  Value aim(const Value& trial) {
    load(trial["scenario"].integer(), trial["input"].integer());
    Dice dice(settings_.seed, trial["name"].text());
    fault_ = filter();
    fault_.instruction = classes_[dice.below(std::ssize(classes_))];
    const auto kind = static_cast<size_t>(*fault_.instruction);
    int64_t instance = dice.below(totals_[kind]);
    for (position_ = 0; instance >= counts_[position_][kind];) instance -= counts_[position_++][kind];
    const Op& op = specimen_->ops()[position_];
    specimen_->seek(position_);
    specimen_->lead_into(position_);
    instance_ = injector_.find(op, fault_, instance).value();
    fault_.word = dice.below(std::ssize(instance_.site.results));
    const int width = instance_.site.results[fault_.word].second;
    bits_ = draw_bits(settings_.gpu.damage, width, width == 64 ? 11 : 8, dice);
    fault_.effect = settings_.gpu.damage.effect;
    if (settings_.gpu.permanent) {
      fault_.kernel = instance_.kernel;
      fault_.lane = instance_.strike.lane;
    }
    return describe(op, instance, width);
  }

  Value strike() {
    size_t next = settings_.gpu.permanent ? 0 : position_;
    specimen_->seek(next);
    for (const size_t end = settings_.gpu.permanent ? specimen_->ops().size() : next + 1; next < end; ++next) {
      specimen_->lead_into(next);
      injector_.run(specimen_->ops()[next], fault_, bits_, settings_.gpu.permanent ? nullptr : &instance_);
    }
    return judge(settings_, *specimen_, specimen_->finish(next));
  }

  /// A wrong address may have written over what the next trial needs.
  bool is_intact() {
    specimen_->seek(0);
    return judge(settings_, *specimen_, specimen_->finish(0))["outcome"].text() == "masked";
  }

 private:
  Fault filter() const {
    Fault fault;
    fault.kernel = settings_.gpu.kernel.front();
    if (settings_.gpu.lane >= 0) fault.lane = settings_.gpu.lane;
    return fault;
  }

  void load(int64_t scenario, int64_t input) {
    if (specimen_ && loaded_ == std::pair(scenario, input)) return;
    loaded_ = {scenario, input};
    specimen_.reset();
    specimen_ = make_specimen(settings_, scenarios_.at(scenario), input, backend_);
    counts_.assign(specimen_->ops().size(), {});
    totals_ = {};
    specimen_->seek(0);
    for (size_t i = 0; const Op& op : specimen_->ops()) {
      const auto matches = [&](const std::string& glob) { return matches_glob(glob, op.address.text()); };
      specimen_->lead_into(i);
      if (settings_.ops.empty() || std::ranges::any_of(settings_.ops, matches))
        counts_[i] = injector_.count(op, filter());
      backend_.run(op);
      std::ranges::transform(totals_, counts_[i++], totals_.begin(), std::plus());
    }
    classes_.clear();
    for (size_t kind = 0; kind < totals_.size(); ++kind) {
      const auto& wanted = settings_.gpu.classes;
      const auto own = static_cast<InstructionClass>(kind);
      if (totals_[kind] > 0 && (wanted.empty() || std::ranges::count(wanted, own) > 0)) classes_.push_back(own);
    }
    if (classes_.empty())
      refuse("{}: 'ops', 'gpu.kernel' and 'gpu.classes' leave no instruction in {}; tensor cores need gpu.math",
             settings_.source, scenarios_[scenario].name());
  }

  Value describe(const Op& op, int64_t instance, int width) const {
    const auto kind = static_cast<size_t>(*fault_.instruction);
    int64_t all = 0;
    for (const int64_t total : totals_) all += total;
    Value record = Value::map({{"op", op.address.text()},
                               {"kind", kind_of(op)},
                               {"layer", op.address.place()},
                               {"class", kInstructionClasses[kind]},
                               {"class_share", static_cast<double>(totals_[kind]) / static_cast<double>(all)},
                               {"instruction", instance_.site.opcode},
                               {"kernel", instance_.kernel},
                               {"instance", instance},
                               {"thread", instance_.strike.thread},
                               {"lane", instance_.strike.lane},
                               {"word", fault_.word},
                               {"register_bits", width},
                               {"permanent", settings_.gpu.permanent}});
    describe_bits(bits_, fault_.effect, record);
    if (specimen_->reference().is_right)
      merge(record, Value::map({{"was_right", specimen_->reference().is_right}, {"is_right", false}}));
    return Value::map({{"record", record}, {"seconds", specimen_->seconds()}});
  }

  const Settings& settings_;
  std::vector<Scenario> scenarios_;
  OwnKernels backend_;
  InstructionInjector injector_;
  std::pair<int64_t, int64_t> loaded_;
  std::unique_ptr<Specimen> specimen_;
  /// For each op, and for all.
  std::vector<InstructionInjector::Counts> counts_;
  InstructionInjector::Counts totals_{};
  std::vector<InstructionClass> classes_;
  /// The trial in hand.
  Fault fault_;
  size_t position_ = 0;
  InstructionInstance instance_;
  std::vector<int64_t> bits_;
};

}  // namespace

void serve_gpu_trials(const Settings& settings, std::vector<Scenario> scenarios, Backend& backend) {
  constexpr int kRequests = 3;
  const std::unique_ptr<FILE, int (*)(FILE*)> in(fdopen(kRequests, "r"), std::fclose);
  if (!in) refuse("--worker is for the campaign's own use");
  Worker worker(settings, std::move(scenarios), backend);
  for (std::array<char, 4096> line{}; std::fgets(line.data(), line.size(), in.get()) != nullptr;) {
    const Value request = parse_json(line.data(), "a trial");
    Value answer;
    try {
      answer = request.kind() == Value::Kind::map ? worker.aim(request)
               : request.text() == "strike"       ? worker.strike()
                                                  : worker.is_intact();
    } catch (const Error& error) {
      dprintf(kRequests, "%s\n",
              to_json(Value::map({{"error", error.what()}, {"exit", static_cast<int>(error.exit())}})).c_str());
      // Its GPU may no longer let it end in order.
      _exit(1);
    }
    dprintf(kRequests, "%s\n", to_json(answer).c_str());
  }
}

Value GpuTrials::run(const std::string& name, size_t scenario, int64_t input) {
  if (!scratch_) scratch_.emplace();
  if (!worker_) worker_.emplace(command_, Subprocess::own_environment(), ".", scratch_->path() / "log");
  const std::optional<Value> aimed =
      worker_->ask(Value::map({{"name", name}, {"scenario", scenario}, {"input", input}}));
  if (!aimed)
    fail(Exit::failed, "{}: the worker has ended before the fault. Its output ends:\n{}", name,
         worker_->end_of_output());
  if (const Value& error = (*aimed)["error"]; !error.is_null())
    fail(static_cast<Exit>((*aimed)["exit"].integer()), "{}", error.text());
  const double seconds = kGpuHangSeconds + kGpuHangFactor * (*aimed)["seconds"].real();
  const std::optional<Value> outcome = worker_->ask("strike", seconds);
  Value record = (*aimed)["record"];
  const std::string error = outcome ? text_or_empty((*outcome)["error"]) : "";
  const bool has_crashed = !outcome || !error.empty();
  const bool is_of_an_address =
      error.find("address") != std::string::npos || error.find("memory access") != std::string::npos;
  merge(record, has_crashed ? unrecoverable(worker_->has_timed_out() ? "hang"
                                            : is_of_an_address       ? "bad address"
                                                                     : "abort")
                            : *outcome);
  record.set("crashed", has_crashed);
  if (has_crashed || to_json(worker_->ask("check", seconds)) != "true") worker_.reset();
  return record;
}

}  // namespace lockstep::campaign
