#include "triage/fleet/scan/tester.h"

#include "kernels/devices/cores.h"

#include <sys/resource.h>

#include <algorithm>
#include <future>
#include <thread>

#include "triage/diagnosis/reproduce.h"
#include "triage/fleet/scan/suite.h"

namespace lockstep::fleet {
namespace {

constexpr double kSliceSeconds = 0.01;
/// New inputs are made when the old have been in use this many times as long as making them took.
constexpr double kUseOfASuite = 8;
constexpr int64_t kCpuMemoryBytes = 64 << 20;
constexpr int64_t kGpuMemoryBytes = 1 << 30;
constexpr int64_t kBackgroundMemoryBytes = 16 << 20;
constexpr int64_t kMemoryStepsInAPass = 4;
constexpr int64_t kReproducerTries = 20;

/// Moves this thread from core to core, and back to all of them in the end.
class CoreTour {
 public:
  CoreTour() : cores(bound_cores()) {}
  CoreTour(const CoreTour&) = delete;
  CoreTour& operator=(const CoreTour&) = delete;
  ~CoreTour() { bind_to(cores); }

  const std::vector<int> cores;
};

class Tester {
 public:
  Tester(const ScanRequest& request, Backend& backend, const Seat& seat)
      : request_(request),
        backend_(backend),
        seat_(seat),
        is_gpu_(backend.gpu_stream() != nullptr),
        pacer_(request.is_background) {}

  DeviceResult run(double seconds) {
    const Stopwatch total;
    result_.cores = is_gpu_ ? std::vector<int>() : tour_.cores;
    result_.kind = backend_.name();
    prepare();
    const int64_t places = std::max<int64_t>(std::ssize(result_.cores), 1);
    for (int64_t pass = 0; pass < places || total.seconds() < seconds; ++pass) {
      // With one core, nothing would vouch for new answers.
      if (tour_.cores.size() > 1 && suite_age_.seconds() > kUseOfASuite * suite_seconds_ &&
          seconds - total.seconds() > 2 * suite_seconds_)
        make_suite(pass);
      if (!is_gpu_ && !bind_to({core_ = result_.cores[pass % places]}))
        test("ops").obstacle = fmt::format("core {} cannot be visited", core_);
      run_pass(pass);
    }
    // The links are read while copies keep them busy.
    auto telemetry = std::async(std::launch::async, [&] { return to_json(read_telemetry(request_.sysfs)); });
    const auto is_reading = [&] { return telemetry.wait_for(std::chrono::seconds(0)) != std::future_status::ready; };
    attempt("memory", [&](TestResult& t) {
      while (memory_ && (!memory_->has_covered() || is_reading())) note(t, memory_->step());
    });
    result_.telemetry = telemetry.get();
    result_.gb_per_s = memory_ ? memory_->gb_per_s() : 0;
    return result_;
  }

 private:
  TestResult& test(const std::string& name) {
    const auto found = std::ranges::find(result_.tests, name, &TestResult::name);
    return found != result_.tests.end() ? *found : result_.tests.emplace_back(TestResult{name});
  }

  /// A test that throws has not run, and is not tried again.
  void attempt(const std::string& name, const std::function<void(TestResult&)>& work) {
    TestResult& own = test(name);
    try {
      backend_.announce(1, {&seat_, 1});
      if (own.obstacle.empty()) work(own);
    } catch (const Error& error) {
      own.obstacle = error.what();
    }
  }

  void note(TestResult& t, const std::optional<Mismatch>& mismatch) {
    note(t, mismatch ? std::optional(describe(*mismatch)) : std::nullopt, mismatch ? mismatch->address : "");
  }
  void note(TestResult& t, const std::optional<std::string>& evidence, const std::string& op) {
    ++t.tries;
    pacer_.rest_if_due();
    if (!evidence) return;
    if (t.failures++ == 0) std::tie(t.op, t.evidence) = std::tie(op, *evidence);
    if (!is_gpu_ && std::ranges::count(result_.failing_cores, core_) == 0) result_.failing_cores.push_back(core_);
  }

  /// The answers are made on two cores, so that none is tested against its own alone.
  void make_suite(int64_t pass) {
    const Stopwatch watch;
    const std::vector<int>& cores = tour_.cores;
    std::vector<Digest> answers;
    for (size_t i = 0; i < std::min<size_t>(cores.size(), 3) && (i < 2 || answers[0] != answers[1]); ++i) {
      bind_to({cores[(pass + i) % cores.size()]});
      suite_.reset();
      answers.push_back(suite_.emplace(request_.seed + pass).digest());
      pacer_.rest_if_due();
    }
    if (pass == 0) result_.answers = answers;
    if (answers.size() > 1 && std::ranges::count(answers, answers.back()) < 2) {
      for (const char* name :
           is_gpu_ ? std::vector{"ops", "training", "blocks", "tensor cores"} : std::vector{"ops", "training"})
        test(name).obstacle =
            "the cores of this host get different answers from the reference back end, so one of them is faulty";
    }
    bind_to(cores);
    attempt("ops", [&](TestResult&) { load_together(suite_->ops(), backend_); });
    suite_seconds_ = watch.seconds();
    suite_age_ = {};
  }

  void prepare() {
    make_suite(0);
    attempt("memory", [&](TestResult&) {
      const int64_t usual = request_.is_background ? kBackgroundMemoryBytes
                            : is_gpu_              ? kGpuMemoryBytes
                                                   : kCpuMemoryBytes;
      const int64_t room = backend_.free_gpu_bytes().value_or(2 * usual) / 2;
      memory_.emplace(backend_, request_.memory_bytes > 0 ? request_.memory_bytes : std::clamp<int64_t>(room, 1, usual),
                      request_.seed);
    });
    for (const Path& path : request_.reproducers) {
      attempt("reproducer " + path.string(), [&](TestResult& t) {
        const Reproducer file = read_reproducer(path);
        auto& [posed, step] = reproducers_.try_emplace(t.name, Case(file.posed), file.step).first->second;
        t.obstacle = prepare_for(file, posed, backend_).value_or("");
        posed.load(backend_);
      });
    }
  }

  /// A GPU is tested in the math of which it gets more right. A CPU has both in one kernel.
  void test_blocks(TestResult& t) {
    std::map<Math, std::vector<std::optional<Mismatch>>> tried;
    const auto passes = [&](Math math) {
      for (Case& posed : suite_->blocks(math)) tried[math].push_back(posed.check(backend_));
      return std::ranges::count(tried[math], false, &std::optional<Mismatch>::has_value);
    };
    const int64_t passed = passes(math_.value_or(Math::hopper));
    if (!math_) math_ = is_gpu_ && passes(Math::ampere) > passed ? Math::ampere : Math::hopper;
    const int64_t failures = t.failures;
    for (const std::optional<Mismatch>& mismatch : tried[*math_]) note(t, mismatch);
    result_.has_known_blocks |= t.failures == failures;
  }

  void run_pass(int64_t pass) {
    attempt(is_gpu_ ? "blocks" : "ops", [&](TestResult& t) { test_blocks(t); });
    attempt("ops", [&](TestResult& t) {
      for (const Case& posed : suite_->ops()) {
        backend_.announce(1, {&seat_, 1});
        note(t, posed.compare(posed.run(backend_)));
      }
    });
    attempt("training", [&](TestResult& t) { note(t, suite_->train(backend_, seat_, pass), ""); });
    attempt("memory", [&](TestResult& t) {
      for (int64_t i = 0; i < kMemoryStepsInAPass; ++i) note(t, memory_->step());
    });
    if (!backend_.tensor_core_class().empty()) {
      attempt("tensor cores", [&](TestResult& t) {
        for (Case& posed : suite_->tensor_core_products()) note(t, posed.check(backend_));
      });
    }
    for (const auto& entry : reproducers_) {
      attempt(entry.first, [&](TestResult& t) {
        const auto& [posed, step] = entry.second;
        for (int64_t i = 0; i < kReproducerTries; ++i) {
          backend_.announce(step, {&seat_, 1});
          note(t, posed.compare(posed.run(backend_)));
        }
      });
    }
  }

  const ScanRequest& request_;
  Backend& backend_;
  const Seat& seat_;
  bool is_gpu_;
  Pacer pacer_;
  CoreTour tour_;
  int core_ = 0;
  std::optional<Math> math_;
  std::optional<Suite> suite_;
  double suite_seconds_ = 0;
  Stopwatch suite_age_;
  std::optional<MemoryTest> memory_;
  std::map<std::string, std::pair<Case, int64_t>> reproducers_;
  DeviceResult result_;
};

}  // namespace

Pacer::Pacer(bool is_background) : is_background_(is_background) {
  if (is_background) setpriority(PRIO_PROCESS, 0, 19);
}

void Pacer::rest_if_due() {
  if (!is_background_ || slice_.seconds() < kSliceSeconds) return;
  std::this_thread::sleep_for(
      std::chrono::duration<double>(std::min(slice_.seconds(), 10 * kSliceSeconds) * (1 / kBackgroundShare - 1)));
  slice_ = {};
}

DeviceResult test_device(const ScanRequest& request, double seconds, Backend& backend, const Seat& seat) {
  return Tester(request, backend, seat).run(seconds);
}

}  // namespace lockstep::fleet
