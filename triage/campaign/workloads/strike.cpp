#include "triage/campaign/workloads/strike.h"

#include <algorithm>
#include <cmath>

#include "kernels/numbers/philox.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"

namespace lockstep::campaign {
namespace {

bool is_wanted(const Settings& settings, const Place& place) {
  const auto matches = [&](const std::string& glob) {
    return matches_glob(glob, place.address) || (!place.name.empty() && matches_glob(glob, place.name));
  };
  return (settings.targets.empty() || std::ranges::count(settings.targets, place.target) > 0) &&
         (settings.ops.empty() || std::ranges::any_of(settings.ops, matches));
}

}  // namespace

std::vector<int64_t> draw_bits(const Damage& damage, int64_t width, int64_t exponent_bits, Dice& dice) {
  std::vector<int64_t> pool, bits;
  for (const int64_t bit : damage.chosen) {
    if (std::ranges::count(pool, bit % width) == 0) pool.push_back(bit % width);
  }
  const bool in_exponent = damage.bits == Bits::exponent && width > 1;
  for (int64_t i = 0; damage.chosen.empty() && i < (in_exponent ? exponent_bits : width); ++i)
    pool.push_back(in_exponent ? width - 2 - i : i);
  while (std::ssize(bits) < damage.width && !pool.empty()) {
    const auto drawn = pool.begin() + dice.below(std::ssize(pool));
    bits.push_back(*drawn);
    pool.erase(drawn);
  }
  return bits;
}

void describe_bits(const std::vector<int64_t>& bits, Effect effect, Value& record) {
  record.set("bit", std::ranges::max(bits));
  if (bits.size() > 1) record.set("bits", Value::list_of(bits));
  if (effect != Effect::flip) record.set("effect", effect == Effect::stuck0 ? "stuck0" : "stuck1");
}

Dice::Dice(int64_t seed, const std::string& trial) : key_(hash_bytes(std::as_bytes(std::span(trial)), seed)) {}

int64_t Dice::below(int64_t count) {
  return static_cast<int64_t>(random_bits(key_, Purpose::testing, 0, thrown_++)[0] % count);
}

Fault Strike::as_fault(const std::string& device, int64_t step) const {
  Fault fault;
  fault.device = device;
  fault.op = place.address;
  fault.bits = bits;
  fault.effect = effect;
  fault.element = place.first + element;
  fault.steps = {step, step};
  fault.count = 1;
  fault.seed = step;
  return fault;
}

void Strike::describe(Value& record) const {
  merge(record, Value::map({{"target", name_of(place.target)},
                            {"op", place.address},
                            {"tensor", null_if_empty(place.name)},
                            {"kind", place.kind},
                            {"layer", place.layer},
                            {"type", lockstep::name_of(place.tensor.type)},
                            {"element", place.first + element}}));
  describe_bits(bits, effect, record);
}

Strike draw_strike(const Settings& settings, const Scenario& scenario, const Specimen& specimen, const Damage& damage,
                   Dice& dice) {
  std::map<Target, std::vector<const Place*>> wanted;
  for (const Place& place : specimen.places()) {
    if (is_wanted(settings, place)) wanted[place.target].push_back(&place);
  }
  if (wanted.empty()) refuse("{}: 'targets' and 'ops' leave nothing to strike in {}", settings.source, scenario.name());
  const std::vector<const Place*>& places = std::next(wanted.begin(), dice.below(std::ssize(wanted)))->second;
  const Place& place = *places[dice.below(std::ssize(places))];
  const int64_t element = dice.below(place.tensor.size());
  return {place, element,
          draw_bits(damage, 8 * size_of(place.tensor.type), place.tensor.type == Type::fp16 ? 5 : 8, dice),
          damage.effect};
}

void try_strike(const Settings& settings, Specimen& specimen, const Strike& strike, Value& record) {
  Backend& backend = specimen.backend();
  const Tensor& tensor = strike.place.tensor;
  const Tensor element =
      tensor.row_range(strike.element / tensor.columns, 1).column_range(strike.element % tensor.columns, 1);
  Bytes before;
  const std::optional<bool> caught = specimen.strike_at(strike.place, [&] {
    Bytes bytes = before = backend.read_values<std::byte>(element);
    for (const int64_t bit : strike.bits) {
      std::byte& byte = bytes[bit / 8];
      const std::byte mask = std::byte{1} << bit % 8;
      byte = strike.effect == Effect::flip ? byte ^ mask : strike.effect == Effect::stuck1 ? byte | mask : byte & ~mask;
    }
    backend.write(element, bytes);
    record.set("value", load_value(element.type, before.data()));
  });
  const Output output = specimen.finish(strike.place.next);
  backend.write(element, before);
  merge(record, judge(settings, specimen, output));
  record.set("checksum_fails", caught);
}

Value unrecoverable(const std::string& cause) {
  return Value::map({{"outcome", "unrecoverable"}, {"visible", true}, {"cause", cause}});
}

static Value outcome_of(const Settings& settings, const Specimen& specimen, const Output& output) {
  if (!output.failure.empty()) return unrecoverable(output.failure);
  const Output& right = specimen.reference();
  int64_t bits = 0;
  int64_t tokens = 0;
  if (std::memcmp(output.values.data(), right.values.data(), right.values.size() * sizeof(float)) != 0) {
    for (size_t i = 0; i < right.values.size(); ++i) {
      const uint32_t mask = std::bit_cast<uint32_t>(output.values[i]) ^ std::bit_cast<uint32_t>(right.values[i]);
      if (mask != 0) bits += std::popcount(mask);
    }
  }
  for (size_t i = 0; i < right.tokens.size(); ++i) tokens += output.tokens[i] != right.tokens[i] ? 1 : 0;
  const double loss = output.loss - right.loss;
  if (bits == 0 && tokens == 0 && loss == 0) return Value::map({{"outcome", "masked"}, {"visible", false}});
  const std::optional<double> error = specimen.update_error(output);
  const bool is_visible = tokens > 0 || std::abs(std::expm1(loss)) > settings.tolerance || error > settings.tolerance;
  return Value::map({{"outcome", "silent"},
                     {"visible", is_visible},
                     {"changed_bits", bits},
                     {"changed_tokens", right.tokens.empty() ? Value() : Value(tokens)},
                     {"loss_change", right.loss == 0 ? Value() : Value(loss)},
                     {"perplexity_ratio", right.loss == 0 ? Value() : Value(std::exp(loss))},
                     {"update_error", error}});
}

Value judge(const Settings& settings, const Specimen& specimen, const Output& output) {
  Value outcome = outcome_of(settings, specimen, output);
  if (output.is_right) outcome.set("is_right", *output.is_right && output.failure.empty());
  return outcome;
}

}  // namespace lockstep::campaign
