// Requests as lines of JSON, from a file or a pipe. Only as many are read as can be taken on.
#pragma once

#include "kernels/support/unicode.h"
#include "trainer/serving/text_codec.h"

namespace lockstep {

class LineReader {
 public:
  static constexpr size_t kMostLineBytes = 1 << 20;

  /// `-` is standard input.
  explicit LineReader(const std::string& path);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// The next line that is not blank, if one comes in time. One that is too long is cut after one byte too many.
  std::optional<std::string> next(double wait_seconds);
  bool has_ended() const { return has_ended_ && buffer_.empty(); }
  /// FILE:LINE of the last one.
  std::string place() const { return fmt::format("{}:{}", name_, lines_); }

 private:
  bool fill(double wait_seconds);

  std::string name_;
  int descriptor_;
  TextDecoder decoder_;
  std::string buffer_;
  int64_t lines_ = 0;
  /// The rest of a line that was too long is still to come.
  bool is_skipping_ = false;
  bool has_ended_ = false;
};

/// Fills in `request`, its id first, or refuses the line. A prompt and its answer may have `context` tokens together.
void parse_request(const std::string& line, TextCodec& codec, int64_t context, Request& request);

}  // namespace lockstep
