// Finding out whom a rank is waiting for. A thread beside each rank's own answers for it, so a rank that is stuck in
// its work says so, and one that is stopped or cut off says nothing. The same messages carry an idle rank's signals,
// and let one of several failing ranks speak for the job. No clock and no MPI is in here.
#pragma once

#include <functional>
#include <mutex>

#include "kernels/devices/device.h"

namespace lockstep {

class RollCall {
 public:
  /// `rank` is the other party's.
  struct Message {
    int rank = 0;
    int word = 0;
  };

  /// Lives while the rank waits for `members`. It may rest for any time, as long as all ranks answer.
  class Waiting {
   public:
    Waiting(RollCall& call, const std::vector<Seat>& members, bool rests = false);
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    ~Waiting();

   private:
    RollCall& call_;
  };

  /// `send` must not block.
  RollCall(int rank, std::function<void(Message)> send) : rank_(rank), send_(std::move(send)) {}
  /// Of all ranks.
  void set_seats(std::vector<Seat> seats);
  void set_timeout(double seconds);

  void receive(Message message);
  /// Lets time pass, and returns the reason to end the job, if there is one.
  std::optional<std::string> tick(double seconds);

  /// Asks rank 0 whether this rank is the first to fail. `is_first_to_fail` has the answer once it has come.
  void ask_to_speak();
  std::optional<bool> is_first_to_fail();

 private:
  struct Answer {
    /// When the question that is still open was put.
    std::optional<double> asked_at;
    bool is_busy = false;
  };
  struct Wait {
    const std::vector<Seat>* members = nullptr;
    bool rests = false;
    double seconds = 0;
    std::optional<double> called_at{};
    /// By rank.
    std::vector<Answer> answers{};
  };

  void answer(int caller, bool caller_rests);
  void ask(int rank);
  void call_the_roll();
  std::optional<std::string> verdict();
  void pass_signals_on();

  const int rank_;
  const std::function<void(Message)> send_;
  std::mutex mutex_;
  std::vector<Seat> seats_;
  double timeout_seconds_ = 0;
  Wait wait_;
  bool somebody_speaks_ = false;
  std::optional<bool> is_first_to_fail_;
};

}  // namespace lockstep
