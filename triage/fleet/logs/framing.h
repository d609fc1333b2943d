// Finds the kernel's messages, with their host and time, in a log as dmesg, journalctl, syslog or a parallel shell
// wrote it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kernels/support/file.h"
#include "triage/fleet/logs/scanning.h"

namespace lockstep::fleet {

struct LogHost {
  std::string name;
  /// It comes from such as a file's name, and may be no host's at all.
  bool is_guess = false;
};

/// From a log's name, or from its folder's if the name is one that every host's log has.
LogHost guess_host(const Path& log);

struct KernelMessage {
  Text text;
  Text host;
  bool is_host_guessed = false;
  /// A date without a year is taken for the latest such, and every zone for UTC.
  std::optional<int64_t> unix_time{};
  /// Since the machine started.
  std::optional<double> uptime_seconds{};
};

/// For one log.
class LogFraming {
 public:
  /// `host` is for lines that name none. `take` gets the kernel's messages in their order.
  LogFraming(LogHost host, std::function<void(const KernelMessage&)> take);

  void read_line(Text line);
  /// Ends the log. Each item completes a sentence that begins with the log's name, and says why it cannot be called
  /// clean.
  std::vector<std::string> finish();
  int64_t kernel_lines() const { return kernel_lines_; }

 private:
  /// Of one kind of line: how many, and the first.
  struct Tally {
    int64_t count = 0;
    int64_t line = 0;
    std::string example;
  };
  /// The fields of an entry of the journal or of dmesg --json.
  struct Entry {
    std::optional<std::string> message;
    std::string host;
    bool is_kernels = true;
    std::optional<int64_t> unix_time;
    std::optional<double> uptime_seconds;
  };

  bool read_collector_line(Text line);
  bool read_labelled(Text line);
  bool read_framed(Text line, const LogHost& host);
  bool read_structured(Text line, const LogHost& host);
  void read_bare(Text line, const LogHost& host);
  void take_field(Text key, const std::string& value, const LogHost& host);
  void end_entry(const LogHost& host);
  void give(KernelMessage message, const LogHost& host);
  void pass_over(Text line);
  void note(Tally& tally, Text line) const;
  void expect_from(const std::string& host);

  LogHost default_host_;
  /// Those whose output follows: one, or under dshbak and clush -b all that gave the same.
  std::vector<LogHost> hosts_;
  std::function<void(const KernelMessage&)> take_;
  int64_t now_;
  int64_t number_ = 0, kernel_lines_ = 0, known_lines_ = 0;
  bool follows_rule_ = false, has_banner_ = false, is_json_open_ = false;
  std::optional<std::string> heading_;
  Entry entry_;
  /// The header of the last line that had one, for the indented lines that go on from it, and whose output that was.
  Entry header_;
  std::string header_from_;
  Tally unknown_, quoted_, lost_, failed_;
  /// Whether a parallel shell brought any line of its kernel's.
  std::map<std::string, bool, std::less<>> answers_;
};

}  // namespace lockstep::fleet
