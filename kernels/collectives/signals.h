// The signals that ask a job to checkpoint or to stop. A handler only notes them.
#pragma once

namespace lockstep::signals {

/// Bits of a set. `passed_on` marks those that an idle rank got.
constexpr int kCheckpoint = 1;
constexpr int kTerminate = 2;
constexpr int kInterrupt = 4;
constexpr int kPassedOn = 8;
constexpr int kOther = 16;
constexpr int kAll = 31;

/// From now on the signals of schedulers and terminals are only noted, and a reader of the output may go away. A second
/// SIGINT or SIGQUIT ends the process as usual.
void begin_noting();
void note(int set);
/// What was noted since the last call.
int take();

}  // namespace lockstep::signals
