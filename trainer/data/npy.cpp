#include "trainer/data/npy.h"

#include <algorithm>

#include "kernels/support/bytes.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr int64_t kLongestNpyHeader = 1 << 16;

/// The header is a dictionary in Python, which with brackets for its tuples is one in YAML.
Value npy_header(std::string text, const std::string& path) {
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  Value header = parse_yaml(text, path + "'s header");
  if (header.kind() != Value::Kind::map || header["shape"].kind() != Value::Kind::list ||
      header["fortran_order"].kind() != Value::Kind::text)
    refuse("{}: its .npy header lacks 'shape' or 'fortran_order'", path);
  return header;
}

}  // namespace

Shard npy_shard(const File& file) {
  const std::string path = file.path();
  std::string start(std::min(file.size(), kLongestNpyHeader), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  if (!start.starts_with(kNpyMagic) || start.size() < 12) refuse("{}: byte 0 does not begin a .npy file", path);
  if (start[6] < 1 || start[6] > 3)
    refuse("{}: byte 6 holds .npy version {}, which is not 1, 2 or 3", path, int{start[6]});
  const auto after_version = std::as_bytes(std::span(start)).subspan(8);
  const int64_t first = start[6] == 1 ? 10 : 12;
  const int64_t length = start[6] == 1 ? int64_t{unpack<uint16_t>(after_version)} : unpack<uint32_t>(after_version);
  if (first + length > std::ssize(start))
    refuse("{}: is cut short, or its header of {} bytes is too long", path, length);
  const Value header = npy_header(start.substr(first, length), path);

  const std::string type = header["descr"].kind() == Value::Kind::text ? header["descr"].text() : "records";
  const auto is_one_of = [](char c, std::string_view some) { return some.find(c) != std::string_view::npos; };
  if (type.size() != 3 || !is_one_of(type[0], "<>|=") || !is_one_of(type[1], "iu") || !is_one_of(type[2], "1248"))
    refuse("{}: holds an array of '{}', and tokens are integers; save it with astype('uint16') or 'uint32'", path,
           type.substr(0, 20));
  Shard shard{file.path(), first + length, 1, type[2] - '0', type[1] == 'i', type[0] == '>'};
  int64_t long_sides = 0;
  for (const Value& side : header["shape"].items()) {
    // Python 2 wrote an L after a number.
    const int64_t size = side.kind() == Value::Kind::text
                             ? parse_integer(side.text().substr(0, side.text().find('L'))).value_or(-1)
                             : -1;
    if (size < 0 || Int128{shard.tokens} * size > (Int128{1} << 56))
      refuse("{}: its .npy header has an impossible shape", path);
    shard.tokens *= size;
    long_sides += size > 1 ? 1 : 0;
  }
  if (long_sides > 1 && header["fortran_order"].text() != "False")
    refuse("{}: is stored by columns (fortran_order); save numpy.ascontiguousarray of it", path);
  expect_size(file, shard.first_byte + shard.tokens * shard.token_bytes,
              fmt::format("its header promises {} tokens, and that", shard.tokens));
  return shard;
}

}  // namespace lockstep
