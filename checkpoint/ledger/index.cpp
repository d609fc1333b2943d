#include "checkpoint/ledger/index.h"

#include "kernels/support/hash.h"

namespace lockstep {
namespace {

/// Seeds the file's hash, and changes with the fields. An index is made again from its ledger, so an older one is
/// passed over.
constexpr uint64_t kIndexLayout = 1;

}  // namespace

std::optional<LedgerIndex> LedgerIndex::read(const File& ledger) {
  try {
    const File file = File::open(path_beside(ledger.path()));
    Bytes bytes(std::min(file.size(), ledger.size()));
    file.read(0, bytes);
    const auto hash = unpack<uint64_t>(bytes);
    const auto payload = std::span(bytes).subspan(sizeof hash);
    if (hash != hash_bytes(payload, kIndexLayout)) return std::nullopt;
    auto index = unpack<LedgerIndex>(payload);
    return has_frame_before(ledger, index.end) ? std::optional(std::move(index)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void LedgerIndex::write(const Path& ledger) const {
  const Bytes payload = pack(*this);
  Bytes bytes = pack(hash_bytes(payload, kIndexLayout));
  bytes.insert(bytes.end(), payload.begin(), payload.end());
  write_atomically(path_beside(ledger), {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace lockstep
