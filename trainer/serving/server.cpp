#include "trainer/serving/server.h"

#include <algorithm>
#include <set>

#include "trainer/healing/roster.h"
#include "trainer/inference/inference.h"
#include "trainer/judge/judge.h"
#include "trainer/serving/answer_log.h"
#include "trainer/serving/divergence.h"
#include "trainer/serving/panel.h"

namespace lockstep {
namespace {

/// The members meet after this many passes, to hand in answers and take on requests.
constexpr int kPassesARound = 8;
constexpr int kMostTries = 3;

/// A request that has not been answered yet.
struct Ticket {
  Request request;
  int rank = 0;
  int tries = 0;
  bool must_check = false;
  /// From then on it waits for a step.
  std::optional<Completion> done{};
};

/// Every member keeps the same tickets and takes the same decisions.
class Server {
 public:
  Server(const SavedModel& model, const ServerRequest& request, Client& client, Group& group, Backend& backend)
      : model_(model),
        settings_(request.settings),
        client_(client),
        group_(group),
        backend_(backend),
        console_(group.index() == 0) {
    load();
    log_.emplace(model, request, *workload_, group, backend);
    panel_.emplace(*workload_, group, log_->standings());
    step_ = log_->last_step() + 1;
    for (const Seat& seat : group.seats()) {
      if (!panel_->has(seat.rank)) console_.say("{} stays idle: it is quarantined", describe(seat.device));
    }
    if (panel_->seats().empty())
      throw SharedError(Exit::hardware,
                        "every device of this launch is quarantined; use other hardware, or lockstep quarantine lift");
  }

  Served run() {
    const Stopwatch watch;
    for (bool is_open = true; is_open || !tickets_.empty();) {
      if (is_open) is_open = take_requests();
      if (tickets_.empty()) continue;
      run_round();
      const auto done =
          std::ranges::count_if(tickets_, [](const auto& entry) { return entry.second.done.has_value(); });
      // Answers wait for the next check of the weights, unless nothing else is to be done, or too many wait.
      if (done > 0 && (passes_ >= settings_.weights || done == std::ssize(tickets_) || done >= 2 * capacity()))
        take_step();
      is_open &= served_.has_devices = !panel_->seats().empty();
    }
    log_->close();
    for (const Finding& fault : served_.findings)
      served_.unchecked[fault.seat->device.name] = unchecked_[fault.seat->rank];
    served_.seconds = watch.seconds();
    return served_;
  }

 private:
  void load() {
    group_.run_checked_at_length([&] {
      DecoderSizes for_checks = settings_.sizes;
      for_checks.cache = for_checks.context;
      workload_.emplace(model_.config, backend_, for_checks, settings_.op_digests, settings_.weights > 0,
                        [this](int64_t) -> const std::vector<Answered>& { return answers_; });
      batcher_.emplace(model_.config, backend_, workload_->weights(),
                       Batcher::Options{settings_.sizes,
                                        {settings_.op_digests, !settings_.divergence.empty(), settings_.protect},
                                        settings_.cache});
      upload();
    });
    if (group_.any(group_.share(workload_->replica(), 0) != workload_->replica()))
      throw SharedError(Exit::bad_input, model_.config.source +
                                             ": reads differently on some ranks than on others; no device is to blame");
    if (!settings_.protect.empty()) {
      console_.say("guard.protect: an estimated {:.1f}% more work{}", 100 * batcher_->guards().duplicated_share(),
                   settings_.coverage ? fmt::format(", which covered {:.1f}% of the campaign's visible faults",
                                                    100 * *settings_.coverage)
                                      : "");
    }
    if (!settings_.divergence.empty())
      usual_.emplace(model_.config, settings_.divergence, settings_.sizes.context, *batcher_, group_);
  }

  void upload() {
    workload_->restore(model_.state);
    batcher_->guards().copy_parameters();
  }

  /// Each device has a second batch waiting, to fill the places that come free within a round.
  int64_t capacity() const { return 2 * settings_.sizes.sequences * std::ssize(panel_->seats()); }

  std::map<int, int64_t> loads() const {
    std::map<int, int64_t> load;
    for (const auto& [number, ticket] : tickets_) load[ticket.rank] += ticket.done ? 0 : 1;
    return load;
  }

  /// Returns whether more may come.
  bool take_requests() {
    std::map<int, int64_t> load = loads();
    int64_t room = capacity();
    for (const auto& [rank, count] : load) room -= count;
    std::optional<std::vector<Request>> requests;
    const auto take = [&] {
      if (group_.index() == 0) requests = client_.take(std::max<int64_t>(room, 0), tickets_.empty());
    };
    tickets_.empty() ? group_.run_checked_at_length(take) : group_.run_checked(take);
    requests = group_.share(requests, 0);
    for (Request& request : requests.value_or(std::vector<Request>())) {
      const int rank = std::ranges::min(panel_->seats(), {}, [&](const Seat& s) {
                         return std::pair(load[s.rank], dealt_[s.rank]);
                       }).rank;
      ++load[rank];
      tickets_[++numbers_] = {std::move(request)};
      hand_out(numbers_, rank);
      // Counted for each device, so that every one has its share checked.
      tickets_[numbers_].must_check = is_sampled(++dealt_[rank], settings_.shadow);
    }
    return requests.has_value();
  }

  void hand_out(int64_t number, int rank) {
    Ticket& ticket = tickets_.at(number);
    ticket.rank = rank;
    ticket.done.reset();
    if (rank == group_.self().rank) batcher_->add(number, ticket.request);
  }

  void run_round() {
    backend_.announce(step_, group_.seats());
    std::vector<Completion> own;
    group_.run_checked([&] {
      for (int pass = 0; pass < kPassesARound && !batcher_->is_idle(); ++pass) append(own, batcher_->run_pass());
    });
    passes_ += kPassesARound;
    for (std::vector<Completion>& theirs : group_.gather(own)) {
      for (Completion& done : theirs) tickets_.at(done.number).done = std::move(done);
    }
  }

  /// One ticket's part in a step.
  struct Item {
    int64_t number;
    Guard checked_for;
    Divergent departure{};
  };

  void take_step() {
    std::vector<Item> items;
    const Assignment checks = plan_step(items);
    StepRecord record = workload_->attempt(group_, step_, checks);
    std::erase_if(record.ranks, [&](const RankRecord& rank) { return !panel_->has(rank.rank); });
    // An answer is no evidence, for or against anyone, until the weights and the cache are known to have been right.
    if (heal_proven_faults(record, items)) return;
    passes_ = 0;
    for (int32_t place = 0; const Item& item : items) {
      const Ticket& ticket = tickets_.at(item.number);
      record.microbatches.push_back({place++, ticket.rank, ticket.done->result});
    }
    Findings findings = judge_step(*panel_, {record, workload_->replica().state});
    append(record.rechecks, findings.rechecks);
    // A steady fault repeats itself, so a lone device's second try shows little.
    const bool has_checked_itself = panel_->seats().size() == 1 && !checks.empty();
    if (findings.faults.empty() && (has_checked_itself || !findings.doubts.empty())) {
      if (const std::vector<Finding> failed = fail_self_tests(); !failed.empty()) return convict(failed, items, {});
    }
    if (findings.is_quiet()) return give_out(std::move(record), items);
    for (Finding& fault : findings.faults) explain(fault, record, items);
    heal(findings, record, items);
  }

  std::vector<Finding> fail_self_tests() {
    std::vector<Finding> faults;
    const std::vector<std::string> failures = panel_->examine(step_, {});
    for (size_t i = 0; i < failures.size(); ++i) {
      if (failures[i].empty()) continue;
      faults.push_back({.seat = panel_->seats()[i],
                        .step = step_,
                        .guard = Guard::probe,
                        .evidence = "it fails its self-test at " + failures[i]});
    }
    return faults;
  }

  Assignment plan_step(std::vector<Item>& items) {
    answers_.clear();
    Assignment checks;
    std::map<int, int64_t> load;
    for (const auto& [number, ticket] : tickets_) {
      if (!ticket.done) continue;
      Item& item = items.emplace_back(Item{number, ticket.done->result.out_of_range ? Guard::range : Guard::shadow});
      const bool is_due = ticket.must_check || panel_->is_watched(ticket.rank) || item.checked_for == Guard::range;
      if (usual_) item.departure = usual_->departure_of(ticket.done->sizes);
      if (!is_due && item.departure.factor > settings_.departure) item.checked_for = Guard::divergence;
      if (is_due || item.checked_for == Guard::divergence) {
        checks.push_back({narrow<int>(answers_.size()), panel_->most_trusted(load, ticket.rank), false});
        ++load[checks.back().rank];
      }
      answers_.push_back({ticket.request, ticket.done->tokens, settings_.op_digests});
    }
    return checks;
  }

  bool heal_proven_faults(const StepRecord& record, const std::vector<Item>& items) {
    std::vector<Finding> faults;
    for (const Alarm& alarm : check_attempt(record)) faults.push_back(to_finding(alarm, step_, group_.seats()));
    std::set<int64_t> spoiled;
    for (const Item& item : items) {
      const Ticket& ticket = tickets_.at(item.number);
      if (!ticket.done->fault) continue;
      Finding& fault = faults.emplace_back(*ticket.done->fault);
      fault.seat = seat_of(group_.seats(), ticket.rank);
      fault.step = step_;
      fault.request = ticket.request.id;
      spoiled.insert(item.number);
    }
    if (faults.empty()) return false;
    convict(faults, items, spoiled);
    return true;
  }

  void explain(Finding& fault, const StepRecord& record, const std::vector<Item>& items) const {
    if (!fault.microbatch) return;
    const Item& item = items.at(*fault.microbatch);
    fault.request = tickets_.at(item.number).request.id;
    fault.guard = item.checked_for;
    std::vector<Execution> all = {record.microbatches.at(*fault.microbatch)};
    std::ranges::copy_if(record.rechecks, std::back_inserter(all),
                         [&](const Execution& e) { return e.microbatch == fault.microbatch; });
    const auto right = std::ranges::find_if(all, [&](const Execution& e) {
      return e.rank != fault.seat->rank &&
             std::ranges::count(fault.witnesses, seat_of(group_.seats(), e.rank).device.name) > 0;
    });
    for (const Execution& e : all) {
      const auto op =
          right != all.end() && e.rank == fault.seat->rank ? first_differing_op(e.result, right->result) : std::nullopt;
      if (op && fault.op.empty()) fault.op = workload_->addresses()[*op];
    }
  }

  /// No answer of a step with a dispute is given out. Those in dispute are made again, and the rest wait for the next.
  void heal(const Findings& findings, const StepRecord& record, const std::vector<Item>& items) {
    std::set<int64_t> disputed;
    for (const Execution& check : record.rechecks) {
      const Result& result = record.microbatches[check.microbatch].result;
      if (fingerprint(check.result) != fingerprint(result) || result.out_of_range)
        disputed.insert(items[check.microbatch].number);
    }
    for (const std::string& doubt : findings.doubts) console_.say("warning: step {}: {}", step_, doubt);
    require(!disputed.empty(), "a finding comes from a dispute");
    convict(findings.faults, items, disputed);
  }

  /// Counts the faults, and has the `spoiled` tickets answered anew. One fault may have reached a device's weights and
  /// all that it has in hand, and must not count twice, so a convicted device starts again.
  void convict(const std::vector<Finding>& faults, const std::vector<Item>& items, const std::set<int64_t>& spoiled) {
    std::set<int> start_again;
    for (Finding fault : by_culprit(faults)) {
      fault.in_replay = false;
      const Item* item = fault.microbatch ? &items.at(*std::exchange(fault.microbatch, {})) : nullptr;
      const bool is_quarantined = panel_->convict(fault.seat->rank);
      start_again.insert(fault.seat->rank);
      log_->note_fault(fault, is_quarantined,
                       item != nullptr && item->departure.factor > 1 ? &item->departure : nullptr);
      served_.findings.push_back(fault);
      served_.findings = by_culprit(served_.findings);
    }
    group_.run_checked_at_length([&] {
      if (!start_again.contains(group_.self().rank)) return;
      batcher_->clear();
      upload();
    });
    std::map<int, int64_t> load = loads();
    for (auto entry = tickets_.begin(); entry != tickets_.end();) {
      auto& [number, ticket] = *entry;
      const bool is_spoiled = spoiled.contains(number);
      if (panel_->seats().empty() || (is_spoiled && faults.empty() && ++ticket.tries == kMostTries)) {
        ++served_.unsettled;
        fail(ticket.request,
             panel_->seats().empty() ? "no sound device is left" : "the devices could not agree on its answer");
        entry = tickets_.erase(entry);
        continue;
      }
      if (is_spoiled || start_again.contains(ticket.rank)) {
        ticket.must_check = true;
        hand_out(number, panel_->most_trusted(load, std::nullopt));
        ++load[ticket.rank];
      }
      ++entry;
    }
  }

  void fail(const Request& request, const std::string& why) {
    ++served_.failed;
    group_.run_checked([&] {
      if (group_.index() == 0) client_.fail(request, why);
    });
  }

  void give_out(StepRecord record, const std::vector<Item>& items) {
    std::vector<bool> is_verified(items.size());
    for (const Execution& check : record.rechecks) {
      const Seat& maker = seat_of(group_.seats(), record.microbatches[check.microbatch].rank);
      if (!same_device(maker.device, seat_of(group_.seats(), check.rank).device)) is_verified[check.microbatch] = true;
    }
    record.answers = answers_;
    log_->append(record);
    for (size_t i = 0; i < items.size(); ++i) {
      const Execution& made = record.microbatches[i];
      if (items[i].departure.factor > settings_.departure) {
        ++served_.departures;
        log_->note_departure(step_, answers_[i].request, items[i].departure, is_verified[i]);
      }
      if (made.result.out_of_range) {
        fail(answers_[i].request, why_no_answer(answers_[i]));
        continue;
      }
      ++served_.answers;
      served_.tokens += std::ssize(answers_[i].tokens);
      ++(is_verified[i] ? served_.verified : unchecked_[made.rank]);
    }
    group_.run_checked_at_length([&] {
      for (size_t i = 0; i < items.size() && group_.index() == 0; ++i) {
        const Execution& made = record.microbatches[i];
        if (!made.result.out_of_range) client_.answer(answers_[i], seat_of(group_.seats(), made.rank), is_verified[i]);
      }
    });
    for (const Item& item : items) tickets_.erase(item.number);
    ++step_;
  }

  const SavedModel& model_;
  const ServerSettings& settings_;
  Client& client_;
  Group& group_;
  Backend& backend_;
  Console console_;
  std::optional<Inference> workload_;
  std::optional<Batcher> batcher_;
  std::optional<UsualActivations> usual_;
  std::optional<AnswerLog> log_;
  std::optional<Panel> panel_;
  std::map<int64_t, Ticket> tickets_;
  int64_t numbers_ = 0;
  /// By rank: the requests that it was dealt, and its answers that no other device checked.
  std::map<int, int64_t> dealt_, unchecked_;
  int64_t step_ = 1;
  /// Since the last step.
  int64_t passes_ = 0;
  /// Of the step in hand.
  std::vector<Answered> answers_;
  Served served_;
};

}  // namespace

Served serve(const SavedModel& model, const ServerRequest& request, Client& client, Group& group, Backend& backend) {
  return Server(model, request, client, group, backend).run();
}

}  // namespace lockstep
