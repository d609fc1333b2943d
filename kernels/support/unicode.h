// Turns the bytes of a user's file into UTF-8. ICU stays behind this file.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace lockstep {

/// The bytes are UTF-8 unless a byte-order mark says otherwise. That mark is dropped, and bad bytes become U+FFFD.
class TextDecoder {
 public:
  TextDecoder();
  ~TextDecoder();
  /// Takes the next bytes, in pieces of any size but the first, which must hold the mark. None end the text.
  std::string decode(std::string_view bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A whole text, with every line ended by LF.
std::string decode_text(std::string_view bytes);

}  // namespace lockstep
