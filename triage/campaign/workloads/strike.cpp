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

int draw_bit(Type type, Bits bits, Dice& dice) {
  const int64_t width = 8 * size_of(type);
  return static_cast<int>(bits == Bits::all ? dice.below(width) : width - 2 - dice.below(type == Type::fp16 ? 5 : 8));
}

}  // namespace

Dice::Dice(int64_t seed, const std::string& trial) : key_(hash_bytes(std::as_bytes(std::span(trial)), seed)) {}

int64_t Dice::below(int64_t count) {
  return static_cast<int64_t>(random_bits(key_, Purpose::testing, 0, thrown_++)[0] % count);
}

Fault Strike::as_fault(const std::string& device, int64_t step) const {
  Fault fault;
  fault.device = device;
  fault.op = place.address;
  fault.bits = {bit};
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
                            {"element", place.first + element},
                            {"bit", bit}}));
}

Strike draw_strike(const Settings& settings, const Scenario& scenario, const Specimen& specimen, Bits bits,
                   Dice& dice) {
  std::map<Target, std::vector<const Place*>> wanted;
  for (const Place& place : specimen.places()) {
    if (is_wanted(settings, place)) wanted[place.target].push_back(&place);
  }
  if (wanted.empty()) refuse("{}: 'targets' and 'ops' leave nothing to strike in {}", settings.source, scenario.name());
  const std::vector<const Place*>& places = std::next(wanted.begin(), dice.below(std::ssize(wanted)))->second;
  const Place& place = *places[dice.below(std::ssize(places))];
  const int64_t element = dice.below(place.tensor.size());
  return {place, element, draw_bit(place.tensor.type, bits, dice)};
}

void try_strike(const Settings& settings, Specimen& specimen, const Strike& strike, Value& record) {
  Backend& backend = specimen.backend();
  const Tensor& tensor = strike.place.tensor;
  const Tensor element =
      tensor.row_range(strike.element / tensor.columns, 1).column_range(strike.element % tensor.columns, 1);
  Bytes before;
  const std::optional<bool> caught = specimen.strike_at(strike.place, [&] {
    Bytes bytes = before = backend.read_values<std::byte>(element);
    bytes[strike.bit / 8] ^= std::byte{1} << strike.bit % 8;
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

Value judge(const Settings& settings, const Specimen& specimen, const Output& output) {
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

}  // namespace lockstep::campaign
