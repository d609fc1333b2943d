#include "kernels/support/unicode.h"

#include <unicode/ucnv.h>

#include <array>

#include "kernels/support/error.h"

namespace lockstep {

struct TextDecoder::State {
  icu::LocalUConverterPointer from, to;
  std::array<UChar, 1024> pivot{};
  UChar *pivot_source = pivot.data(), *pivot_target = pivot.data();
};

TextDecoder::TextDecoder() : state_(std::make_unique<State>()) {}
TextDecoder::~TextDecoder() = default;

std::string TextDecoder::decode(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  State& s = *state_;
  const bool is_last = bytes.empty();
  if (is_last) bytes = "";
  if (s.from.isNull()) {
    int32_t mark = 0;
    const char* marked = ucnv_detectUnicodeSignature(bytes.data(), narrow<int32_t>(bytes.size()), &mark, &status);
    s.from.adoptInstead(ucnv_open(marked != nullptr ? marked : "UTF-8", &status));
    s.to.adoptInstead(ucnv_open("UTF-8", &status));
    bytes.remove_prefix(mark);
  }
  // A byte becomes three at most, and a few may be left from before.
  std::string text(3 * bytes.size() + 16, '\0');
  char* target = text.data();
  const char* source = bytes.data();
  ucnv_convertEx(s.to.getAlias(), s.from.getAlias(), &target, target + text.size(), &source, source + bytes.size(),
                 s.pivot.data(), &s.pivot_source, &s.pivot_target, s.pivot.data() + s.pivot.size(), 0,
                 static_cast<UBool>(is_last), &status);
  if (U_FAILURE(status) != 0) refuse("the text is in an encoding that cannot be read: {}", u_errorName(status));
  text.resize(target - text.data());
  return text;
}

std::string decode_text(std::string_view bytes) {
  TextDecoder decoder;
  std::string text = decoder.decode(bytes), lines;
  text += decoder.decode({});
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') lines += text[i] == '\r' ? '\n' : text[i];
  }
  return lines;
}

}  // namespace lockstep
