#include "trainer/serving/settings.h"

#include "trainer/config/key_kinds.h"
#include "trainer/config/reader.h"

namespace lockstep {
namespace {

constexpr int64_t kLongestUsualContext = 4096;
constexpr int64_t kUsualCacheBytes = int64_t{1} << 31;

/// Takes the proposal of the campaign's first scenario that has this model's size and, if possible, its precision.
void take_proposal(ServerSettings& settings, const Config& config, const Path& folder) {
  const Path path = folder / "summary.json";
  const Value summary = parse_json(read_input(path, int64_t{1} << 28), path.string());
  const Value* chosen = nullptr;
  const int64_t parameters = Layout(config.model).size();
  try {
    const auto fits_best = [&](const Value& row) { return row["precision"].text() == name_of(config.train.precision); };
    for (const Value& row : items_or_none(summary["duplication"])) {
      if (row["parameters"].integer() == parameters && (chosen == nullptr || (!fits_best(*chosen) && fits_best(row))))
        chosen = &row;
    }
    if (chosen == nullptr)
      refuse("proposes nothing for this model; run the campaign on it, with tensor trials of a task other than train");
    settings.protect.clear();
    for (const Value& glob : (*chosen)["guard.protect"].items()) settings.protect.push_back(glob.text());
    if (!(*chosen)["share"].is_null()) settings.coverage = (*chosen)["share"].real();
  } catch (const Error& error) {
    refuse("{}: {}", path.string(), error.what());
  }
}

}  // namespace

DecoderSizes sizes_for(const Config& config, int64_t sequences, int64_t context) {
  DecoderSizes sizes{.sequences = sequences, .context = context};
  const int64_t whole = round_up(context, sizes.page);
  sizes.rows = std::max(std::min(sizes.rows, sequences * context), sequences);
  sizes.cache = std::clamp(kUsualCacheBytes / (cache_width(config.model) * size_of(config.train.precision)), whole,
                           sequences * whole);
  return sizes;
}

ServerSettings read_server_settings(Config& config, const std::vector<std::string>& arguments) {
  using namespace key;
  using enum Scope;
  ServerSettings s;
  std::vector<Key> keys = {
      integer("infer.batch", launch, s.sizes.sequences, 1, 4096),
      integer("infer.context", launch, s.sizes.context, 2, std::max<int64_t>(config.model.positions, 2)),
      integer("infer.page", launch, s.sizes.page, 1, 4096),
      integer("infer.cache", launch, s.sizes.cache, 1, int64_t{1} << 30),
      real("guard.shadow", launch, s.shadow, 0, 1),
      integer("guard.weights", launch, s.weights, 0, 1 << 16),
      boolean("guard.cache", launch, s.cache),
      paths("guard.divergence", s.divergence),
      real("guard.departure", launch, s.departure, 1, 1e6),
      globs("guard.protect", s.protect),
      program("guard.on_event", s.on_event),
      boolean("ledger.tensors", launch, s.op_digests)};
  for (const Key& key : keys_of(config)) {
    if (key.name == "train.precision" || key.name == "train.math" || key.name == "data.format") keys.push_back(key);
  }
  std::map<std::string, std::string> places;
  KeyReader(keys, places).set_arguments(arguments);
  for (const auto& [name, place] : places) config.places[name] = place;
  if (!places.contains("data.format")) config.data.format = DataFormat::automatic;
  if (config.train.math == Math::tensor_core) config.train.math = Math::portable;
  check_math(config);

  const DecoderSizes asked = s.sizes;
  s.sizes = sizes_for(config, asked.sequences,
                      asked.context > 0 ? asked.context : std::min(config.model.positions, kLongestUsualContext));
  s.sizes.page = asked.page;
  const int64_t pages = divide_up(s.sizes.context, asked.page);
  if (asked.cache > 0 && asked.cache < s.sizes.context)
    refuse("{}: the cache must hold the {} positions of infer.context", places["infer.cache"], s.sizes.context);
  s.sizes.cache = std::max(asked.cache > 0 ? asked.cache : s.sizes.cache, pages * asked.page);
  if (s.protect.size() == 1 && std::filesystem::is_directory(s.protect.front()))
    take_proposal(s, config, s.protect.front());
  return s;
}

}  // namespace lockstep
