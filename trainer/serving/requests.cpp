#include "trainer/serving/requests.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <system_error>

#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr int64_t kUsualLength = 200;
const std::vector<std::string> kRequestKeys = {"id",          "prompt", "prompt_ids", "length",
                                               "temperature", "top_k",  "seed",       "ignore_eos"};

std::string excerpt(const Value& value) { return to_json(value).substr(0, 40); }

int64_t whole_number(const Value& value, std::string_view what, int64_t most) {
  // A table's library writes 5.0 in a column that has gaps.
  const bool is_whole =
      value.kind() == Value::Kind::real && value.real() == std::floor(value.real()) && std::abs(value.real()) < 1e15;
  const int64_t number = is_whole                               ? static_cast<int64_t>(value.real())
                         : value.kind() == Value::Kind::integer ? value.integer()
                                                                : -1;
  if (number < 0 || number > most) refuse("{} must be a whole number from 0 to {}, not {}", what, most, excerpt(value));
  return number;
}

void read_prompt(const Value& json, TextCodec& codec, Request& request) {
  const Value &text = json["prompt"], &ids = json["prompt_ids"];
  if (text.is_null() == ids.is_null()) refuse("a request needs either 'prompt' or 'prompt_ids'");
  if (!text.is_null() && text.kind() != Value::Kind::text) refuse("'prompt' must be a text, not {}", excerpt(text));
  if (!text.is_null()) return codec.set_text(request, text.text());
  if (ids.kind() != Value::Kind::list) refuse("'prompt_ids' must be a list of token ids, not {}", excerpt(ids));
  std::vector<int32_t> tokens(ids.items().size());
  std::ranges::transform(ids.items(), tokens.begin(),
                         [](const Value& id) { return whole_number(id, "a token id", INT32_MAX); });
  codec.set_ids(request, std::move(tokens));
}

void read_sampling(const Value& json, Sampling& sampling) {
  if (!json["seed"].is_null()) sampling.seed = whole_number(json["seed"], "'seed'", INT64_MAX);
  if (!json["top_k"].is_null()) sampling.top_k = whole_number(json["top_k"], "'top_k'", 1 << 24);
  const Value& temperature = json["temperature"];
  if (temperature.is_null()) return;
  if ((temperature.kind() != Value::Kind::real && temperature.kind() != Value::Kind::integer) || temperature.real() < 0)
    refuse("'temperature' must be a number, 0 or more, not {}", excerpt(temperature));
  sampling.temperature = temperature.real();
}

}  // namespace

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse("{}: {}", name_, std::generic_category().message(errno));
  if (path == "-" || !std::filesystem::is_directory(path)) return;
  close(descriptor_);
  refuse("{}: is a folder, and requests are a file of JSON lines", name_);
}

LineReader::~LineReader() { close(descriptor_); }

bool LineReader::fill(double wait_seconds) {
  pollfd readable{descriptor_, POLLIN, 0};
  if (has_ended_ || ::poll(&readable, 1, static_cast<int>(wait_seconds * 1e3)) <= 0) return false;
  std::array<char, 1 << 14> chunk{};
  const ssize_t got = read(descriptor_, chunk.data(), chunk.size());
  if (got < 0 && (errno == EINTR || errno == EAGAIN)) return false;
  if (got < 0) fail(Exit::failed, "{}: cannot be read: {}", name_, std::generic_category().message(errno));
  has_ended_ = got == 0;
  buffer_ += decoder_.decode({chunk.data(), static_cast<size_t>(got)});
  if (has_ended_ && !buffer_.empty()) buffer_ += '\n';
  return true;
}

std::optional<std::string> LineReader::next(double wait_seconds) {
  for (;;) {
    const size_t end = buffer_.find('\n');
    if (end == std::string::npos && buffer_.size() <= kMostLineBytes) {
      if (!fill(wait_seconds)) return std::nullopt;
      continue;
    }
    std::string line = buffer_.substr(0, std::min(end, kMostLineBytes + 1));
    buffer_.erase(0, end == std::string::npos ? end : end + 1);
    if (std::exchange(is_skipping_, end == std::string::npos)) {
      if (is_skipping_) return std::nullopt;  // An endless line must not keep the others from their answers.
      continue;
    }
    ++lines_;
    if (line.find_first_not_of(" \t\r") != std::string::npos) return line;
  }
}

void parse_request(const std::string& line, TextCodec& codec, int64_t context, Request& request) {
  if (line.size() > LineReader::kMostLineBytes) refuse("a line may have {} bytes at most", LineReader::kMostLineBytes);
  if (line.find('\0') != std::string::npos) refuse("holds a zero byte, so it is not UTF-8; save the requests as that");
  const Value json = parse_json(line, "the line", true);
  if (json.kind() != Value::Kind::map) refuse("a request is a JSON object on a line of its own");
  if (json["id"].kind() != Value::Kind::text && json["id"].kind() != Value::Kind::integer)
    refuse("a request needs an 'id', which is a text or a whole number");
  request.id = to_json(json["id"]);
  for (const auto& [key, value] : json.members()) {
    if (std::ranges::count(kRequestKeys, key) == 0)
      refuse("unknown key {}{}; a request has {}", excerpt(key), suggestion(key.substr(0, 40), kRequestKeys),
             join(kRequestKeys, ", "));
  }
  read_sampling(json, request.sampling);
  const Value& ignores = json["ignore_eos"];
  if (!ignores.is_null() && ignores.kind() != Value::Kind::boolean) refuse("'ignore_eos' must be true or false");
  if (ignores.is_null() || !ignores.boolean()) request.stops = codec.stops();
  read_prompt(json, codec, request);
  const int64_t room = context - std::ssize(request.prompt);
  request.length = json["length"].is_null() ? std::clamp<int64_t>(room, 1, kUsualLength)
                                            : whole_number(json["length"], "'length'", INT32_MAX);
  if (request.length > room) {
    refuse("a prompt of {} and an answer of {} are more than the {} tokens of infer.context", request.prompt.size(),
           request.length, context);
  }
}

}  // namespace lockstep
