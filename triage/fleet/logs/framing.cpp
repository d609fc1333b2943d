#include "triage/fleet/logs/framing.h"

#include <boost/algorithm/string/replace.hpp>
#include <ctime>
#include <set>

#include "kernels/devices/hosts.h"
#include "kernels/support/text.h"
#include "kernels/support/value.h"
#include "triage/fleet/logs/messages.h"
#include "triage/fleet/logs/stamps.h"

namespace lockstep::fleet {
namespace {

constexpr size_t kMostAnsweringHosts = 1 << 17;
constexpr size_t kExampleBytes = 100, kLongestEntry = 4096;

std::string without_colours(Text line) {
  std::string plain;
  for (; has(line, "\x1b["); line.remove_prefix(std::min(line.find_first_not_of("0123456789;"), line.size() - 1) + 1)) {
    plain += line.substr(0, line.find("\x1b["));
    line = after(line, "\x1b[");
    if (line.empty()) break;
  }
  return plain.append(line);
}

/// The journal gives a message that is not plain text as a list of its bytes.
std::string field_text(const Value& value) {
  if (value.kind() == Value::Kind::text) return value.text();
  if (value.kind() != Value::Kind::list) return value.is_null() ? "" : to_json(value);
  std::string text;
  for (const Value& byte : value.items()) text += static_cast<char>(byte.integer());
  return text;
}

std::optional<std::vector<std::string>> listed_hosts(Text word) {
  try {
    const std::vector<std::string> hosts = expand_host_list(word);
    return !hosts.empty() && std::ranges::all_of(hosts, is_host_name) ? std::optional(hosts) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

LogHost guess_host(const Path& log) {
  static const std::set<std::string> common = {"dmesg",  "messages", "syslog", "kern",
                                               "kernel", "journal",  "log",    "var"};
  for (Path path = log; path.has_filename(); path = path.parent_path()) {
    if (!common.contains(std::string(until(path.filename().string(), "."))) && path.filename() != "." &&
        path.filename() != "..")
      return {path == log ? path.stem() : path.filename(), true};
  }
  return {log.stem(), true};
}

LogFraming::LogFraming(LogHost host, std::function<void(const KernelMessage&)> take)
    : default_host_(std::move(host)), hosts_{default_host_}, take_(std::move(take)), now_(std::time(nullptr)) {}

void LogFraming::read_line(Text line) {
  ++number_;
  // A log that was copied from a terminal has colours, and one from a web page no-break spaces.
  std::string plain = has(line, "\x1b") || has(line, "\u00a0") ? without_colours(line) : "";
  boost::replace_all(plain, "\u00a0", " ");
  if (!plain.empty()) line = plain;
  // Logs that were joined may each have had a byte-order mark.
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (trimmed(line).empty()) return end_entry(hosts_.front());
  if (read_collector_line(trimmed(line))) return;
  for (const LogHost& host : hosts_) {
    if (read_framed(line, host)) continue;
    if (read_labelled(line)) return;
    read_bare(line, host);
  }
}

/// What the tool that collected the log says itself.
bool LogFraming::read_collector_line(Text line) {
  const auto follow = [&](const std::vector<std::string>& names) {
    hosts_.clear();
    for (const std::string& name : names) {
      hosts_.push_back({name});
      expect_from(name);
    }
    return true;
  };
  // dshbak and clush -b put the hosts between two rules.
  const bool is_rule = line.size() >= 8 && line[0] == '-' && line.find_first_not_of('-') == kNowhere;
  const std::optional<std::string> heading = std::exchange(heading_, std::nullopt);
  if (is_rule && heading) return follow(*listed_hosts(*heading));
  if (std::exchange(follows_rule_, is_rule) && !is_rule && (!has(line, " ") || line.ends_with(')')) &&
      listed_hosts(until(line, " "))) {
    heading_ = until(line, " ");
    return true;
  }
  if (is_rule) return true;
  if (line.starts_with("-- ")) {
    if (line.starts_with("-- Boot ") || line.starts_with("-- Reboot")) take_({.text = kBootMark, .host = ""});
    return line.ends_with(" --");
  }
  if (line.starts_with("==> ") && line.ends_with(" <==") && line.size() > 8) {
    hosts_ = {default_host_.is_guess ? guess_host(line.substr(4, line.size() - 8)) : default_host_};
    return true;
  }
  // journalctl -o verbose begins each entry with its time and its cursor.
  if (line.ends_with(']') && has(line, " [s=") && has(line, ";i=")) {
    end_entry(hosts_.front());
    const std::string header = fmt::format("{} kernel:", line.substr(0, line.find(" [s=")));
    KernelMessage dated{.text = header, .host = {}};
    if (take_syslog_header(dated, entry_.is_kernels, now_)) entry_.unix_time = dated.unix_time;
    return true;
  }
  Text rest = line;
  const Text first = take_word(rest);
  const bool is_pssh = first.starts_with('[') && begins_like(rest, " 99:99:99 [");
  if (is_pssh || (rest.starts_with(" | ") && has_any(rest, {">>", "=> {"}) && is_host_name(first))) {
    const Text name = is_pssh ? until(after(rest, "] "), " :") : first;
    if (has_any(rest, {"[FAILURE]", "| FAILED", "| UNREACHABLE"})) note(failed_, line);
    return follow({std::string(has(name, "@") ? after(name, "@") : name)});
  }
  if (first.starts_with("pdsh@") || first == "clush:" || first == "ssh:" || first == "gzip:" || first == "xz:" ||
      first == "dmesg:" || line.starts_with("srun: error:")) {
    note(failed_, line);
    return true;
  }
  return false;
}

/// pdsh, clush, parallel --tag and grep put a host or file before each line, and srun and mpirun a task.
bool LogFraming::read_labelled(Text line) {
  line = trimmed(line);
  const Text label = until(line, ":\t ");
  if (label.empty() || label.size() == line.size() || line[label.size()] == ' ' || is_kernel_word(label)) return false;
  const Text rest = line.substr(label.size() + 1);
  const bool is_task = is_digits(label) || label.starts_with('[');
  const bool is_file = has(label, "/") || label.ends_with(".log") || label.ends_with(".txt") ||
                       (line[label.size()] == ':' && !rest.starts_with(' '));
  if (!is_task && !is_file && !is_host_name(label)) return false;
  LogHost host{std::string(label)};
  // grep -n numbers its lines, with no space after.
  if (is_task)
    host = is_digits(label) && is_file ? hosts_.front() : LogHost{"task-" + std::string(until(label, "<")), true};
  if (is_file && !is_task) host = default_host_.is_guess ? guess_host(label) : default_host_;
  const auto answer = answers_.find(label);
  if (has_any(rest.substr(0, 16), {"dmesg: ", "ssh: ", "bash: ", "sudo: ", "Permission den", "-- No entries"})) {
    if (!has(rest, "-- No entries")) note(failed_, line);
    expect_from(host.name);
    return true;
  }
  if (read_framed(rest, host)) {
    if (!is_file) expect_from(host.name);
    return true;
  }
  if (answer == answers_.end() && !is_event(trimmed(rest))) return false;
  // With no stamp after it, a label may as well be a program's name.
  host.is_guess |= answer == answers_.end();
  read_bare(rest, host);
  return true;
}

bool LogFraming::read_framed(Text line, const LogHost& host) {
  if (read_structured(line, host)) return true;
  KernelMessage message{.text = line, .host = {}};
  bool is_kernels = true;
  const bool has_header = take_syslog_header(message, is_kernels, now_);
  if (has_header) {
    header_.host = message.host;
    header_.is_kernels = is_kernels;
    header_.unix_time = message.unix_time;
    header_from_ = host.name;
  }
  if (has_header && !is_kernels) {
    pass_over(line);
    return true;
  }
  if (has(message.text.substr(0, 20), "message repeated ")) message.text = after(message.text, "times: [");
  if (!take_dmesg_stamps(message, is_kernels) && !has_header) return false;
  if (!is_kernels) {
    pass_over(line);
    return true;
  }
  give(message, host);
  return true;
}

bool LogFraming::read_structured(Text line, const LogHost& host) {
  line = trimmed(line);
  if (line.starts_with('\x1e')) line.remove_prefix(1);
  if (line.empty()) return false;
  if (line[0] == '_' || line.starts_with("MESSAGE=")) {
    if (has(until(line, " "), "=")) take_field(until(line, "="), std::string(after(line, "=")), host);
    return has(until(line, " "), "=");
  }
  if (!has("{}[]\"", line.substr(0, 1))) return false;
  if (line.find_first_not_of("{}[], ") == kNowhere) {
    end_entry(host);
    is_json_open_ = line.ends_with('{');
    return true;
  }
  if (line[0] != '{' && (line[0] != '"' || !is_json_open_)) return false;
  if (line.ends_with('[')) return true;
  if (line.ends_with(',')) line.remove_suffix(1);
  const auto take_all = [&](const Value& entry) {
    for (const auto& [key, value] : entry.members()) take_field(key, field_text(value), host);
  };
  try {
    if (line[0] == '"') {
      take_all(parse_json(fmt::format("{{{}}}", line), "a line"));
      return true;
    }
    bool has_list = false;
    parse_members(line, [&](Text key, const Value& value) {
      has_list |= value.is_null() && (key == "MESSAGE" || key == "dmesg");
      if (!value.is_null()) take_field(key, field_text(value), host);
    });
    const Value whole = has_list ? parse_json(line, "a line") : Value::map();
    if (!whole["MESSAGE"].is_null()) entry_.message = field_text(whole["MESSAGE"]);
    for (const Value& entry : items_or_none(whole["dmesg"])) {
      take_all(entry);
      end_entry(host);
    }
    const bool is_known = has_list || entry_.message;
    end_entry(host);
    return is_known;
  } catch (const Error&) {
    entry_ = {};
    if (begins_like(line, "{9}[") || begins_like(line, "{99}[")) return false;  // The firmware numbers its reports so.
    note(lost_, line);
    return true;
  }
}

void LogFraming::take_field(Text key, const std::string& value, const LogHost& host) {
  if (key == "MESSAGE" || key == "msg") {
    if (entry_.message) end_entry(host);
    entry_.message = value;
  }
  if (key == "_HOSTNAME") entry_.host = value;
  if (key == "_TRANSPORT") entry_.is_kernels &= value == "kernel";
  if (key == "SYSLOG_FACILITY") entry_.is_kernels &= value == "0";
  if (key == "fac") entry_.is_kernels = value == "kern";
  if (key == "pri" && is_digits(value)) entry_.is_kernels = leading_number(value) < 8;
  if (key == "__REALTIME_TIMESTAMP" && is_digits(value)) entry_.unix_time = leading_number(value).value_or(0) / 1000000;
  if (key == "time") entry_.uptime_seconds = parse_real(value);
}

void LogFraming::end_entry(const LogHost& host) {
  const Entry entry = std::exchange(entry_, {});
  if (!entry.message) return;
  if (!entry.is_kernels) return pass_over(*entry.message);
  give({*entry.message, entry.host, false, entry.unix_time, entry.uptime_seconds}, host);
}

/// As from dmesg -t and journalctl -o cat, or a further line of a message. Only its words can show that it is the
/// kernel's.
void LogFraming::read_bare(Text line, const LogHost& host) {
  const Text text = trimmed(line);
  const bool is_field = has(until(text, " "), "=") || (is_json_open_ && is_digits(until(text, ",")));
  const bool goes_on = line.starts_with("  ") && !is_field;
  if (goes_on && entry_.message && !is_json_open_) {
    if (entry_.message->size() < kLongestEntry) entry_.message->append(" ").append(text);
    return;
  }
  if (goes_on && header_from_ == host.name)
    return header_.is_kernels ? give({text, header_.host, false, header_.unix_time}, host) : pass_over(line);
  has_banner_ |= text.starts_with("Linux version ");
  if (has_banner_ || is_event(text) || text.starts_with("NVRM: ")) return give({.text = text, .host = {}}, host);
  if (quotes_fault(text)) return note(quoted_, line);
  if (!is_blank(line.empty() ? ' ' : line[0]) && !is_field) note(unknown_, line);
}

void LogFraming::give(KernelMessage message, const LogHost& host) {
  message.text = trimmed(message.text);
  if (message.host.empty() || message.host == "localhost" || message.host.starts_with("localhost.")) {
    message.host = host.name;
    message.is_host_guessed = host.is_guess;
  }
  ++kernel_lines_;
  ++known_lines_;
  if (!answers_.empty() || host.name != default_host_.name) {
    if (answers_.size() < kMostAnsweringHosts) answers_[host.name] = true;
  }
  if (has(message.text, " messages dropped") && message.text.starts_with("** ")) note(lost_, message.text);
  if (quotes_fault(message.text) && !is_event(message.text) && !is_kernel_word(until(message.text, ":[ ")))
    note(quoted_, message.text);
  take_(message);
}

/// What other programs write about the kernel is not the kernel's word.
void LogFraming::pass_over(Text line) {
  ++known_lines_;
  if (quotes_fault(line)) note(quoted_, line);
  if (has_any(line, {"kmsg buffer overrun", "messages lost due to rate-limiting"}) ||
      (has(line, "Missed ") && has(line, " kernel messages")))
    note(lost_, line);
}

void LogFraming::note(Tally& tally, Text line) const {
  if (tally.count++ == 0) tally = {1, number_, std::string(trimmed(line).substr(0, kExampleBytes))};
}

void LogFraming::expect_from(const std::string& host) {
  if (answers_.size() < kMostAnsweringHosts) answers_.try_emplace(host, false);
}

std::vector<std::string> LogFraming::finish() {
  constexpr size_t kMostNamed = 5;
  end_entry(hosts_.front());
  std::vector<std::string> doubts, silent;
  const auto add = [&](const Tally& tally, Text what) {
    if (tally.count > 0)
      doubts.push_back(fmt::format("has {} {}; the first is line {}: {}", counted(tally.count, "line"), what,
                                   tally.line, tally.example));
  };
  if (kernel_lines_ == 0) doubts.emplace_back("has no line of the kernel's");
  if (kernel_lines_ > 0 && unknown_.count > known_lines_) add(unknown_, "of no known form");
  add(quoted_, "of a fault, in a form that is not the kernel's");
  add(lost_, "that is cut short, or says that messages were lost");
  add(failed_, "saying that the log could not be fetched");
  if (is_json_open_) doubts.emplace_back("ends in the middle of its JSON");
  for (const auto& [host, has_answered] : answers_) {
    if (!has_answered) silent.push_back(host);
  }
  const size_t count = silent.size();
  silent.resize(std::min(count, kMostNamed));
  if (count > 0)
    doubts.push_back(fmt::format("has no kernel's line from {}{}", join(silent, ", "),
                                 count > kMostNamed ? fmt::format(" and {} more", count - kMostNamed) : ""));
  return doubts;
}

}  // namespace lockstep::fleet
