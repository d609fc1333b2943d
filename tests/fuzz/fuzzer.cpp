// libFuzzer's entry, which tools/drills/fuzz.sh runs. FUZZ_READER names the reader, and FUZZ_CORPUS gets its seeds.
#include <algorithm>

#include "tests/fuzz/readers.h"

namespace lockstep::fuzz {
namespace {

const Reader& chosen() {
  const char* name = std::getenv("FUZZ_READER");
  const auto found = std::ranges::find(readers(), name != nullptr ? name : "", &Reader::name);
  if (found != readers().end()) return *found;
  for (const Reader& reader : readers()) std::puts(reader.name.c_str());
  std::exit(name != nullptr ? 2 : 0);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const std::vector<std::string> seeds = chosen().seeds();
  const char* corpus = std::getenv("FUZZ_CORPUS");
  for (size_t i = 0; corpus != nullptr && i < seeds.size(); ++i)
    write_atomically(Path(corpus) / std::to_string(i), seeds[i]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const Reader& reader = chosen();
  static const ScratchFolder folder;
  if (const auto complaint = try_reader(reader, {data, size}, folder.path())) {
    std::fprintf(stderr, "ERROR: a poor refusal: %s\n", complaint->c_str());
    std::abort();
  }
  return 0;
}

}  // namespace lockstep::fuzz
