#include "tests/fuzz/readers.h"

#include <random>

#include "tests/support.h"

namespace lockstep::fuzz {
namespace {

constexpr int kCases = 600;

std::string mutated(std::string input, std::mt19937_64& draw) {
  static const std::vector<std::string> kPieces = {"0",
                                                   "-1",
                                                   "1e308",
                                                   "9223372036854775807",
                                                   "4294967296",
                                                   "null",
                                                   "[]",
                                                   "{}",
                                                   "\"\"",
                                                   "\n",
                                                   ": ",
                                                   "\xff\xff\xff\x7f",
                                                   "\xff\xff\xff\xff\xff\xff\xff\xff",
                                                   std::string(4, '\0')};
  for (uint64_t edits = 1 + draw() % 3; edits > 0 && !input.empty(); --edits) {
    const size_t at = draw() % input.size();
    const std::string& piece = kPieces[draw() % kPieces.size()];
    const size_t number = std::min(input.find_first_of("0123456789", at), input.size());
    switch (draw() % 6) {
      case 0: input[at] = static_cast<char>(input[at] ^ (1 << draw() % 8)); break;
      case 1: input.replace(at, piece.size(), piece); break;
      case 2: input.erase(at, 1 + draw() % 40); break;
      case 3: input = input.substr(0, at) + input.substr(draw() % input.size()); break;
      default: input.replace(number, input.find_first_not_of("0123456789.", number) - number, piece);
    }
  }
  return input;
}

class Readers : public testing::TestWithParam<size_t> {};

TEST_P(Readers, TakeADamagedFileOrRefuseItByName) {
  const Reader& reader = readers()[GetParam()];
  const std::vector<std::string> seeds = reader.seeds();
  const TemporaryFolder folder;
  for (const std::string& seed : seeds) ASSERT_NO_THROW(reader.read(seed, folder.path()));
  std::mt19937_64 draw(1);
  for (int number = 0; number < kCases; ++number) {
    const std::string input = mutated(seeds[number % seeds.size()], draw);
    EXPECT_EQ(try_reader(reader, input, folder.path()).value_or(""), "") << "case " << number;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Readers, testing::Range(size_t{0}, readers().size()),
                         [](const auto& which) { return readers()[which.param].name; });

}  // namespace
}  // namespace lockstep::fuzz
