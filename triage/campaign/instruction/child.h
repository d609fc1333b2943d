// Work in a copy of this process, which may crash, hang or scribble without harm to the campaign.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

namespace lockstep::campaign {

class Child {
 public:
  struct End {
    /// What the work returned, if it did.
    std::string answer;
    /// Otherwise "hang", "bad address", "illegal instruction", "arithmetic fault" or "abort".
    std::string cause;
  };

  /// The copy has only the calling thread, and shares neither files nor writable memory with anyone.
  explicit Child(const std::function<std::string()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t id() const { return id_; }
  /// Waits for the next stop or the end, and returns its status.
  int next_status();
  /// It hangs if it takes more than so much processor time from now on.
  End wait(double most_seconds);

 private:
  pid_t id_ = -1;
  int answer_ = -1;
  bool has_ended_ = false;
};

}  // namespace lockstep::campaign
