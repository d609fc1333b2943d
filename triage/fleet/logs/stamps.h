// What dmesg and the syslog daemons put before a message.
#pragma once

#include "triage/fleet/logs/framing.h"

namespace lockstep::fleet {

/// Takes dmesg's or /dev/kmsg's level and times off `message.text`, and says whether it had any. `is_kernels` becomes
/// false if they show that a program wrote it.
bool take_dmesg_stamps(KernelMessage& message, bool& is_kernels);

/// The same for a header of syslog or journalctl, whose host it takes too. `now` settles the year.
bool take_syslog_header(KernelMessage& message, bool& is_kernels, int64_t now);

}  // namespace lockstep::fleet
