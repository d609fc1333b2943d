#include "checkpoint/state/stored_state.h"

#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <memory>

namespace lockstep {
namespace {

/// A share of what this process may have open.
size_t most_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<size_t>(limit.rlim_cur / 4, 1, 256);
}

class ExtentReader {
 public:
  ExtentReader(StoredState stored, bool holds_files) : stored_(std::move(stored)) {
    if (!holds_files || stored_.files.size() > most_open_files()) return;
    for (size_t number = 0; number < stored_.files.size(); ++number) file(static_cast<int64_t>(number));
  }

  void read(int64_t part, Span span, std::span<float> values) {
    require(span.first >= 0 && span.end() <= stored_.parameters(), "a range lies in its state");
    auto extent =
        std::ranges::upper_bound(stored_.extents, span.first, {}, [](const Extent& e) { return e.span.end(); });
    for (; extent != stored_.extents.end() && extent->span.first < span.end(); ++extent) {
      const Span own = overlap(extent->span, span);
      file(extent->file)
          .read(extent->first_bytes.at(part) + (own.first - extent->span.first) * size_of(Type::fp32),
                std::as_writable_bytes(values.subspan(own.first - span.first, own.count)));
    }
  }

 private:
  const File& file(int64_t number) {
    if (const auto known = files_.find(number); known != files_.end()) return known->second;
    if (files_.size() >= most_open_files()) files_.clear();
    return files_.emplace(number, File::open(stored_.files.at(number), Exit::failed)).first->second;
  }

  StoredState stored_;
  std::map<int64_t, File> files_;
};

}  // namespace

Digest StoredState::digest() const {
  Digest total = 0;
  for (const Extent& extent : extents) {
    for (const Digest digest : extent.digests) total += digest;
  }
  return state_digest(total, scalars);
}

Digest StoredState::weights_digest() const {
  Digest total = 0;
  for (const Extent& extent : extents) total += extent.digests[0];
  return total;
}

StateSource StoredState::source(bool holds_files) const {
  return {scalars, parameters(),
          std::bind_front(&ExtentReader::read, std::make_shared<ExtentReader>(*this, holds_files)), weights_digest()};
}

void StoredState::check_values() const {
  const StateSource state = source();
  std::vector<float> values;
  for (const Extent& extent : extents) {
    std::array<Digest, HostState::kParts> digests{};
    for_state_chunks(extent.span, [&](int64_t part, Span chunk) {
      values.resize(chunk.count);
      state.read(part, chunk, values);
      digests.at(part) += digest_on_host(values, part * state.parameters + chunk.first);
    });
    if (digests != extent.digests) {
      fail(Exit::damaged, "{}: the values of parameters {} to {} fail their digest", files[extent.file],
           extent.span.first, extent.span.end() - 1);
    }
  }
}

}  // namespace lockstep
