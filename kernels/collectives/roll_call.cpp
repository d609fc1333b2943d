#include "kernels/collectives/roll_call.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/collectives/signals.h"
#include "kernels/support/text.h"

#include "kernels/support/format.h"

namespace lockstep {
namespace {

/// Words up to signals::kAll are sets of signals.
enum Word : uint8_t { ask_waiting = signals::kAll + 1, ask_resting, busy, waiting, ask_to_fail, speak, be_silent };

/// Shares of the time-out. Higher ranks call later, so that one call serves for all.
constexpr double kFirstCall = 0.5;
constexpr double kLastCall = 0.75;
constexpr double kVerdict = 0.9;
constexpr double kSilence = 0.1;
/// If nobody can be named, the error of a library that has the same time-out says more, and should come first.
constexpr double kDeadlock = 1.5;
constexpr double kLeastSilenceSeconds = 1;

std::string name_some(const std::vector<const Seat*>& seats) {
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(seats.size(), kMostNamed); ++i)
    names.push_back(fmt::format("rank {} on {}", seats[i]->rank, describe(seats[i]->device)));
  return join(names, ", ") + (seats.size() > kMostNamed ? fmt::format(" and {} more", seats.size() - kMostNamed) : "");
}

double width_of(size_t number) { return static_cast<double>(std::bit_width(number)); }

}  // namespace

RollCall::Waiting::Waiting(RollCall& call, const std::vector<Seat>& members, bool rests) : call_(call) {
  const std::scoped_lock lock(call_.mutex_);
  call_.wait_ = {&members, rests};
}

RollCall::Waiting::~Waiting() {
  const std::scoped_lock lock(call_.mutex_);
  call_.wait_ = {};
}

void RollCall::set_seats(std::vector<Seat> seats) {
  const std::scoped_lock lock(mutex_);
  seats_ = std::move(seats);
}

void RollCall::set_timeout(double seconds) {
  const std::scoped_lock lock(mutex_);
  timeout_seconds_ = seconds;
}

void RollCall::receive(Message message) {
  const std::scoped_lock lock(mutex_);
  const auto [from, word] = message;
  if (word <= signals::kAll && !wait_.rests) signals::note(word | signals::kPassedOn);
  if (word == ask_waiting || word == ask_resting) answer(from, word == ask_resting);
  if ((word == busy || word == waiting) && wait_.called_at) wait_.answers[from] = {std::nullopt, word == busy};
  if (word == ask_to_fail) send_({from, std::exchange(somebody_speaks_, true) ? be_silent : speak});
  if (word == speak || word == be_silent) is_first_to_fail_ = word == speak;
}

void RollCall::answer(int caller, bool caller_rests) {
  send_({caller, wait_.members != nullptr ? waiting : busy});
  // One that rests names only the silent, so it yields to one that waits. Of two alike, the lower rank goes on.
  const bool yields = caller_rests != wait_.rests ? wait_.rests : !wait_.called_at || caller < rank_;
  if (yields) wait_ = {wait_.members, wait_.rests, -timeout_seconds_ * (kDeadlock - kFirstCall)};
}

void RollCall::ask(int rank) {
  wait_.answers[rank].asked_at = wait_.seconds;
  send_({rank, wait_.rests ? ask_resting : ask_waiting});
}

void RollCall::call_the_roll() {
  wait_.called_at = wait_.seconds;
  wait_.answers.resize(seats_.size());
  for (const Seat& seat : seats_) {
    if (seat.rank != rank_) ask(seat.rank);
  }
}

std::optional<std::string> RollCall::tick(double seconds) {
  const std::scoped_lock lock(mutex_);
  if (wait_.rests) pass_signals_on();
  if (wait_.members == nullptr || timeout_seconds_ <= 0) return std::nullopt;
  wait_.seconds += seconds;
  if (!wait_.called_at) {
    const double turn = kFirstCall + (kLastCall - kFirstCall) * width_of(rank_) / width_of(seats_.size());
    if (wait_.seconds >= turn * timeout_seconds_) call_the_roll();
    return std::nullopt;
  }
  // A member that was only slow must not be named along with one that hangs.
  for (const Seat& seat : *wait_.members) {
    if (const Answer& last = wait_.answers[seat.rank]; last.is_busy && !last.asked_at && !wait_.rests) ask(seat.rank);
  }
  return wait_.seconds >= kVerdict * timeout_seconds_ ? verdict() : std::nullopt;
}

std::optional<std::string> RollCall::verdict() {
  const double since = wait_.seconds - std::max(kSilence * timeout_seconds_, kLeastSilenceSeconds);
  if (*wait_.called_at > since) return std::nullopt;
  std::vector<const Seat*> named;
  for (const Seat& seat : seats_) {
    if (const auto& asked_at = wait_.answers[seat.rank].asked_at; asked_at && *asked_at <= since)
      named.push_back(&seat);
  }
  const std::string limit = fmt::format("within {} s (--timeout)", timeout_seconds_);
  if (!named.empty()) {
    const bool is_alone = named.size() + 1 == seats_.size();
    return fmt::format("no answer {} from {}: stopped, frozen or cut off{}", limit, name_some(named),
                       is_alone ? ", unless it is " + name_some({&seats_[rank_]}) + " that is cut off" : "");
  }
  if (wait_.rests) {
    wait_ = {wait_.members, true};
    return std::nullopt;
  }
  for (const Seat& seat : *wait_.members) {
    if (wait_.answers[seat.rank].is_busy) named.push_back(&seats_[seat.rank]);
  }
  if (!named.empty())
    return fmt::format("{} did not join the others {}: alive, but stuck in work or in I/O", name_some(named), limit);
  if (wait_.seconds < kDeadlock * timeout_seconds_) return std::nullopt;
  return fmt::format("an exchange among {} ranks did not finish {}, though all answer and wait; try lockstep links",
                     wait_.members->size(), limit);
}

void RollCall::pass_signals_on() {
  const int set = signals::take();
  if (set == 0 || (set & signals::kPassedOn) != 0) return;
  for (const Seat& seat : seats_) {
    if (seat.rank != rank_) send_({seat.rank, set});
  }
}

void RollCall::ask_to_speak() { send_({0, ask_to_fail}); }

std::optional<bool> RollCall::is_first_to_fail() {
  const std::scoped_lock lock(mutex_);
  return is_first_to_fail_;
}

}  // namespace lockstep
