#include "triage/replay/bookmark.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "kernels/support/hash.h"

namespace lockstep {
namespace {

/// Changes with the fields of `Evidence`. A bookmark is scratch, and an older one is passed over.
constexpr uint64_t kLayout = 4;

struct Entry {
  Digest chain = 0;
  Evidence evidence;
  auto fields() { return std::tie(chain, evidence); }
};

Path state_folder() {
  if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state == '/') return state;
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? Path(home) / ".local/state" : Path();
}

}  // namespace

Bookmark::Bookmark(const RecordedRun& subject, const Console& console) : subject_(subject), console_(console) {
  const TriageRequest& request = subject.request;
  std::error_code ignored;
  const Digest key =
      hash_bytes(pack(std::filesystem::weakly_canonical(request.target, ignored).string(),
                      subject.ledger->launches().front().unix_time, request.steps, request.rank, request.drill));
  if (const Path folder = state_folder(); !folder.empty()) path_ = folder / "lockstep" / ("triage-" + hex(key));
}

Digest Bookmark::chain_of(const Stretch& stretch) const {
  const Ledger& ledger = *subject_.ledger;
  // A step that was redone on other devices may have the same chain, and is other evidence.
  return hash_bytes(pack(ledger.chain_at(std::min(stretch.last, ledger.last_step())), ledger.step(stretch.last)));
}

std::vector<Evidence> Bookmark::read(const std::vector<Stretch>& stretches) const {
  std::vector<Evidence> done;
  if (std::error_code ignored; subject_.request.afresh || !std::filesystem::exists(path_, ignored)) return done;
  try {
    const std::string text = read_input(path_, int64_t{1} << 32);
    const auto bytes = std::as_bytes(std::span(text));
    const auto hash = unpack<Digest>(bytes);
    if (hash != hash_bytes(bytes.subspan(sizeof hash), kLayout)) fail(Exit::damaged, "it fails its hash");
    std::map<int64_t, int64_t> ends;
    for (const Stretch& stretch : stretches) ends[stretch.checkpoint] = stretch.last;
    for (const Entry& entry : unpack<std::vector<Entry>>(bytes.subspan(sizeof hash))) {
      const Stretch& stretch = entry.evidence.stretch;
      if (stretch.steps() == 0 || (ends[stretch.checkpoint] == stretch.last && entry.chain == chain_of(stretch)))
        done.push_back(entry.evidence);
    }
  } catch (const Error& error) {
    console_.say("note: starting afresh, since {} cannot be used: {}", path_.string(), error.what());
  }
  return done;
}

bool Bookmark::write(const std::vector<Evidence>& done) const {
  std::vector<Entry> entries;
  for (const Evidence& evidence : done) {
    // What stayed in doubt gets another try, perhaps on better devices.
    if (!evidence.is_cut_short && evidence.doubts.empty() && evidence.stretch.steps() > 0) {
      entries.push_back({chain_of(evidence.stretch), evidence});
      continue;
    }
    // What it showed against the witnesses is not forgotten.
    Evidence against{.stretch = {-1, -1}, .discredited = evidence.discredited, .findings = evidence.findings};
    std::erase_if(against.findings, [](const Finding& finding) { return !finding.in_replay; });
    if (!against.discredited.empty() || !against.findings.empty()) entries.push_back({0, against});
  }
  if (entries.empty() || path_.empty()) return false;
  const Bytes payload = pack(entries);
  Bytes bytes = pack(hash_bytes(payload, kLayout));
  bytes.insert(bytes.end(), payload.begin(), payload.end());
  try {
    make_folder(path_.parent_path());
    write_atomically(path_, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return true;
  } catch (const Error& error) {
    console_.say("warning: {}; this triage cannot be continued if it stops", error.what());
    return false;
  }
}

void Bookmark::remove() const {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace lockstep
